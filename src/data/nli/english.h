#pragma once

#include <string>
#include <string_view>
#include <vector>

// Just enough English to find an embedded clause and to restate it. Words are in lower case.
namespace modex {

/// The same for a word's inflections, as for "took", "taken" and "takes". It need not be a word.
std::string word_stem(std::string_view word);
/// The spellings that a verb's past tense may have, the likeliest first.
std::vector<std::string> past_candidates(const std::string& verb);

/// An auxiliary, a negation or an adverb of the kind that stands between a subject and its verb.
bool is_auxiliary(std::string_view word);
/// Those, and articles, pronouns and punctuation: all that rewordings of one clause differ in.
bool is_function_word(std::string_view word);

}  // namespace modex
