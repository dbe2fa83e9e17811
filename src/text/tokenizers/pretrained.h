#pragma once

#include <functional>

#include "text/tokenizer.h"

namespace modex {

/// Puts a file in the folder if it can, and tells whether it is there.
using FetchFile = std::function<bool(const std::string& name)>;

/// The tokenizer that transformers would load from a folder, which has `usual_class` unless it
/// names another. Throws an InputError that names any class or setting that is not implemented.
TokenizerSpec read_pretrained_tokenizer(const std::filesystem::path& folder,
                                        const std::string& usual_class, const FetchFile& fetch);

}  // namespace modex
