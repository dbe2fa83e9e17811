#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "data/split.h"
#include "text/utterance.h"

namespace modex {

using RowSink = std::function<void(Split, const Utterance&)>;

/// The files of a source: itself, or a folder's *.jsonl files in name order, without SLURP's
/// train_synthetic.jsonl.
std::vector<std::filesystem::path> source_files(const std::filesystem::path& source);

/// Streams a JSON Lines file in the MASSIVE or the SLURP layout into `sink`. If any rows are bad,
/// it reads on and then throws one InputError that gives their lines.
void read_source_file(const std::filesystem::path& file, const RowSink& sink);

}  // namespace modex
