#include "data/nli/clause.h"

#include <algorithm>

#include "data/nli/english.h"
#include "text/pair.h"

namespace modex {
namespace {

// How many words may come between two of a construction's, as in "missed his last chance".
constexpr size_t kMostBetween = 3;

}  // namespace

ConstructionPattern::ConstructionPattern(std::string_view name) {
  for (const std::string& word : sentence_words(name)) {
    // Articles vary, and "wasted no time" is negated as "did not waste any time".
    if (!is_function_word(word) || (stems_.empty() && is_auxiliary(word)))
      stems_.push_back(word_stem(word));
  }
}

std::optional<size_t> ConstructionPattern::start_before(const Words& sentence, size_t last) const {
  size_t position = last;
  for (size_t part = stems_.size() - 1; part-- > 0;) {
    const size_t next = position;
    while (position == next || word_stem(sentence[position]) != stems_[part]) {
      if (position == 0 || next - position > kMostBetween) return std::nullopt;
      --position;
    }
  }
  return position;
}

std::optional<Embedding> ConstructionPattern::find(const Words& sentence) const {
  if (stems_.empty() || std::ranges::find(sentence, "to") == sentence.end()) return std::nullopt;
  for (size_t last = 0; last < sentence.size(); ++last) {
    if (word_stem(sentence[last]) != stems_.back()) continue;
    const size_t to = std::find(sentence.begin() + last, sentence.end(), "to") - sentence.begin();
    if (to + 1 >= sentence.size()) break;
    const std::optional<size_t> start = start_before(sentence, last);
    const bool direct = to == last + 1;
    // The verb alone will do in the active voice: "be forced" is also "forced her to".
    if (!start && direct) continue;
    size_t subject_end = start.value_or(last);
    while (subject_end > 0 && is_auxiliary(sentence[subject_end - 1])) --subject_end;
    return Embedding{subject_end, to + 1, direct};
  }
  return std::nullopt;
}

std::string normal_form(std::span<const std::string> words) {
  Words stems;
  for (const std::string& word : words) {
    if (!is_function_word(word)) stems.push_back(word_stem(word));
  }
  if (stems.empty()) stems.assign(words.begin(), words.end());
  std::ranges::sort(stems);
  std::string form;
  for (const std::string& stem : stems) form += stem + ' ';
  return form;
}

}  // namespace modex
