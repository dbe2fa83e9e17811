// UCX, which Open MPI links, spends a third of a second on hooking memory calls as it is loaded.
// Only a variable stops that, and a program cannot set one so early, so the commands that send
// nothing over MPI start again with it, before any library is initialised.

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void restart_without_memory_hooks(int argc, char** argv, char** variables) {
  static char setting[] = "UCX_MEM_EVENTS=no";
  if (argc < 2 || (strcmp(argv[1], "serve") != 0 && strcmp(argv[1], "predict") != 0)) return;
  size_t count = 0;
  for (; variables[count] != NULL; ++count) {
    if (strncmp(variables[count], setting, strlen(setting) - strlen("no")) == 0) return;
  }
  char* longer[count + 2];
  longer[0] = setting;
  for (size_t i = 0; i <= count; ++i) longer[i + 1] = variables[i];
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  execve((const char*)getauxval(AT_EXECFN), argv,
         longer);  // If it fails, the start is only slower.
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(
    int, char**, char**) = restart_without_memory_hooks;
