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
  std::vector<int64_t> position;
  std::vector<int64_t> key;
  std::vector<int64_t> first_pair = {0};
  for (int64_t s = 0; s < std::ssize(lengths); ++s) {
    Random random(seeds[s]);
    for (int64_t i = 0; i < lengths[s]; ++i) {
      position.push_back(i);
      key.push_back(static_cast<uint32_t>(random.next()));
    }
    offsets.push_back(offsets.back() + lengths[s]);
    first_pair.push_back(first_pair.back() + (lengths[s] * lengths[s]));
  }
  // One copy to the device takes them all.
  std::vector<int64_t> all;
  std::vector<int64_t> sizes;
  for (const std::vector<int64_t>* part : {&offsets, &position, &key, &first_pair}) {
    all.insert(all.end(), part->begin(), part->end());
    sizes.push_back(std::ssize(*part));
  }
  const std::vector<at::Tensor> parts = to_tensor(all, device).split_with_sizes(sizes);
  return std::make_shared<const Packing>(Packing{std::move(offsets), std::move(seeds), parts[0],
                                                 parts[1], parts[2], first_pair.back(), parts[3]});
}

}  // namespace modex
