#include "run/study/file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "config/keys.h"
#include "config/load.h"
#include "config/yaml.h"
#include "core/error.h"
#include "core/files.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// A few lines of aliases can stand for gigabytes, so the reader counts what it is led through.
constexpr size_t kMostExpandedBytes = 200'000;

/// A config key with its dotted name, and what the file gives it.
struct Entry {
  std::string name;
  YAML::Node key;
  YAML::Node value;
};

class StudyReader {
 public:
  explicit StudyReader(const fs::path& file) : keys_(config_keys(scratch_)) { study_.path = file; }

  StudyFile read(const YAML::Node& root) {
    if (!root.IsMap() || !root["base"]) {
      throw InputError("{} is not a study: it needs `base`, the path of a training config",
                       study_.path.string());
    }
    read_base(root["base"]);
    std::set<std::string> seen;
    for (const auto& entry : root) {
      const std::string name = text_of(entry.first, "a key");
      if (!seen.insert(name).second) refuse(entry.first, name + " is set twice");
      if (name != "base") read_part({name, entry.first, entry.second});
    }
    return study_;
  }

 private:
  std::string where(const YAML::Node& node) const {
    return format_text("{}:{}", study_.path.string(), node.Mark().line + 1);
  }

  [[noreturn]] void refuse(const YAML::Node& node, const std::string& problem) const {
    throw InputError("{}: {}", where(node), problem);
  }

  std::string text_of(const YAML::Node& node, const std::string& what) {
    if (!node.IsScalar() || node.Scalar().empty()) refuse(node, what + " needs a single value");
    const std::string& text = node.Scalar();
    expanded_bytes_ += text.size();
    if (expanded_bytes_ > kMostExpandedBytes)
      refuse(node, "the study is too large once its aliases are expanded");
    if (!is_valid_utf8(text) || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
      refuse(node, what + " must be one line of UTF-8 text");
    return text;
  }

  void read_base(const YAML::Node& node) {
    study_.base = study_.path.parent_path() / text_of(node, "base");
    if (!fs::exists(study_.base)) refuse(node, "there is no config at " + study_.base.string());
  }

  void read_part(const Entry& part) {
    if (part.name == "set") {
      study_.set = assignments(part);
    } else if (part.name == "update") {
      study_.update = assignments(part);
    } else if (part.name == "variants") {
      read_variants(part);
    } else if (part.name == "grid" || part.name == "tune") {
      for (const Entry& entry : entries(part))
        (part.name == "grid" ? study_.grid : study_.tune).push_back(axis(entry, entry.name));
    } else if (part.name == "seeds") {
      study_.seeds = axis(part, "seed");
    } else if (part.name == "trials") {
      study_.trials = axis(part, "data.trial");
    } else if (part.name == "timesteps") {
      study_.timesteps = axis(part, "data.timestep");
    } else {
      refuse(part.key, format_text("unknown key '{}'; a study has base, set, variants, grid, tune, "
                                   "seeds, trials, timesteps and update",
                                   part.name));
    }
  }

  void read_variants(const Entry& part) {
    if (!part.value.IsMap() || part.value.size() == 0)
      refuse(part.key, "variants needs a map of names, each with its config keys");
    std::set<std::string> seen;
    for (const auto& entry : part.value) {
      const std::string name = text_of(entry.first, "a variant's name");
      if (!seen.insert(name).second) refuse(entry.first, "two variants are named " + name);
      study_.variants.push_back(read_variant({name, entry.first, entry.second}));
    }
  }

  StudyVariant read_variant(const Entry& part) {
    StudyVariant variant{.name = part.name, .where = where(part.key)};
    for (const Entry& entry : entries(part, "only")) {
      if (entry.name == "only") {
        for (const Entry& limit : entries(entry)) {
          variant.only.push_back(limit.value.IsSequence() ? axis(limit, limit.name)
                                                          : Axis{single_value(limit)});
        }
      } else if (entry.value.IsSequence()) {
        variant.tune.push_back(axis(entry, entry.name));
      } else {
        variant.settings.push_back(single_value(entry));
      }
    }
    return variant;
  }

  // Only known sections are entered, which bounds the depth whatever the file's aliases do.
  void flatten(const YAML::Node& section, const std::string& prefix, std::vector<Entry>& found) {
    for (const auto& entry : section) {
      const std::string name = prefix + text_of(entry.first, "a key");
      const auto is_inside = [&](const ConfigKey& key) { return key.name.starts_with(name + "."); };
      if (entry.second.IsMap() && std::ranges::any_of(keys_, is_inside)) {
        flatten(entry.second, name + ".", found);
      } else {
        found.push_back({name, entry.first, entry.second});
      }
    }
  }

  /// Each is of a config key, or is named `keyword`.
  std::vector<Entry> entries(const Entry& part, std::string_view keyword = "") {
    if (!part.value.IsMap() && !part.value.IsNull())
      refuse(part.key, part.name + " needs a map of config keys");
    std::vector<Entry> found;
    flatten(part.value, "", found);
    std::set<std::string> seen;
    for (Entry& entry : found) {
      if (entry.name != keyword) entry.name = config_key(entry.name, entry.key).name;
      if (!seen.insert(entry.name).second) refuse(entry.key, entry.name + " is set twice");
    }
    return found;
  }

  ConfigKey config_key(const std::string& name, const YAML::Node& at) {
    if (std::optional<ConfigKey> of_domain = experts_key(scratch_, name)) return *of_domain;
    const auto known = std::ranges::find(keys_, name, &ConfigKey::name);
    if (known != keys_.end()) return *known;
    try {
      load_config(study_.base, {name + "=0"});  // For its guess at what was meant.
    } catch (const InputError& error) {
      refuse(at, error.what());
    }
    refuse(at, format_text("unknown config key '{}'", name));
  }

  /// As in a training config, a relative path is looked for beside the file first.
  std::string resolved(const std::string& key, const std::string& value) const {
    const bool is_path = key == "data.path" || key == "train.start_from" ||
                         (key == "model.encoder" && value != "scratch") ||
                         (key == "data.embeddings" && value != "glove");
    std::error_code absent;
    const fs::path real = fs::canonical(study_.path.parent_path() / value, absent);
    return is_path && !absent ? real.string() : value;
  }

  Assignment assignment(const std::string& name, const YAML::Node& value) {
    const std::string text = text_of(value, name);
    const ConfigKey key = config_key(name, value);
    try {
      key.set(resolved(name, text));
    } catch (const InputError& error) {
      refuse(value, error.what());
    }
    return {name, key.get(), name + "=" + text, where(value)};
  }

  Assignment single_value(const Entry& entry) {
    // An absent value has no line of its own.
    if (entry.value.IsNull()) refuse(entry.key, entry.name + " needs a single value");
    return assignment(entry.name, entry.value);
  }

  Assignments assignments(const Entry& part) {
    Assignments found;
    for (const Entry& entry : entries(part)) found.push_back(single_value(entry));
    return found;
  }

  Axis axis(const Entry& entry, const std::string& key) {
    if (!entry.value.IsSequence() || entry.value.size() == 0)
      refuse(entry.key, entry.name + " needs a list of one or more values");
    Axis values;
    std::set<std::string> seen;
    for (const YAML::Node& item : entry.value) {
      values.push_back(assignment(key, item));
      if (!seen.insert(values.back().value).second)
        refuse(item, format_text("{} has {} twice", entry.name, item.Scalar()));
    }
    return values;
  }

  /// What values are tried out on.
  RunConfig scratch_;
  std::vector<ConfigKey> keys_;
  StudyFile study_;
  size_t expanded_bytes_ = 0;
};

}  // namespace

std::vector<Axis> StudyFile::grid_of(const StudyVariant& variant) const {
  std::vector<Axis> axes = grid;
  for (const Axis& kept : variant.only) {
    for (Axis& axis : axes) {
      std::erase_if(axis, [&](const Assignment& point) {
        return point.key == kept.front().key &&
               std::ranges::count(kept, point.value, &Assignment::value) == 0;
      });
    }
  }
  return axes;
}

std::vector<Axis> StudyFile::tune_of(const StudyVariant& variant) const {
  std::vector<Axis> axes = variant.tune;
  axes.insert(axes.end(), tune.begin(), tune.end());
  return axes;
}

StudyFile read_study_file(const fs::path& file) {
  try {
    return StudyReader(file).read(load_yaml_file(file));
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: {}", file.string(), error.mark.line + 1, error.msg);
  }
}

}  // namespace modex
