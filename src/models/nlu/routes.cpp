#include "models/nlu/routes.h"

#include "core/error.h"
#include "core/random.h"
#include "kernels/tensors.h"

namespace modex {

RoutedBatch::RoutedBatch(const Packing& utterances, std::span<const Route> routes, size_t branches)
    : route_counts(branches, 0), token_counts(branches, 0), word_counts(branches, 0) {
  if (!std::ranges::is_sorted(routes, {}, &Route::branch))
    throw Error("routes must be sorted by branch");
  std::vector<int64_t> lengths;
  std::vector<uint64_t> seeds;
  std::vector<int64_t> sources;
  std::vector<int64_t> rows;
  std::vector<int64_t> shifts;
  for (const auto& [utterance, branch, words] : routes) {
    for (const Anchor word : words) {
      rows.push_back(std::ssize(sources) + word.piece);
      shifts.push_back(word.shift);
    }
    lengths.push_back(utterances.length(utterance));
    seeds.push_back(Random(utterances.seeds[utterance]).fork(branch).next());
    for (int64_t i = 0; i < lengths.back(); ++i)
      sources.push_back(utterances.offsets[utterance] + i);
    ++route_counts[branch];
    token_counts[branch] += lengths.back();
    word_counts[branch] += std::ssize(words);
  }
  const at::Device device = utterances.key.device();
  packing = pack(lengths, std::move(seeds), device);
  source_rows = to_tensor(sources, device);
  word_rows = to_tensor(rows, device);
  if (std::ranges::any_of(shifts, [](int64_t shift) { return shift > 0; }))
    word_shifts = to_tensor(shifts, device);
}

}  // namespace modex
