#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>
#include <vector>

// All YAML is loaded here, within the limits of core/limits.h.
namespace modex {

/// A text's documents. Throws a YAML::Exception, which has the line, also for one past a limit.
std::vector<YAML::Node> parse_yaml(const std::string& text);
/// The same for the first document of a file.
YAML::Node load_yaml_file(const std::filesystem::path& file);

}  // namespace modex
