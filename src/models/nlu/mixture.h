#pragma once

#include <span>
#include <vector>

#include "models/nlu/routes.h"

namespace modex {

/// Gives each route the weighted sum of several branches' experts. Only for inference.
class Mixture {
 public:
  struct Part {
    /// The route's place in its batch.
    int64_t route = 0;
    int branch = 0;
    float weight = 1;
  };

  Mixture(const Packing& routes, std::vector<Part> parts, size_t branches);

  /// One sequence for each part.
  const RoutedBatch& copies() const { return copies_; }
  /// The rows of the routes to those of the copies, and back.
  at::Tensor spread(const at::Tensor& rows) const;
  at::Tensor blend(const at::Tensor& copied_rows) const;

 private:
  RoutedBatch copies_;
  at::Tensor weights_;  // [copied tokens, 1]
  int64_t tokens_;
};

}  // namespace modex
