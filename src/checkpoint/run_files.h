#pragma once

#include <filesystem>
#include <utility>

namespace modex {

/// Where everything in a run's folder is. docs/commands.md describes the files.
class RunFiles {
 public:
  explicit RunFiles(std::filesystem::path run) : run_(std::move(run)) {}

  const std::filesystem::path& folder() const { return run_; }
  /// The run's settings and data. It marks the folder as a run's.
  std::filesystem::path record() const { return run_ / "run.json"; }
  std::filesystem::path config() const { return run_ / "config.yaml"; }
  std::filesystem::path lock() const { return run_ / ".lock"; }
  std::filesystem::path metrics() const { return run_ / "metrics.jsonl"; }
  std::filesystem::path tensorboard() const { return run_ / "tensorboard"; }
  std::filesystem::path checkpoints() const { return run_ / "checkpoints"; }
  std::filesystem::path classifiers() const { return run_ / "classifiers"; }
  std::filesystem::path model() const { return run_ / "model"; }
  std::filesystem::path evaluation() const { return run_ / "evaluation.json"; }
  std::filesystem::path summary() const { return run_ / "summary.json"; }
  std::filesystem::path report() const { return run_ / "report.html"; }

  bool finished() const { return std::filesystem::exists(summary()); }

 private:
  std::filesystem::path run_;
};

}  // namespace modex
