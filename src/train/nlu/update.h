#pragma once

#include <string>
#include <vector>

#include "infer/nlu/saved_model.h"
#include "train/nlu/corpus.h"

// What an update is to do.
namespace modex {

struct DomainChange {
  std::string name;
  /// For people.
  std::string reason;
  /// False if it is only to be trained again.
  bool of_data = true;
};

/// The domains of `data` that are new, have changed or are named, in name order.
std::vector<DomainChange> find_changes(const NluSpec& before, const std::vector<Domain>& data,
                                       const std::vector<std::string>& retrain);
/// Throws an InputError if `data` lacks an intent that one of its domains has, and that is not to
/// be `removed`.
void check_no_intent_is_lost(const NluSpec& before, const std::vector<Domain>& data,
                             const std::vector<std::string>& removed);
/// The model's domains that `data` does not have.
std::vector<std::string> absent_domains(const NluSpec& before, const std::vector<Domain>& data);

/// Trains some domains' own units, and leaves all the others' and the shared ones as they are.
struct MinorUpdate {
  /// The model folder that it starts from, its files when the update began, and what it is.
  std::string base;
  Checksums base_files;
  NluSpec before;
  NluSpec after;
  /// Those that are trained, and those whose rows it does not have. Both in name order.
  std::vector<std::string> trained;
  std::vector<std::string> absent;
  /// Of `after`'s domains.
  Samples samples;
  /// The corpus's training rows of the domains that it trains.
  int64_t rows = 0;
  /// Whether those are only added rows and samples, and not all that the domains know.
  bool adds_rows = false;
  bool refreshes_router = false;

  /// All ranks call it together.
  static MinorUpdate plan(const SavedModel& base, const std::vector<DomainChange>& changes,
                          NluCorpus& corpus, bool adds_rows);

  std::span<const Utterance> random_samples(const std::string& domain) const;
  /// Whether a known domain gains an intent or a slot.
  bool adds_labels() const;
  bool trains(const std::string& domain) const;
  /// Without all domains' rows, only its last layer is fitted again.
  bool retrains_classifier() const {
    return after.has_classifier() && refreshes_router && absent.empty() && !adds_rows;
  }
  /// Whether a domain's units start from the encoder's first weights.
  bool starts_afresh(const std::string& domain) const;
};

}  // namespace modex
