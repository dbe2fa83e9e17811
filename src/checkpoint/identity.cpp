#include "checkpoint/identity.h"

#include "checkpoint/record.h"
#include "core/files.h"
#include "core/hash.h"
#include "models/encoders/weight_files.h"
#include "parallel/consensus.h"

namespace modex {

// These lists hold the other files' checksums, which each rank checks as it reads them.
void check_same_model(Channel& channel, const fs::path& folder) {
  check_same_on_ranks(channel, "the model " + folder.string(), [&] {
    Manifest::read(folder);  // It explains a folder that is no model.
    std::string manifest = sha256_of_file(Manifest::path_in(folder));
    if (!CheckpointRecord::is_in(folder)) return manifest;
    return manifest + sha256_of_file(CheckpointRecord::path_in(folder));
  });
}

// Its shape and its tokenizer come from rank 0.
void check_same_encoder(Channel& channel, const fs::path& folder) {
  check_same_on_ranks(channel, "the encoder " + folder.string(), [&] {
    std::string sums;
    for (const std::string& file : pretrained_weight_files(folder))
      sums += sha256_of_file(folder / file);
    return sha256(sums);
  });
}

}  // namespace modex
