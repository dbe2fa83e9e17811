#pragma once

#include <map>
#include <string>

#include "data/text_reader.h"

namespace modex {

/// Each intent's domain, from YAML or JSON that maps domains to lists of intents, or intents to
/// domains. Problems go to the log.
std::map<std::string, std::string> read_domain_mapping(TextReader& text);

}  // namespace modex
