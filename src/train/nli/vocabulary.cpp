#include "train/nli/vocabulary.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "core/format.h"
#include "core/log.h"
#include "core/random.h"
#include "data/nli/vectors.h"
#include "text/support.h"

namespace modex {
namespace {

constexpr double kLearnedDeviation = 0.3;
constexpr size_t kMostSignatures = 256;

using Counts = std::map<std::string, int64_t>;

std::vector<std::string> most_frequent_first(const Counts& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater{}, &std::pair<std::string, int64_t>::second);
  std::vector<std::string> names;
  names.reserve(sorted.size());
  for (auto& [name, count] : sorted) names.push_back(std::move(name));
  return names;
}

void count_words(const Pair& pair, Counts& counts) {
  for (const std::string* sentence : {&pair.premise, &pair.hypothesis}) {
    for (const std::string& word : sentence_words(*sentence, UnspacedWords::kCharacters))
      ++counts[word];
  }
}

// The pairs of one premise repeat its words, so together they count as one text.
void add_support(const Pair& pair, std::map<std::string, Support>& support) {
  const size_t key = Support::key_of(pair.premise);
  for (const std::string* sentence : {&pair.premise, &pair.hypothesis}) {
    for (const std::string& word : sentence_words(*sentence, UnspacedWords::kCharacters))
      support[word].add(key);
  }
}

void add_random_vector(Points& vectors, double deviation, Random random) {
  const double bound = deviation * std::numbers::sqrt3;
  for (int64_t i = 0; i < vectors.width; ++i)
    vectors.values.push_back(static_cast<float>(bound * ((2 * random.uniform()) - 1)));
}

double deviation_of(const WordVectors& given) {
  double squares = 0;
  for (const float value : given.values) squares += value * value;
  return std::sqrt(squares / static_cast<double>(std::ranges::count(given.found, 1) * given.width));
}

/// `words` start with all those of training. A common one without a vector gets a random one, so
/// that it can still be told apart.
void take_vectors(NliVocabulary& vocabulary, const std::vector<std::string>& words,
                  const std::map<std::string, Support>& trained, const std::string& embeddings,
                  Random random) {
  const WordVectors given = read_vectors(vectors_file(embeddings), words);
  const auto known = std::ranges::count(std::span(given.found).first(trained.size()), 1);
  if (known == 0) throw InputError("data.embeddings {} has none of the training words", embeddings);
  note(format_text("words:  {} of {} training words have a vector of width {}", known,
                   trained.size(), given.width));
  const double deviation = deviation_of(given);
  vocabulary.vectors = {given.width, std::vector<float>(given.width)};
  for (size_t i = 0; i < words.size(); ++i) {
    if (given.found[i] != 0) {
      vocabulary.vectors.add(std::span(given.values).subspan(i * given.width, given.width));
    } else if (i < trained.size() && trained.at(words[i]).enough()) {
      add_random_vector(vocabulary.vectors, deviation, random.fork(words[i]));
    } else {
      continue;
    }
    vocabulary.words.push_back(words[i]);
    if (i < trained.size()) ++vocabulary.training_words;
  }
}

}  // namespace

NliVocabulary count_training_words(const NliStore& store, const RunConfig& config) {
  Counts trained;
  std::map<std::string, Support> support;
  store.for_each(Split::kTrain, [&](const Pair& pair) {
    count_words(pair, trained);
    add_support(pair, support);
  });
  std::vector<std::string> words = most_frequent_first(trained);
  NliVocabulary vocabulary{{""}, 1};
  const Random random = Random(config.seed).fork("vectors");
  if (config.data.embeddings.empty()) {
    vocabulary.vectors = {config.routing.width, std::vector<float>(config.routing.width)};
    for (const std::string& word : words) {
      if (!support.at(word).enough()) continue;
      vocabulary.words.push_back(word);
      ++vocabulary.training_words;
      add_random_vector(vocabulary.vectors, kLearnedDeviation, random.fork(word));
    }
    return vocabulary;
  }
  // Given vectors are frozen, so the other splits' words can use theirs with nothing learned.
  Counts others;
  for (const Split split : {Split::kDev, Split::kTest})
    store.for_each(split, [&](const Pair& pair) { count_words(pair, others); });
  for (const auto& [word, count] : others) {
    if (!trained.contains(word)) words.push_back(word);
  }
  take_vectors(vocabulary, words, support, config.data.embeddings, random);
  return vocabulary;
}

std::vector<std::string> training_signatures(const NliStore& store) {
  Counts signatures;
  store.for_each(Split::kTrain, [&](const Pair& pair) { ++signatures[pair.signature]; });
  if (signatures.size() > kMostSignatures) {
    throw InputError(
        "the data has {} signatures, and a dispatcher can have {}; is "
        "data.signature_key right?",
        signatures.size(), kMostSignatures);
  }
  return most_frequent_first(signatures);
}

}  // namespace modex
