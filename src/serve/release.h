#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "run/commands.h"
#include "text/pair.h"

namespace modex {

/// What a client asks about: a text, or a sentence pair.
using Question = std::variant<std::string, Pair>;

struct Answer {
  /// The response's body.
  std::string json;
  /// For the metrics: a text's domain, or a pair's label.
  std::string label;
  bool rejected = false;
};

/// A model of either task, as the server uses it. Any number of threads may share one.
class Release {
 public:
  /// Reads and checks all of the model. It shares what has not changed with `previous`, if given.
  static std::shared_ptr<const Release> open(const std::filesystem::path& folder, DeviceKind device,
                                             const RoutingArguments& routing,
                                             const Release* previous);

  virtual ~Release() = default;

  /// Throws an InputError if the model cannot answer what a client sent.
  virtual Question read(const nlohmann::json& item) const = 0;
  virtual std::vector<Answer> answer(std::span<const Question> questions) const = 0;
  /// For the log.
  virtual std::string describe() const = 0;

  /// Changes with any file or setting of the model.
  std::string id;
  /// The folder's own name, past any link.
  std::string name;
  TaskKind task = TaskKind::kNlu;
  bool int8 = false;
};

}  // namespace modex
