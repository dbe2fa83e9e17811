#include "cli/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "cli/config.h"
#include "core/files.h"
#include "core/json.h"
#include "core/log.h"

namespace modex {

RunFolder::RunFolder(fs::path path, RunConfig config)
    : path_(std::move(path)), config_(std::move(config)) {
  check_config();
}

RunFolder::~RunFolder() {
  if (lock_ >= 0) ::close(lock_);
}

void RunFolder::check_config() const {
  if (path_.empty()) throw InputError("--out is empty");
  if (!fs::exists(path_)) return;
  if (!fs::is_directory(path_)) throw InputError("--out {} is not a folder", path_.string());
  if (!fs::exists(marker_file())) {
    // Other files may stay, such as a job's log.
    for (const fs::path& ours : {config_file(), metrics_file(), summary_file(), model_in(path_)}) {
      if (fs::exists(ours))
        throw InputError("{} would be overwritten; choose another --out", ours.string());
    }
  } else {
    // Not config.yaml, which someone may have edited in order to train from it.
    const Settings before = read_json(
        marker_file(), [](const Json& run) { return run.at("settings").get<Settings>(); });
    const std::vector<std::string> differences = config_differences(before, config_);
    if (!differences.empty()) {
      throw InputError("{} holds a run with a different config: {}; choose another --out",
                       path_.string(), listing(differences));
    }
  }
}

// The kernel frees the lock when a job dies. A file system without locks goes unguarded.
void RunFolder::lock() {
  std::error_code reported_by_open;
  fs::create_directories(path_, reported_by_open);
  lock_ = ::open((path_ / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0)
    throw InputError("cannot write to --out {}: {}", path_.string(), system_error_text());
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("another job is training in {}", path_.string());
  }
}

void RunFolder::set_earlier_attempt_aside() const {
  note(std::format("{} holds an unfinished run of this config, which starts again from step 1",
                   path_.string()));
  if (!fs::exists(model_in(path_))) return;
  int number = 1;
  const auto attempt = [&] { return path_ / std::format("attempt-{}", number); };
  while (fs::exists(attempt())) ++number;
  fs::create_directory(attempt());
  for (const fs::path& result : {model_in(path_), metrics_file()}) {
    if (fs::exists(result)) fs::rename(result, attempt() / result.filename());
  }
  note(std::format("its model and metrics are kept in {}", attempt().string()));
}

bool RunFolder::claim(const std::string& data_fingerprint) {
  lock();
  check_config();  // Another job may have been here since the first look.
  if (fs::exists(marker_file())) {
    const std::string before = read_json(marker_file(), [](const Json& run) {
      return run.at("data_fingerprint").get<std::string>();
    });
    if (before != data_fingerprint) {
      throw InputError("{} holds a run on other data than data.path has now; choose another --out",
                       path_.string());
    }
    if (fs::exists(summary_file())) return false;
    set_earlier_attempt_aside();
  }
  write_json(marker_file(),
             {{"data_fingerprint", data_fingerprint}, {"settings", result_settings(config_)}});
  write_file(config_file(), config_to_yaml(config_));
  return true;
}

}  // namespace modex
