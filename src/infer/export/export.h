#pragma once

#include <filesystem>
#include <string>

// Both write a new folder, whole or not at all.
namespace modex {

/// A model of either task, or a checkpoint's, without its samples of training text.
void export_model(const std::filesystem::path& model, const std::filesystem::path& out);

/// One domain's encoder, tokenizer, heads and labels, in Hugging Face's layout.
void export_domain(const std::filesystem::path& model, const std::string& domain,
                   const std::filesystem::path& out);

}  // namespace modex
