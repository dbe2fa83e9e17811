#include "data/nli/variants.h"

#include "core/format.h"
#include "data/nli/groups.h"
#include "data/nli/held_out.h"
#include "data/nli/nested.h"

namespace modex {

void derive_variants(ImportedPairs& corpus) {
  auto& variants = corpus.variants;
  const bool has_constructions = std::ranges::any_of(
      corpus.pool, [](const PoolRow& row) { return !row.pair.construction.empty(); });
  std::vector<size_t> groups;
  if (has_constructions || variants[kJoint].empty()) groups = group_rows(corpus.pool);
  if (variants[kJoint].empty()) variants[kJoint] = split_groups(corpus.pool, groups);
  if (!has_constructions) {
    for (const Variant other : {kDisjoint, kMismatch, kNested})
      variants[other].absence = "it is made from constructions, and no row has a 'construction'";
    return;
  }
  variants[kDisjoint] = derive_disjoint(corpus, groups);
  variants[kMismatch] = derive_mismatch(corpus);
  variants[kNested] = derive_nested(corpus, groups);
}

void complete_release(ImportedPairs& corpus) {
  if (NliVariant& mismatch = corpus.variants[kMismatch]; !mismatch.empty()) {
    for (const Split split : {Split::kDev, Split::kTest}) {
      if (mismatch.rows[split].empty()) mismatch.rows[split] = corpus.variants[kJoint].rows[split];
    }
  }
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    if (!corpus.variants[i].empty()) continue;
    corpus.variants[i].absence =
        format_text("no source is named for it, as ci_latest_train_{}.json is", kVariantNames[i]);
  }
}

}  // namespace modex
