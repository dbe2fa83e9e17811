#include "infer/nli/prediction.h"

#include <array>

#include "models/nli/episode.h"
#include "text/unicode.h"

namespace modex {

Pair parse_pair_line(std::string_view line) {
  std::vector<std::string> fields(1);
  for (const char c : line) {
    if (c == '\t') {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  if (fields.size() < 2 || fields.size() > 3) {
    throw InputError(
        "the line has {} tabs, but needs a premise, a tab and a hypothesis, and perhaps a tab "
        "and a signature",
        fields.size() - 1);
  }
  fields.resize(3);
  return {.premise = fields[0],
          .hypothesis = fields[1],
          .signature = encode_utf8(trim(decode_utf8(fields[2])))};
}

void check_answerable(const NliModel& model, const Pair& pair) {
  // Nothing truncates a pair of word vectors, and each word takes a vector's memory.
  constexpr size_t kMostWords = 10'000;
  const EncodedPair encoded = model.encode(pair);
  if (encoded.premise.size() + encoded.hypothesis.size() > kMostWords)
    throw InputError("the pair has more words than the limit of {}", kMostWords);
  if (model.spec().routing.dispatcher == DispatcherKind::kSignature && pair.signature.empty())
    throw InputError("this model dispatches by signature, so it needs one in a third column");
}

std::vector<std::string> predict_nli(const NliModel& model, std::span<const Pair> pairs) {
  if (pairs.empty()) return {};
  std::vector<EncodedPair> batch;
  for (const Pair& pair : pairs) batch.push_back(model.encode(pair));
  const Episode episode(model.network(), batch);
  std::vector<std::string> lines;
  for (size_t i = 0; i < pairs.size(); ++i) {
    std::array<float, kRelationNames.size()> probabilities{};
    softmax(episode.logits(i), probabilities);
    const int32_t label = first_best(episode.logits(i));
    lines.push_back(Json{{"premise", pairs[i].premise},
                         {"hypothesis", pairs[i].hypothesis},
                         {"label", kRelationNames.at(label)},
                         {"confidence", probabilities.at(label)},
                         {"cluster", episode.clusters()[i]},
                         {"path", episode.path(i)}}
                        .dump());
  }
  return lines;
}

}  // namespace modex
