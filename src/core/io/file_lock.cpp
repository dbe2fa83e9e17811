#include "core/io/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <exception>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/stopwatch.h"

namespace modex {

FileLock::FileLock(std::filesystem::path file) : file_(std::move(file)) {
  std::error_code problem;
  std::filesystem::create_directories(file_.parent_path(), problem);
  descriptor_ = ::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw InputError("cannot write to {}: {}", file_.parent_path().string(),
                     problem ? problem.message() : system_error_text());
  }
}

FileLock::~FileLock() {
  // After a failure, a thread may go on writing until the process ends.
  if (std::uncaught_exceptions() == 0) ::close(descriptor_);
}

bool FileLock::acquire(double seconds) {
  for (const Stopwatch waited; ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) {
      note(format_text("warning: cannot lock {} ({}), so nothing keeps a second job out",
                       file_.string(), system_error_text()));
      break;
    }
    if (waited.seconds() >= seconds) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

}  // namespace modex
