#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/log.h"
#include "core/random.h"

namespace modex {

/// Checks a property with each of `count` seeds, and stops at the first that fails. The seeds start
/// at MODEX_TEST_SEED, or at 0.
template <typename Property>
void for_seeds(uint64_t count, Property property) {
  const uint64_t first = std::stoull(environment("MODEX_TEST_SEED").value_or("0"));
  for (uint64_t seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("MODEX_TEST_SEED=" + std::to_string(seed));
    try {
      property(Random(seed));
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

template <typename Items>
const auto& one_of(const Items& items, Random& random) {
  return items[random.below(items.size())];
}

}  // namespace modex
