#include "run/release/compose.h"

#include <iostream>

#include "cli/model_commands.h"
#include "core/files.h"
#include "core/format.h"
#include "core/log.h"

namespace modex {
namespace {

/// Names and paths may both hold '=', so the first place that leaves a folder wins.
std::pair<std::string, std::string> parse_take(const std::string& word) {
  size_t equals = word.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == word.size())
    throw InputError("--take takes DOMAIN=MODEL, not '{}'", word);
  for (size_t at = equals; at != std::string::npos; at = word.find('=', at + 1)) {
    if (!fs::is_directory(word.substr(at + 1))) continue;
    equals = at;
    break;
  }
  return {word.substr(0, equals), word.substr(equals + 1)};
}

void describe_take(const Composition& composition, const std::string& domain) {
  const SavedModel& base = composition.base();
  const SavedModel& source = composition.source_of(domain);
  const char* effect = !base.spec().find_domain(domain)       ? "added"
                       : base.has_same_domain(source, domain) ? "unchanged"
                                                              : "replaced";
  std::cout << format_text("{}: {}, from {}\n", domain, effect, source.folder.string());
}

}  // namespace

void run_compose(const ComposeArguments& arguments) {
  std::map<std::string, std::string> takes;
  for (const std::string& word : arguments.takes) {
    const auto [domain, model] = parse_take(word);
    if (!takes.emplace(domain, model).second) throw InputError("--take names '{}' twice", domain);
  }
  if (takes.empty() && arguments.drops.empty())
    throw InputError("there is nothing to compose; give --take or --drop");
  const Composition composition(arguments.base, takes, arguments.drops);
  const std::string router =
      write_composed(composition, arguments.data, arguments.out, arguments.source);
  for (const auto& [domain, model] : takes) describe_take(composition, domain);
  for (const std::string& domain : arguments.drops) std::cout << domain << ": retired\n";
  std::cout << "router: " << router << '\n' << std::flush;
  note("wrote " + arguments.out);
}

}  // namespace modex
