// Preloaded into modex, it causes one fault at a chosen file operation. Its settings are in the
// environment:
//   FAULT_FOLDER     only paths that start with this are affected
//   FAULT_NFS        if set, renameat2 refuses its flags, as it does on NFS
//   FAULT_OPERATION  create, write, link, rename or remove
//   FAULT_PATH       a pattern for the operation's path; for link and rename, the new one
//   FAULT_SKIP       how many of a process's matching operations pass first
//   FAULT_RANK       if set, the other ranks are left alone
//   FAULT_ACTION     kill-before, kill-after, hold, disk-full or read-only
//   FAULT_FIRED      a file that is created when the fault happens
//   FAULT_RELEASED   a file that a held operation waits for
// Once fired, disk-full and read-only last, and affect the whole folder.

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef enum { kProceed, kFail, kProceedThenDie } Verdict;

static const char* setting(const char* name) {
  const char* value = getenv(name);
  return value == NULL ? "" : value;
}

static bool same(const char* one, const char* other) { return strcmp(one, other) == 0; }
static bool action_is(const char* action) { return same(setting("FAULT_ACTION"), action); }
static bool exists(const char* path) { return access(path, F_OK) == 0; }

static bool is_in_folder(const char* path) {
  const char* folder = setting("FAULT_FOLDER");
  return *folder != '\0' && strncmp(path, folder, strlen(folder)) == 0;
}

static bool is_chosen_rank(void) {
  const char* rank = setting("FAULT_RANK");
  return *rank == '\0' || same(rank, setting("OMPI_COMM_WORLD_RANK"));
}

static bool is_chosen_operation(const char* operation, const char* path) {
  static atomic_long matches;
  return same(setting("FAULT_OPERATION"), operation) &&
         fnmatch(setting("FAULT_PATH"), path, 0) == 0 &&
         atomic_fetch_add(&matches, 1) == strtol(setting("FAULT_SKIP"), NULL, 10);
}

/// The errno that a lasting fault gives this operation, or 0.
static int lasting_error(const char* operation) {
  if (!exists(setting("FAULT_FIRED"))) return 0;
  if (action_is("read-only")) return EROFS;
  const bool needs_room = !same(operation, "rename") && !same(operation, "remove");
  return action_is("disk-full") && needs_room ? ENOSPC : 0;
}

static Verdict judge(const char* operation, const char* path) {
  if (!is_in_folder(path) || !is_chosen_rank()) return kProceed;
  if (is_chosen_operation(operation, path)) {
    close((int)syscall(SYS_openat, AT_FDCWD, setting("FAULT_FIRED"), O_WRONLY | O_CREAT, 0666));
    if (action_is("kill-before")) kill(getpid(), SIGKILL);
    if (action_is("kill-after")) return kProceedThenDie;
    while (action_is("hold") && !exists(setting("FAULT_RELEASED"))) usleep(1000);
  }
  errno = lasting_error(operation);
  return errno == 0 ? kProceed : kFail;
}

/// For the file that `descriptor` has open, or with a `name`, for that entry of the open folder.
static Verdict judge_open(const char* operation, int descriptor, const char* name) {
  char* entry = NULL;
  char target[PATH_MAX] = "";
  char* path = NULL;
  if (asprintf(&entry, "/proc/self/fd/%d", descriptor) < 0) abort();
  const bool known = readlink(entry, target, sizeof target - 1) > 0;
  if (asprintf(&path, "%s%s%s", target, *name == '\0' ? "" : "/", name) < 0) abort();
  const Verdict verdict = known ? judge(operation, path) : kProceed;
  free(entry);
  free(path);
  return verdict;
}

static long conclude(Verdict verdict, long result) {
  if (verdict == kProceedThenDie) kill(getpid(), SIGKILL);
  return result;
}

/// Makes the system call that follows `verdict`, unless it is to fail.
#define CALL_AFTER(verdict, ...) ((verdict) == kFail ? -1 : conclude(verdict, syscall(__VA_ARGS__)))

int open(const char* file, int oflag, ...) {
  va_list rest;
  va_start(rest, oflag);
  const bool creates = (oflag & O_CREAT) != 0;
  const mode_t mode = creates || (oflag & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const Verdict verdict = creates ? judge("create", file) : kProceed;
  return (int)CALL_AFTER(verdict, SYS_openat, AT_FDCWD, file, oflag, mode);
}

int mkdir(const char* path, mode_t mode) {
  const Verdict verdict = exists(path) ? kProceed : judge("create", path);
  return (int)CALL_AFTER(verdict, SYS_mkdirat, AT_FDCWD, path, mode);
}

ssize_t write(int fd, const void* buf, size_t n) {
  const Verdict verdict = judge_open("write", fd, "");
  return CALL_AFTER(verdict, SYS_write, fd, buf, n);
}

ssize_t writev(int fd, const struct iovec* iovec, int count) {
  const Verdict verdict = judge_open("write", fd, "");
  return CALL_AFTER(verdict, SYS_writev, fd, iovec, count);
}

int link(const char* from, const char* to) {
  const Verdict verdict = judge("link", to);
  return (int)CALL_AFTER(verdict, SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int rename(const char* old, const char* new) {
  const Verdict verdict = judge("rename", new);
  return (int)CALL_AFTER(verdict, SYS_renameat2, AT_FDCWD, old, AT_FDCWD, new, 0);
}

int renameat2(int oldfd, const char* old, int newfd, const char* new, unsigned int flags) {
  if (flags != 0 && *setting("FAULT_NFS") != '\0' && is_in_folder(new)) {
    errno = EINVAL;
    return -1;
  }
  // An exchange with nothing fails, and so is not the rename that a test is waiting for.
  const bool futile = (flags & RENAME_EXCHANGE) != 0 && !exists(new);
  const Verdict verdict = futile ? kProceed : judge("rename", new);
  return (int)CALL_AFTER(verdict, SYS_renameat2, oldfd, old, newfd, new, flags);
}

int unlinkat(int fd, const char* name, int flag) {
  const bool whole_path = fd == AT_FDCWD || *name == '/';
  const Verdict verdict = whole_path ? judge("remove", name) : judge_open("remove", fd, name);
  return (int)CALL_AFTER(verdict, SYS_unlinkat, fd, name, flag);
}

int unlink(const char* name) { return unlinkat(AT_FDCWD, name, 0); }

int remove(const char* filename) {
  if (unlink(filename) == 0) return 0;
  return errno == EISDIR ? unlinkat(AT_FDCWD, filename, AT_REMOVEDIR) : -1;
}
