#include "run/run_folder.h"

#include "checkpoint/manager.h"
#include "checkpoint/manifest.h"
#include "config/load.h"
#include "config/schedule.h"
#include "core/files.h"
#include "core/format.h"
#include "core/log.h"

namespace modex {

Settings split_facts(const PerSplit<int64_t>& rows) {
  Settings facts;
  for (const Split split : kSplits)
    facts[format_text("the {} split", split_name(split))] = format_text("{} rows", rows[split]);
  return facts;
}

Precision recorded_precision(const fs::path& run) {
  const fs::path record = RunFiles(run).record();
  if (run.empty() || !fs::exists(record)) return Precision::kAuto;
  return read_json(record, [](const Json& recorded) {
    return named<Precision>(recorded.at("settings").at("precision").get<std::string>());
  });
}

RunFolder::RunFolder(fs::path path, RunConfig config)
    : files_(std::move(path)), config_(std::move(config)) {
  if (files_.folder().empty()) throw InputError("--out is empty");
  if (fs::exists(files_.folder()) && !fs::is_directory(files_.folder()))
    throw InputError("--out {} is not a folder", files_.folder().string());
  has_run_ = fs::exists(files_.record());
  if (has_run_) {
    check_config();
    lock();
  } else {
    check_unused();
  }
}

// Against run.json, not config.yaml, which someone may have edited in order to train from it.
void RunFolder::check_config() const {
  const Settings before = read_json(
      files_.record(), [](const Json& run) { return run.at("settings").get<Settings>(); });
  const std::vector<std::string> differences = config_differences(before, config_);
  if (!differences.empty()) {
    throw InputError("{} holds a run with a different config: {}; choose another --out",
                     files_.folder().string(), listing(differences));
  }
}

// Other files may stay, such as a job's log.
void RunFolder::check_unused() const {
  if (fs::exists(Manifest::path_in(files_.folder()))) {
    throw InputError(
        "--out {0} is a model; to train on from it, set train.start_from={0} and "
        "choose another --out",
        files_.folder().string());
  }
  const CheckpointManager checkpoints(files_.folder());
  for (const fs::path& ours : {files_.record(), files_.config(), files_.metrics(), files_.summary(),
                               files_.evaluation(), files_.report(), checkpoints.model()}) {
    if (fs::exists(ours))
      throw InputError("{} would be overwritten; choose another --out", ours.string());
  }
  if (!checkpoints.steps().empty())
    throw InputError("{} would be overwritten; choose another --out",
                     checkpoints.folder().string());
}

void RunFolder::check_data(const DataIdentity& data) const {
  if (!has_run_) return;
  read_json(files_.record(), [&](const Json& run) {
    if (run.at("data_fingerprint") == data.fingerprint) return;
    std::string difference;
    if (run.contains("data")) {
      difference = listing(differences_between(run.at("data"), data.facts));
      if (difference.empty()) difference = "the rows' order, or a dev or test row, has changed";
    }
    throw InputError(
        "{} holds a run on other data than data.path has now{}{}; choose another --out",
        files_.folder().string(), difference.empty() ? "" : ": ", difference);
  });
}

const TrainConfig& RunFolder::settle_schedule(int64_t rows) {
  TrainConfig& train = config_.train;
  if (!has_run_) return train = with_schedule(train, rows);
  read_json(files_.record(), [&](const Json& run) {
    const Settings recorded = run.at("settings");
    Settings schedule;
    for (const char* key : {"train.epochs", "train.batch_size"}) schedule[key] = recorded.at(key);
    const TrainConfig before = with_settings(schedule).train;
    train.epochs = before.epochs;
    train.batch_size = before.batch_size;
  });
  return train;
}

void RunFolder::lock() {
  constexpr double kDyingSeconds = 3;  // A killed job's ranks may outlive their launcher a little.
  if (!lock_.emplace(files_.lock()).acquire(kDyingSeconds))
    throw InputError("another job is training in {}", files_.folder().string());
}

void RunFolder::set_earlier_attempt_aside() const {
  note(format_text("{} has no checkpoint, so its run starts again from step 1",
                   files_.folder().string()));
  const fs::path model = files_.model();
  if (!fs::exists(model)) return;
  int number = 1;
  const auto attempt = [&] { return files_.folder() / format_text("attempt-{}", number); };
  while (fs::exists(attempt())) ++number;
  fs::create_directory(attempt());
  for (const fs::path& result : {model, files_.metrics()}) {
    if (fs::exists(result)) fs::rename(result, attempt() / result.filename());
  }
  note(format_text("its model and metrics are kept in {}", attempt().string()));
}

void RunFolder::reserve() {
  if (has_run_) return;
  lock();
  check_unused();  // Another job may have been here since the first look.
}

void RunFolder::claim(const DataIdentity& data, Precision precision, bool resuming) {
  config_.precision = precision;
  if (!has_run_) {
    write_json(files_.record(), {{"data_fingerprint", data.fingerprint},
                                 {"data", data.facts},
                                 {"settings", result_settings(config_)}});
  } else if (!resuming) {
    set_earlier_attempt_aside();
  }
  write_file(files_.config(), config_to_yaml(config_));
  // Now, rather than at the first save, with its steps lost.
  const StagedFile can_write(CheckpointManager(files_.folder()).checkpoint(0));
}

}  // namespace modex
