#pragma once

#include <filesystem>
#include <functional>

#include "data/split.h"
#include "text/utterance.h"

namespace modex {

using RowSink = std::function<void(Split, const Utterance&)>;

/// Streams a JSON Lines file whose rows have their domains and splits, as a download's do. If any
/// rows are bad, it reads on and then throws one InputError that gives their lines.
void read_source_file(const std::filesystem::path& file, const RowSink& sink);

}  // namespace modex
