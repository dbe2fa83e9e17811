#pragma once

#include <filesystem>
#include <string>

namespace modex {

/// A model on the Hugging Face hub, seen through the cache that the hub's own clients share.
/// All files come from one commit: the cached one if there is one, so that runs repeat.
class HubModel {
 public:
  /// Whether `name` has the form `model` or `owner/model`.
  static bool is_valid_name(const std::string& name);

  explicit HubModel(std::string name);

  /// Puts `file` in `folder()` unless it is there. Returns false if the model has no such file.
  bool fetch(const std::string& file);
  std::filesystem::path folder() const { return cache_ / "snapshots" / commit_; }

 private:
  /// Asks which commit is the newest. Returns false if the hub has no such model or file.
  bool pin_commit(const std::string& file);
  std::filesystem::path absence_marker(const std::string& file) const;

  std::string name_;
  std::filesystem::path cache_;
  std::string commit_;
};

}  // namespace modex
