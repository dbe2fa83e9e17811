#include "train/nlu/batches.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <atomic>
#include <iterator>

#include "core/error.h"
#include "core/log.h"
#include "text/tags.h"
#include "text/unicode.h"
#include "train/nlu/nonsense.h"

namespace modex {

std::vector<int32_t> Example::routes() const {
  std::vector<int32_t> branches;
  branches.reserve(foreign_branches.size() + 1);
  if (!borrowed) branches.push_back(branch);
  std::ranges::copy(foreign_branches, std::back_inserter(branches));
  return branches;
}

void draw_out_of_domain(std::span<Example> examples, double ratio, Random random) {
  const auto same_as_first = [&](const Example& other) {
    return other.branch == examples[0].branch;
  };
  if (std::ranges::all_of(examples, same_as_first)) return;
  for (const Example& example : examples) {
    for (auto draws = static_cast<int>(ratio + random.uniform()); draws > 0;) {
      Example& other = examples[random.below(examples.size())];
      if (other.branch == example.branch) continue;
      other.foreign_branches.push_back(example.branch);
      --draws;
    }
  }
}

BatchMaker::BatchMaker(const RunConfig& config, const NluSpec& spec, const Tokenizer& tokenizer,
                       int64_t rows, const MinorUpdate* update)
    : train_(config.train),
      ood_ratio_(spec.out_of_domain_label ? config.model.ood_ratio : 0),
      adds_nonsense_(spec.router == RouterKind::kIntents && update == nullptr),
      random_(config.seed),
      branches_(spec.branches()),
      longest_sequence_(spec.encoder.longest_sequence()),
      tokenizer_(&tokenizer),
      rows_(rows),
      update_(update) {}

std::vector<Example> BatchMaker::make(const NluStore& store, int64_t step) {
  const Random of_step = random_.fork("examples").fork(step);
  std::vector<Utterance> utterances = store.read(Split::kTrain, rows_of(store, step));
  if (train_.slot_swaps > 0) {
    if (!slot_values_) slot_values_.emplace(store);
    Random swaps = random_.fork("slot swaps").fork(step);
    for (Utterance& row : utterances) row = slot_values_->swapped(row, train_.slot_swaps, swaps);
  }
  std::vector<Example> examples(utterances.size());
  // One thread cannot tokenize a GPU's batches as fast as the GPU trains on them.
  constexpr int64_t kExamplesPerThread = 256;
  at::parallel_for(0, std::ssize(examples), kExamplesPerThread, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) examples[i] = example_of(utterances[i], of_step.fork(i));
  });
  const Random draws = random_.fork("out of domain").fork(step);
  if (update_ == nullptr) {
    draw_out_of_domain(examples, ood_ratio_, draws);
  } else {
    borrow_out_of_domain(examples, *update_, draws);
  }
  if (adds_nonsense_) add_nonsense(examples, utterances, random_.fork("nonsense").fork(step));
  return examples;
}

void BatchMaker::add_nonsense(std::vector<Example>& examples, std::span<const Utterance> rows,
                              Random random) const {
  const size_t count = (rows.size() + random.below(kRowsPerNonsense)) / kRowsPerNonsense;
  for (const Utterance& row : make_nonsense(rows, count, random.fork("texts"))) {
    // Its branch only decides which rank takes it.
    examples.push_back({.ids = encode(*tokenizer_, row.text, longest_sequence_).ids,
                        .branch = examples[random.below(rows.size())].branch,
                        .intent = Example::kBackground,
                        .dropout_seed = random.next(),
                        .borrowed = true});
  }
}

// Domains are drawn by their sizes, as they would be from a batch of all of them.
void BatchMaker::borrow_out_of_domain(std::vector<Example>& examples, const MinorUpdate& update,
                                      Random random) const {
  const std::vector<Domain>& domains = update.after.domains;
  int64_t total = 0;
  for (const Domain& domain : domains) total += domain.utterances;
  for (size_t i = 0, real = examples.size(); i < real; ++i) {
    const int32_t own = examples[i].branch;
    for (auto draws = static_cast<int>(ood_ratio_ + random.uniform()); draws > 0; --draws) {
      auto row = static_cast<int64_t>(random.below(total - domains[own].utterances));
      int32_t other = 0;
      for (; other == own || row >= domains[other].utterances; ++other)
        row -= other == own ? 0 : domains[other].utterances;
      const std::span<const Utterance> rows = update.random_samples(domains[other].name);
      std::vector<int32_t> ids =
          encode(*tokenizer_, rows[random.below(rows.size())].text, longest_sequence_).ids;
      mask_tokens(ids, random);
      examples.push_back({.ids = std::move(ids),
                          .branch = other,
                          .foreign_branches = {own},
                          .dropout_seed = random.next(),
                          .borrowed = true});
    }
  }
}

void BatchMaker::mask_tokens(std::vector<int32_t>& ids, Random& random) const {
  for (size_t i = 1; i + 1 < ids.size(); ++i) {
    if (random.uniform() < train_.piece_masking) ids[i] = tokenizer_->special_ids().unknown;
  }
}

std::span<const int64_t> BatchMaker::rows_of(const NluStore& store, int64_t step) {
  const int64_t epoch = step / steps_per_epoch();
  if (epoch != shuffled_epoch_) {
    order_ = store.rows_of(Split::kTrain,
                           update_ == nullptr ? std::vector<std::string>() : update_->trained);
    random_.fork("order").fork(epoch).shuffle(order_);
    shuffled_epoch_ = epoch;
  }
  const int64_t begin = step % steps_per_epoch() * train_.batch_size;
  return std::span(order_).subspan(begin, std::min<int64_t>(train_.batch_size, rows_ - begin));
}

Example BatchMaker::example_of(const Utterance& utterance, Random random) {
  // Branches are in name order, and a lone one takes every domain.
  const auto branch = std::ranges::lower_bound(branches_.begin(), branches_.end() - 1,
                                               utterance.domain, {}, &Branch::name);
  const IntentLabel label{utterance.domain, utterance.intent};
  const auto intent = std::ranges::lower_bound(branch->intents, label);
  if (intent == branch->intents.end() || *intent != label) {
    throw Error("the model has no intent '{}' in domain '{}'", label.name, label.domain);
  }
  Encoding encoding = encode(*tokenizer_, utterance.text, longest_sequence_, branch->affixes);
  if (encoding.truncated && !std::atomic_ref(truncation_noted_).exchange(true)) {
    note(format_text("warning: utterances are cut to {} pieces, such as \"{}...\"",
                     longest_sequence_, slice(utterance.text, {0, 40})));
  }
  std::vector<int32_t> tags = tags_of(slots_in_words(utterance.slots, encoding.words),
                                      encoding.words.size(), branch->slots);
  tags.resize(encoding.anchors.size());
  mask_tokens(encoding.ids, random);
  return {.ids = std::move(encoding.ids),
          .words = std::move(encoding.anchors),
          .tags = std::move(tags),
          .branch = static_cast<int32_t>(branch - branches_.begin()),
          .intent = static_cast<int32_t>(intent - branch->intents.begin()),
          .dropout_seed = random.next()};
}

}  // namespace modex
