#pragma once

#include <span>
#include <string>
#include <vector>

#include "text/utterance.h"

// BIO tags over a sorted list of slot names: 0 is O, 2s+1 begins slot s, and 2s+2 continues it.
namespace modex {

constexpr size_t tag_count(size_t slots) { return (2 * slots) + 1; }

/// Turns code point ranges into word ranges. A word that a slot only touches belongs to it.
std::vector<Slot> slots_in_words(std::span<const Slot> slots, std::span<const Range> words);
std::vector<Slot> slots_in_code_points(std::vector<Slot> slots, std::span<const Range> words);

/// One tag per word, from slots that count words.
std::vector<int32_t> tags_of(std::span<const Slot> slots, size_t words,
                             std::span<const std::string> names);

/// The best-scoring well-formed slots, counting words. `scores` has a row of `stride` numbers per
/// word, of which the first `tag_count(names.size())` are used. Each slot costs `penalty`.
std::vector<Slot> best_slots(std::span<const float> scores, size_t stride,
                             std::span<const std::string> names, float penalty = 0);

}  // namespace modex
