// UCX, which Open MPI links, spends a third of a second on hooking memory calls as it is loaded.
// Only a variable stops that, and setenv has no effect so early. So for the commands that send
// nothing over MPI, this getenv gives the variable a default.

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool only_predicts = false;

static void read_command(int argc, char** argv) {
  const bool serves = argc > 1 && strcmp(argv[1], "serve") == 0;
  only_predicts = serves || (argc > 1 && strcmp(argv[1], "predict") == 0);
  if (!serves) return;
  // A call to reload must wait for the server's handler. UCX's own, or none, would end the process.
  sigset_t reload;
  sigemptyset(&reload);
  sigaddset(&reload, SIGHUP);
  sigprocmask(SIG_BLOCK, &reload, NULL);
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(
    int, char**) = read_command;

char* getenv(const char* name) {
  static char no[] = "no";
  const size_t length = strlen(name);
  for (char** entry = __environ; entry != NULL && *entry != NULL; ++entry) {
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return *entry + length + 1;
  }
  return only_predicts && strcmp(name, "UCX_MEM_EVENTS") == 0 ? no : NULL;
}
