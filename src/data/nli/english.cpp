#include "data/nli/english.h"

#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <unordered_set>

namespace modex {
namespace {

// Each verb, then its past tense, then any other forms.
constexpr std::string_view kIrregularVerbs =
    "arise arose arisen, be was were been is are am, bear bore borne, beat beat beaten, become "
    "became, begin began begun, bend bent, bet bet, bite bit bitten, blow blew blown, break broke"
    " broken, bring brought, build built, buy bought, cast cast, catch caught, choose chose "
    "chosen, come came, cost cost, cut cut, deal dealt, dig dug, do did done does, draw drew "
    "drawn, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, "
    "feel felt, fight fought, find found, flee fled, fly flew flown, forbid forbade forbidden, "
    "foresee foresaw foreseen, forget forgot forgotten, forgive forgave forgiven, freeze froze "
    "frozen, get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, have"
    " had has, hear heard, hide hid hidden, hit hit, hold held, hurt hurt, keep kept, know knew "
    "known, lay laid, lead led, leave left, lend lent, let let, light lit, lose lost, make made, "
    "mean meant, meet met, overcome overcame, pay paid, put put, quit quit, read read, rebuild "
    "rebuilt, repay repaid, ride rode ridden, ring rang rung, rise rose risen, run ran, say said,"
    " see saw seen, seek sought, sell sold, send sent, set set, shake shook shaken, shed shed, "
    "shoot shot, show showed shown, shut shut, sing sang sung, sink sank sunk, sit sat, sleep "
    "slept, speak spoke spoken, spend spent, split split, spread spread, stand stood, steal stole"
    " stolen, stick stuck, strike struck, swear swore sworn, sweep swept, swim swam swum, take "
    "took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown, "
    "understand understood, undertake undertook undertaken, uphold upheld, wake woke woken, wear "
    "wore worn, win won, withdraw withdrew withdrawn, write wrote written";
constexpr std::string_view kAuxiliaries =
    "do does did have has had am is are was were be been will would 've 'd not n't never almost "
    "also actually finally just really even ever still always once";
constexpr std::string_view kDeterminersAndPronouns =
    "a an the any some no to and or 's i me my myself you your yourself he him his himself she "
    "her herself it its itself we us our ourselves they them their themselves";

std::vector<std::string_view> parts(std::string_view text, char separator) {
  std::vector<std::string_view> found;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    if (end > begin) found.push_back(text.substr(begin, end - begin));
  }
  return found;
}

std::unordered_set<std::string_view> word_set(std::string_view text) {
  const auto words = parts(text, ' ');
  return {words.begin(), words.end()};
}

struct Irregular {
  std::string_view verb;
  std::string_view past;
};

const Irregular* irregular(std::string_view form) {
  static const auto by_form = [] {
    std::unordered_map<std::string_view, Irregular> table;
    for (const std::string_view entry : parts(kIrregularVerbs, ',')) {
      const auto forms = parts(entry, ' ');
      for (const std::string_view each : forms) table[each] = {forms[0], forms[1]};
    }
    return table;
  }();
  const auto found = by_form.find(form);
  return found == by_form.end() ? nullptr : &found->second;
}

}  // namespace

std::string word_stem(std::string_view word) {
  if (const Irregular* entry = irregular(word)) word = entry->verb;
  const auto drop = [&](std::string_view ending) {
    const bool dropped = word.size() > ending.size() + 1 && word.ends_with(ending);
    if (dropped) word.remove_suffix(ending.size());
    return dropped;
  };
  if (!drop("ed") && !drop("ing") && !word.ends_with("ss")) drop("s");
  drop("e");
  if (word.size() > 2 && word.back() == word[word.size() - 2]) word.remove_suffix(1);
  std::string stem(word);
  if (stem.ends_with('y')) stem.back() = 'i';
  return stem;
}

std::vector<std::string> past_candidates(const std::string& verb) {
  if (const Irregular* entry = irregular(verb)) {
    if (entry->verb != verb) return {};
    return {std::string(entry->past)};
  }
  if (verb.ends_with('e')) return {verb + "d"};
  if (verb.ends_with('y')) return {verb.substr(0, verb.size() - 1) + "ied", verb + "ed"};
  return {verb + verb.back() + "ed", verb + "ed"};
}

bool is_auxiliary(std::string_view word) {
  static const auto words = word_set(kAuxiliaries);
  return words.contains(word);
}

bool is_function_word(std::string_view word) {
  static const auto words = word_set(kDeterminersAndPronouns);
  const bool punctuation =
      word.size() == 1 && std::ispunct(static_cast<unsigned char>(word[0])) != 0;
  return punctuation || is_auxiliary(word) || words.contains(word);
}

}  // namespace modex
