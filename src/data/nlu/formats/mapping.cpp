#include "data/nlu/formats/mapping.h"

#include <algorithm>

#include "config/yaml.h"
#include "data/nlu/source_row.h"

namespace modex {
namespace {

constexpr std::string_view kForms =
    "the file must map each domain to a list of intents, or each intent to a domain";

std::string name_in(const YAML::Node& node) {
  std::string name = tidy_label(node.Scalar());
  if (name.empty()) throw InputError("{}", kForms);
  return name;
}

void add(std::map<std::string, std::string>& domains, const YAML::Node& intent,
         const YAML::Node& domain) {
  const std::string name = name_in(domain);
  const auto [entry, added] = domains.emplace(name_in(intent), name);
  if (entry->second != name) {
    throw InputError("the intent '{}' is given to both '{}' and '{}'", entry->first, entry->second,
                     name);
  }
}

std::map<std::string, std::string> mapping_in(const YAML::Node& root, TextReader& text) {
  if (!root.IsMap() || root.size() == 0) text.stop(1, kForms);
  bool by_domain = false;
  for (const auto& entry : root) by_domain = by_domain || entry.second.IsSequence();
  std::map<std::string, std::string> domains;
  for (const auto& entry : root) {
    text.attempt(entry.first.Mark().line + 1, [&] {
      if (!by_domain) {
        add(domains, entry.first, entry.second);
      } else if (entry.second.IsSequence()) {
        for (const YAML::Node& intent : entry.second) add(domains, intent, entry.first);
      } else if (!entry.second.IsNull()) {
        add(domains, entry.second, entry.first);
      }
    });
  }
  return domains;
}

}  // namespace

std::map<std::string, std::string> read_domain_mapping(TextReader& text) {
  try {
    const std::vector<YAML::Node> documents = parse_yaml(text.rest(kLargestYaml));
    if (documents.size() != 1) text.stop(1, kForms);
    const YAML::Node& root = documents.front();
    // As under a key `domains`.
    const bool wrapped = root.IsMap() && root.size() == 1 && root.begin()->second.IsMap();
    return mapping_in(wrapped ? root.begin()->second : root, text);
  } catch (const YAML::Exception& error) {
    text.stop(std::max(error.mark.line + 1, 1), "the YAML cannot be read: " + error.msg);
  }
}

}  // namespace modex
