#include "data/nli/synthetic.h"

#include "core/files.h"
#include "core/json.h"
#include "data/nli/generator.h"

namespace modex {

void write_synthetic_corpus(const fs::path& out, SyntheticCorpus corpus) {
  if (out.empty()) throw InputError("--out is empty");
  std::error_code reported_on_writing;
  if (fs::exists(fs::symlink_status(out, reported_on_writing)))
    throw InputError("{} exists; remove it or choose another name", out.string());
  std::string text;
  for (const Pair& pair : generate_simple(corpus.rows, corpus.seed)) {
    const Json row = {{"premise", pair.premise},
                      {"hypothesis", pair.hypothesis},
                      {"label", kRelationNames[static_cast<size_t>(pair.label)]},
                      {"construction", pair.construction},
                      {"signature", pair.signature},
                      {"synthetic", true}};
    text += row.dump() + '\n';
  }
  write_file(out, text);
}

}  // namespace modex
