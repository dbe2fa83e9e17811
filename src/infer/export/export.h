#pragma once

#include <filesystem>
#include <string>

// Each writes a new folder, whole or not at all.
namespace modex {

/// A model of either task, or a checkpoint's, without its samples of training text.
void export_model(const std::filesystem::path& model, const std::filesystem::path& out);

/// The same of a model of intents, with its encoder's and experts' matrices as 8-bit integers.
void export_int8(const std::filesystem::path& model, const std::filesystem::path& out);

/// The whole model as one ONNX graph, with its tokenizer and labels. It refuses a model that has
/// lookups, regexes or affixes, unless they may be left out.
void export_onnx(const std::filesystem::path& model, const std::filesystem::path& out,
                 bool without_rules);

/// One domain's encoder, tokenizer, heads and labels, in Hugging Face's layout.
void export_domain(const std::filesystem::path& model, const std::string& domain,
                   const std::filesystem::path& out);

}  // namespace modex
