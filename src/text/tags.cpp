#include "text/tags.h"

#include <algorithm>
#include <limits>

#include "core/error.h"

namespace modex {
namespace {

bool continues(size_t tag) { return tag > 0 && tag % 2 == 0; }

// Viterbi, where a continuing tag may only follow a tag of its own slot.
std::vector<size_t> best_tags(std::span<const float> scores, size_t stride, size_t tags,
                              float penalty) {
  const size_t words = scores.size() / stride;
  std::vector<size_t> came_from(words * tags);
  std::vector<float> totals(tags, -std::numeric_limits<float>::infinity());
  std::vector<float> next(tags);
  const auto leader = [&]() -> size_t { return std::ranges::max_element(totals) - totals.begin(); };
  totals[0] = 0;
  for (size_t word = 0; word < words; ++word) {
    const size_t best = leader();
    for (size_t tag = 0; tag < tags; ++tag) {
      size_t from = best;
      if (continues(tag)) from = totals[tag - 1] >= totals[tag] ? tag - 1 : tag;
      came_from[(word * tags) + tag] = from;
      next[tag] = totals[from] + scores[(word * stride) + tag] - (tag % 2 == 1 ? penalty : 0);
    }
    totals.swap(next);
  }
  std::vector<size_t> path(words);
  for (size_t word = words, tag = leader(); word-- > 0;) {
    path[word] = tag;
    tag = came_from[(word * tags) + tag];
  }
  return path;
}

}  // namespace

std::vector<Slot> slots_in_words(std::span<const Slot> slots, std::span<const Range> words) {
  std::vector<Slot> result;
  int32_t word = 0;
  for (const Slot& slot : slots) {
    while (word < std::ssize(words) && words[word].end <= slot.range.begin) ++word;
    const int32_t first = word;
    while (word < std::ssize(words) && words[word].begin < slot.range.end) ++word;
    if (word > first) result.push_back({slot.name, {first, word}});
  }
  return result;
}

std::vector<Slot> slots_in_code_points(std::vector<Slot> slots, std::span<const Range> words) {
  for (Slot& slot : slots)
    slot.range = {words[slot.range.begin].begin, words[slot.range.end - 1].end};
  return slots;
}

std::vector<int32_t> tags_of(std::span<const Slot> slots, size_t words,
                             std::span<const std::string> names) {
  std::vector<int32_t> tags(words, 0);
  for (const Slot& slot : slots) {
    const auto found = std::ranges::lower_bound(names, slot.name);
    if (found == names.end() || *found != slot.name) throw Error("unknown slot '{}'", slot.name);
    const auto index = static_cast<int32_t>(found - names.begin());
    std::fill(tags.begin() + slot.range.begin, tags.begin() + slot.range.end, (2 * index) + 2);
    tags[slot.range.begin] = (2 * index) + 1;
  }
  return tags;
}

std::vector<Slot> best_slots(std::span<const float> scores, size_t stride,
                             std::span<const std::string> names, float penalty) {
  std::vector<Slot> slots;
  int32_t word = 0;
  for (const size_t tag : best_tags(scores, stride, tag_count(names.size()), penalty)) {
    if (continues(tag) && !slots.empty()) {
      ++slots.back().range.end;
    } else if (tag > 0) {
      slots.push_back({names[(tag - 1) / 2], {word, word + 1}});
    }
    ++word;
  }
  return slots;
}

}  // namespace modex
