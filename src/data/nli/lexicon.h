#pragma once

#include <array>
#include <string_view>

// The generator's words. Changing them changes examples/implicatives.jsonl and the nested variant.
namespace modex::lexicon {

struct Construction {
  std::string_view name;
  std::string_view signature;
  std::string_view infinitive;
  /// For those with "be", the past participle: "had been able" suits any subject.
  std::string_view past;
};

constexpr auto kConstructions = std::to_array<Construction>({
    {"manage", "+|-", "manage", "managed"},
    {"remember", "+|-", "remember", "remembered"},
    {"bother", "+|-", "bother", "bothered"},
    {"dare", "+|-", "dare", "dared"},
    {"happen", "+|-", "happen", "happened"},
    {"keep promise", "+|-", "keep a promise", "kept a promise"},
    {"take chance", "+|-", "take the chance", "took the chance"},
    {"fail", "-|+", "fail", "failed"},
    {"forget", "-|+", "forget", "forgot"},
    {"neglect", "-|+", "neglect", "neglected"},
    {"miss chance", "-|+", "miss the chance", "missed the chance"},
    {"break promise", "-|+", "break a promise", "broke a promise"},
    {"be forced", "+|o", "be forced", "been forced"},
    {"be compelled", "+|o", "be compelled", "been compelled"},
    {"refuse", "-|o", "refuse", "refused"},
    {"decline", "-|o", "decline", "declined"},
    {"be able", "o|-", "be able", "been able"},
    {"have chance", "o|-", "have the chance", "had the chance"},
    {"hesitate", "o|+", "hesitate", "hesitated"},
    {"make promise", "o|o", "make a promise", "made a promise"},
    {"take vow", "o|o", "take a vow", "took a vow"},
});

constexpr auto kSubjects = std::to_array<std::string_view>({
    "Alice",     "Bruno",       "Carmen",     "David",        "Elena",
    "Farid",     "Grace",       "Hugo",       "Irene",        "Jonas",
    "the baker", "the captain", "the doctor", "the farmer",   "the mayor",
    "the nurse", "the pilot",   "the tailor", "the students", "the neighbors",
});

struct Verb {
  std::string_view infinitive;
  std::string_view past;
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"borrow", "borrowed"},
    {"bring", "brought"},
    {"buy", "bought"},
    {"carry", "carried"},
    {"clean", "cleaned"},
    {"cover", "covered"},
    {"deliver", "delivered"},
    {"describe", "described"},
    {"draw", "drew"},
    {"find", "found"},
    {"hide", "hid"},
    {"inspect", "inspected"},
    {"insure", "insured"},
    {"label", "labeled"},
    {"lift", "lifted"},
    {"measure", "measured"},
    {"order", "ordered"},
    {"paint", "painted"},
    {"photograph", "photographed"},
    {"polish", "polished"},
    {"repair", "repaired"},
    {"replace", "replaced"},
    {"return", "returned"},
    {"sell", "sold"},
    {"weigh", "weighed"},
});

constexpr auto kObjects = std::to_array<std::string_view>({
    "the barrel", "the bench",  "the bicycle", "the boat",     "the cabinet",   "the camera",
    "the chair",  "the clock",  "the desk",    "the drum",     "the engine",    "the guitar",
    "the helmet", "the kettle", "the ladder",  "the lamp",     "the mirror",    "the piano",
    "the radio",  "the saddle", "the statue",  "the suitcase", "the telescope", "the vase",
});

}  // namespace modex::lexicon
