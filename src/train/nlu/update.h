#pragma once

#include <string>
#include <vector>

#include "infer/nlu/description.h"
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
/// The model's domains that `data` does not have.
std::vector<std::string> absent_domains(const NluSpec& before, const std::vector<Domain>& data);

/// Trains some domains' own units, and leaves all the others' and the shared ones as they are.
struct MinorUpdate {
  /// The model folder that it starts from, and what that is.
  std::string base;
  NluSpec before;
  NluSpec after;
  /// Those that are trained, and those whose rows it does not have. Both in name order.
  std::vector<std::string> trained;
  std::vector<std::string> absent;
  /// Texts of each of `after`'s domains.
  std::vector<std::vector<std::string>> samples;
  bool refreshes_router = false;

  /// All ranks call it together.
  static MinorUpdate plan(const std::string& base, const NluSpec& before,
                          const std::vector<DomainChange>& changes, NluCorpus& corpus);

  /// The training rows of the domains that it trains.
  int64_t rows() const;
  /// The samples of the domains that are `wanted`, labelled with those.
  std::vector<Utterance> sample_rows(const std::function<bool(const std::string&)>& wanted) const;
  bool trains(const std::string& domain) const;
  /// Without all domains' rows, only its last layer is fitted again.
  bool retrains_classifier() const {
    return after.has_classifier() && refreshes_router && absent.empty();
  }
  /// Whether a domain's units start from the encoder's first weights.
  bool starts_afresh(const std::string& domain) const;
};

}  // namespace modex
