#pragma once

#include <filesystem>
#include <span>

#include "data/service/service.h"
#include "text/domain.h"

namespace modex {

/// Refuses dev or test rows that an import made otherwise than for a model's training, unless they
/// can be shown not to hold its training rows.
struct SplitCheck {
  std::filesystem::path model;
  std::span<const Domain> domains;
  /// The user's word for a model that records no seed.
  int split_seed = SourceOptions::kModelsSeed;
  /// For a model that is being replaced. If its splits were all given, its successor's rows have
  /// no split that it could share.
  bool is_predecessor = false;

  /// Only rank 0 calls it.
  void run(NluService& service, std::span<const Split> splits) const;
};

}  // namespace modex
