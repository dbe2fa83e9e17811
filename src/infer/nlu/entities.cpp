#include "infer/nlu/entities.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "text/slot_label.h"
#include "text/tags.h"
#include "text/unicode.h"

namespace modex {
namespace {

struct FoundSlot {
  Slot slot;
  float confidence = 1;
  bool matched = false;
};

bool ranges_overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

/// The words that a range of code points touches.
Range words_under(Range range, std::span<const Range> words) {
  const auto first = std::ranges::upper_bound(words, range.begin, {}, &Range::end);
  const auto last = std::ranges::lower_bound(words, range.end, {}, &Range::begin);
  return {static_cast<int32_t>(first - words.begin()), static_cast<int32_t>(last - words.begin())};
}

/// The logarithm of the probability of each tag that would give a range the slot `name`.
std::vector<float> tag_logarithms(const TagScores& tags, size_t name, Range range) {
  std::vector<float> logarithms;
  const auto [first, last] = words_under(range, tags.words);
  for (int32_t word = first; word < last; ++word) {
    const auto row = tags.scores.subspan(word * tags.stride, tag_count(tags.names.size()));
    const float highest = std::ranges::max(row);
    float sum = 0;
    for (const float score : row) sum += std::exp(score - highest);
    logarithms.push_back(row[(2 * name) + (word == first ? 1 : 2)] - highest - std::log(sum));
  }
  return logarithms;
}

// As in Rasa, a slot is as sure as its least sure word.
FoundSlot tagged_slot(const Slot& slot, const TagScores& tags) {
  const size_t name = std::ranges::lower_bound(tags.names, slot.name) - tags.names.begin();
  return {slot, std::exp(std::ranges::min(tag_logarithms(tags, name, slot.range)))};
}

/// A match leaves open its role and group, and which entity it is if several list it. The tags
/// choose among those `names`, and the confidence is that of their choice.
FoundSlot matched_slot(Range range, std::span<const size_t> names, const TagScores& tags) {
  std::vector<float> totals;
  for (const size_t name : names) {
    float total = 0;
    for (const float logarithm : tag_logarithms(tags, name, range)) total += logarithm;
    totals.push_back(std::max(total, std::numeric_limits<float>::lowest()));
  }
  const auto best = std::ranges::max_element(totals);
  float sum = 0;
  for (const float total : totals) sum += std::exp(total - *best);
  return {{tags.names[names[best - totals.begin()]], range}, 1 / sum, true};
}

// A number that the model takes for an amount should not become a postcode for its five digits.
bool stands_against(const FoundSlot& earlier, const FoundSlot& match) {
  constexpr float kSure = 0.8F;
  const Range own = earlier.slot.range;
  const Range other = match.slot.range;
  if (earlier.matched) return ranges_overlap(own, other);
  return earlier.confidence >= kSure && own.begin <= other.begin && other.end <= own.end &&
         earlier.slot != match.slot;
}

/// Puts the matches of entities that the head knows among `slots`, and returns the others.
std::vector<FoundSlot> add_matches(const std::vector<Slot>& matches, const TagScores& tags,
                                   std::vector<FoundSlot>& slots) {
  if (matches.empty()) return {};
  std::map<std::string, std::vector<size_t>> names_of_entity;
  for (size_t name = 0; name < tags.names.size(); ++name)
    names_of_entity[SlotLabel::parse(tags.names[name]).entity].push_back(name);
  std::map<std::string, std::vector<Range>> unlabelled;
  for (auto match = matches.begin(); match != matches.end();) {
    const Range range = match->range;
    std::vector<size_t> names;
    for (; match != matches.end() && match->range == range; ++match) {
      const std::vector<size_t>& own = names_of_entity[match->name];
      names.insert(names.end(), own.begin(), own.end());
      std::vector<Range>& taken = unlabelled[match->name];
      if (own.empty() && std::ranges::none_of(taken, std::bind_front(ranges_overlap, range)))
        taken.push_back(range);
    }
    if (names.empty()) continue;
    const FoundSlot found = matched_slot(range, names, tags);
    const auto stands = [&](const FoundSlot& earlier) { return stands_against(earlier, found); };
    if (std::ranges::any_of(slots, stands)) continue;
    std::erase_if(slots,
                  [&](const FoundSlot& one) { return ranges_overlap(one.slot.range, range); });
    slots.push_back(found);
  }
  std::vector<FoundSlot> others;
  for (const auto& [entity, ranges] : unlabelled) {
    for (const Range range : ranges) others.push_back({{entity, range}});
  }
  return others;
}

}  // namespace

EntityFinder::EntityFinder(std::span<const Domain> domains) {
  for (const Domain& domain : domains) matchers_.emplace(domain.name, domain.entity_rules);
}

void EntityFinder::complete(Prediction& prediction, const TagScores& tags) const {
  Utterance& parse = prediction.parse;
  const EntityMatcher& matcher = matchers_.at(parse.domain);
  const std::u32string text = decode_utf8(parse.text);
  std::vector<FoundSlot> slots;
  slots.reserve(parse.slots.size());
  for (const Slot& slot : parse.slots) slots.push_back(tagged_slot(slot, tags));
  const std::vector<FoundSlot> unlabelled = add_matches(
      matcher.matches(text, tags.words.first(tags.scores.size() / tags.stride)), tags, slots);

  // Scores follow the slots, and no row could have an entity that the head does not know.
  parse.slots.clear();
  for (const FoundSlot& found : slots) parse.slots.push_back(found.slot);
  std::ranges::sort(parse.slots, {}, &Slot::range);
  slots.insert(slots.end(), unlabelled.begin(), unlabelled.end());
  prediction.entities.clear();
  for (const FoundSlot& found : slots) {
    const Range range = found.slot.range;
    const auto phrase = std::u32string_view(text).substr(range.begin, range.end - range.begin);
    const auto [entity, role, group] = SlotLabel::parse(found.slot.name);
    prediction.entities.push_back({entity, range,
                                   matcher.value_of(entity, phrase).value_or(encode_utf8(phrase)),
                                   role, group, found.confidence});
  }
  std::ranges::stable_sort(prediction.entities, {}, &Entity::range);
}

}  // namespace modex
