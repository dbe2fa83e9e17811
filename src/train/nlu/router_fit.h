#pragma once

#include "text/samples.h"
#include "train/nlu/mini_batches.h"

// Setting a router from its trunk's output, without training that trunk. All ranks call these
// together. The first two return the operations that they took on all ranks.
namespace modex {

/// The prototypes or Gaussians of these domains, or of all if none is named, from their training
/// rows.
int64_t fit_statistics(const ShardedNluModel& model, NluService& service,
                       const std::vector<std::string>& domains);

/// Keeps a refit from moving the utterances of the domains that have not changed.
struct Protection {
  /// How many times each of them counts. Above 0, their rows of the head also stay as they are.
  double weight = 0;
  /// In name order.
  std::vector<std::string> changed;
};

/// Adds the rows that stand in for a router's background class, if it has one.
void add_background(const NluSpec& spec, const Samples& samples, std::vector<Utterance>& others);

/// A linear head, from any `service`'s training rows and `others`, which stand in for the domains
/// that have none. It is held near its present weights, which know more rows than these may be.
int64_t refit_head(const ShardedNluModel& model, NluService* service,
                   std::span<const Utterance> others, const Protection& protection = {});

/// How often each kind of statistics would find the right domain.
struct LayerAccuracy {
  double prototype = 0;
  double mixture = 0;
};
/// For the embeddings and each shared layer: fitted on the training rows, scored on `split`.
std::vector<LayerAccuracy> probe_layers(const ShardedNluModel& model, NluService& service,
                                        Split split);

}  // namespace modex
