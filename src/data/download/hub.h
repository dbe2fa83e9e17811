#pragma once

#include <filesystem>
#include <string>

namespace modex {

/// A model on the Hugging Face hub, seen through the cache that the hub's own clients share.
/// All files come from one commit: the cached one if there is one, so that runs repeat.
class HubModel {
 public:
  /// Whether `name` has the form `model` or `owner/model`, with or without `@revision`.
  static bool is_valid_name(const std::string& name);

  /// The revision is a branch, a tag or a commit, and by default `main`. `commit`, if it is given,
  /// is the one that it stood for.
  explicit HubModel(const std::string& name, const std::string& commit = "");

  /// Puts `file` in `folder()` unless it is there. Returns false if the model has no such file.
  bool fetch(const std::string& file);
  std::filesystem::path folder() const { return cache_ / "snapshots" / commit_; }
  /// Known once a file has been fetched.
  const std::string& commit() const { return commit_; }

 private:
  /// Asks which commit is the newest. Returns false if the hub has no such model or file.
  bool pin_commit(const std::string& file);
  std::filesystem::path absence_marker(const std::string& file) const;

  std::string name_;
  std::string revision_;
  std::filesystem::path cache_;
  std::string commit_;
};

}  // namespace modex
