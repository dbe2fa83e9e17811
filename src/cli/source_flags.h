#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "config/data.h"

// The flags that say how a source is read.
namespace modex {

void add_encoding(CLI::App& command, std::string& encoding);
void add_split_seed(CLI::App& command, SourceOptions& options);
/// --encoding, --offsets and --columns.
void add_source_flags(CLI::App& command, SourceOptions& options);
/// All four, for a command with a config, whose `data.` keys they set. Call it after adding the
/// option that fills `overrides`.
void add_source_flags(CLI::App& command, std::vector<std::string>& overrides);

}  // namespace modex
