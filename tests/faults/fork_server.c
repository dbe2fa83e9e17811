// Starts ranks without loading libtorch each time, which is two thirds of the cost of a kill.
//
// Preloaded into modex with FORK_SERVER_LISTEN, it stops before `main` and forks a worker for each
// client. Preloaded into any program with FORK_SERVER_CONNECT, it makes that a client, which mpirun
// takes for the rank. The worker runs `main` with the client's arguments, environment and streams,
// and each dies with the other.

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { kMostBytes = 1 << 20, kMostWords = 4096 };

typedef int (*Main)(int, char**, char**);
static Main real_main;

static int open_socket(const char* path, struct sockaddr_un* address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  if (strlen(path) >= sizeof address->sun_path) errx(1, "%s is too long for a socket", path);
  stpncpy(address->sun_path, path, sizeof address->sun_path - 1);
  return socket(AF_UNIX, SOCK_STREAM, 0);
}

static int open_of(pid_t process, const char* name, int flags) {
  char* path = NULL;
  if (asprintf(&path, "/proc/%d/%s", process, name) < 0) err(1, "asprintf");
  const int file = open(path, flags | O_NOCTTY);
  if (file < 0) _exit(1);  // The client has been killed already.
  free(path);
  return file;
}

/// The strings in one of a process's files, with a null after the last. Returns their number.
static int read_words(pid_t process, const char* name, char* bytes, char** words) {
  const int file = open_of(process, name, O_RDONLY);
  ssize_t size = 0;
  for (ssize_t got = 0; (got = read(file, bytes + size, kMostBytes - 1 - size)) > 0;) size += got;
  close(file);
  int count = 0;
  for (char* word = bytes; word < bytes + size; word += strlen(word) + 1) {
    if (count == kMostWords - 1) errx(1, "%s has too many words", name);
    words[count++] = word;
  }
  return count;
}

static void work_for(int client) {
  // The kernel itself kills the worker when the client hangs up.
  fcntl(client, F_SETOWN, getpid());
  fcntl(client, F_SETSIG, SIGKILL);
  fcntl(client, F_SETFL, O_ASYNC);
  struct ucred peer;
  socklen_t size = sizeof peer;
  if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) err(1, "getsockopt");
  static char bytes[2][kMostBytes];
  static char* arguments[kMostWords];
  static char* variables[kMostWords];
  const int count = read_words(peer.pid, "cmdline", bytes[0], arguments);
  if (count == 0 || read_words(peer.pid, "environ", bytes[1], variables) == 0) _exit(1);
  environ = variables;
  dup2(open_of(peer.pid, "fd/1", O_WRONLY), STDOUT_FILENO);
  dup2(open_of(peer.pid, "fd/2", O_WRONLY), STDERR_FILENO);

  // As job.py's wrapper does for a rank that starts by itself.
  char status_line[1024];
  const ssize_t length = read(open_of(getpid(), "stat", O_RDONLY), status_line, sizeof status_line);
  const char* note = getenv("FORK_SERVER_NOTE");
  const int file = note == NULL ? -1 : creat(note, 0600);
  if (file < 0 || length < 0 || write(file, status_line, length) != length) err(1, "the note");

  signal(SIGCHLD, SIG_DFL);
  const char status = (char)real_main(count, arguments, variables);
  fcntl(client, F_SETFL, 0);
  send(client, &status, 1, MSG_NOSIGNAL);
  exit(status);
}

static int serve(const char* path) {
  struct sockaddr_un address;
  const int server = open_socket(path, &address);
  if (bind(server, (struct sockaddr*)&address, sizeof address) != 0 || listen(server, 64) != 0)
    err(1, "%s", path);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGCHLD, SIG_IGN);
  if (write(STDOUT_FILENO, "\n", 1) != 1) err(1, "write");
  for (int client = 0; (client = accept(server, NULL, NULL)) >= 0; close(client)) {
    if (fork() == 0) work_for(client);
  }
  err(1, "accept");
}

static int stand_in_for_worker(const char* path) {
  // A training rank only notes this signal, so mpirun has to go on to KILL.
  signal(SIGTERM, SIG_IGN);
  struct sockaddr_un address;
  const int server = open_socket(path, &address);
  if (connect(server, (struct sockaddr*)&address, sizeof address) != 0) err(1, "%s", path);
  char status = 0;
  if (read(server, &status, 1) != 1) raise(SIGKILL);
  return status;
}

static int choose_main(int count, char** arguments, char** variables) {
  const char* path = getenv("FORK_SERVER_CONNECT");
  if (path != NULL) return stand_in_for_worker(path);
  path = getenv("FORK_SERVER_LISTEN");
  return path != NULL ? serve(path) : real_main(count, arguments, variables);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): it is glibc's name.
int __libc_start_main(Main program, int count, char** arguments, void* init, void* fini,
                      void* loader_fini, void* stack_end) {
  int (*start)(Main, int, char**, void*, void*, void*, void*) = NULL;
  *(void**)&start = dlsym(RTLD_NEXT, "__libc_start_main");
  real_main = program;
  return start(choose_main, count, arguments, init, fini, loader_fini, stack_end);
}
