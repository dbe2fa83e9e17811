#pragma once

#include "core/json.h"
#include "data/nli/import.h"
#include "data/service/nli_store.h"
#include "support/process.h"

namespace modex {

/// A row of SCI's layout, with its line end.
inline std::string sci_row(const std::string& premise, const std::string& label = "entailment",
                           const Json& more = Json::object()) {
  Json row = {{"sentence1", premise}, {"sentence2", "it rained"}, {"gold_label", label}};
  row.update(more);
  return row.dump() + "\n";
}

class NliDataTest : public ProgramTest {
 protected:
  static fs::path example_pairs() { return source_folder() / "examples/implicatives.jsonl"; }

  void import(const fs::path& source, const std::string& signature_key = "") const {
    import_nli({&source, 1}, store, signature_key);
  }
  std::string import_error(const fs::path& source, const std::string& signature_key = "") const {
    return input_error_of([&] { import(source, signature_key); });
  }

  std::vector<Pair> pairs(Split split, const NliView& view = {}) const {
    std::vector<Pair> all;
    NliStore(store, view).for_each(split, [&](const Pair& pair) { all.push_back(pair); });
    return all;
  }
  std::vector<std::string> premises(Split split, const NliView& view = {}) const {
    std::vector<std::string> all;
    for (const Pair& pair : pairs(split, view)) all.push_back(pair.premise);
    return all;
  }
  std::string view_error(const std::string& variant) const {
    return input_error_of([&] { pairs(Split::kTrain, {named<Variant>(variant)}); });
  }

  fs::path store = folder / "pairs.h5";
};

}  // namespace modex
