#include "nn/packing.h"

#include "core/random.h"
#include "kernels/tensors.h"

namespace modex {

int64_t Packing::longest() const {
  int64_t most = 0;
  for (int64_t s = 0; s < sequences(); ++s) most = std::max(most, length(s));
  return most;
}

PackingPtr pack(std::span<const int64_t> lengths, std::vector<uint64_t> seeds, at::Device device) {
  std::vector<int64_t> offsets = {0};
  std::vector<int64_t> sequence;
  std::vector<int64_t> position;
  std::vector<int64_t> key;
  std::vector<float> share;
  std::vector<int64_t> first_pair = {0};
  for (int64_t s = 0; s < std::ssize(lengths); ++s) {
    Random random(seeds[s]);
    for (int64_t i = 0; i < lengths[s]; ++i) {
      sequence.push_back(s);
      position.push_back(i);
      first_pair.push_back(first_pair.back() + lengths[s]);
      key.push_back(static_cast<uint32_t>(random.next()));
    }
    offsets.push_back(offsets.back() + lengths[s]);
    share.push_back(1.0F / static_cast<float>(lengths[s]));
  }
  return std::make_shared<const Packing>(Packing{
      std::move(offsets), std::move(seeds), to_tensor(sequence, device),
      to_tensor(position, device), to_tensor(key, device), to_tensor(share, device).unsqueeze(1),
      first_pair.back(), to_tensor(first_pair, device)});
}

}  // namespace modex
