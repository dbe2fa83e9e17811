#include "support/small_model.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/tensors.h"
#include "models/nlu/allotment.h"
#include "models/nlu/architecture.h"
#include "text/tags.h"
#include "train/nlu/gradients.h"

namespace modex {
namespace {

constexpr int kPieces = 56;

double norm_of(const at::Tensor& tensor) {
  return tensor.to(at::kCPU, at::kDouble).norm().item<double>();
}

NamedTensors tensors_of(const ShardedNluModel& model, at::Tensor Parameter::* member) {
  NamedTensors tensors;
  for (const Unit& unit : model.registry().units()) {
    for (const Parameter& parameter : unit.parameters) {
      if ((parameter.*member).defined())
        tensors[unit.name + "/" + parameter.name] = parameter.*member;
    }
  }
  return tensors;
}

DeviceContext context_of(Communicator& world, const SmallTrainer::Options& options) {
  DeviceContext context = options.on.context(world, options.replicas);
  context.nodes = options.nodes;
  context.bucket_bytes = options.bucket_bytes;
  context.copies = options.copies;
  return context;
}

}  // namespace

NluSpec small_spec(Architecture architecture, int domains) {
  std::vector<Domain> list;
  for (int d = 0; d < domains; ++d) {
    Domain domain{
        .name = format_text("d{}", d), .utterances = 10, .words = int64_t{20} * ((d * 3 % 5) + 1)};
    for (int i = 0; i <= d; ++i) domain.intents.push_back(format_text("intent{}", i));
    for (int i = 0; i < d; ++i) domain.slots.push_back(format_text("slot{}", i));
    list.push_back(domain);
  }
  const EncoderShape shape{.vocabulary = kPieces,
                           .width = wide_models() ? 96 : 24,
                           .layers = 4,
                           .heads = 3,
                           .inner_width = wide_models() ? 160 : 40,
                           .positions = 512,
                           .norm_epsilon = 1e-12};
  return make_spec({.architecture = architecture}, shape, list);
}

NluSpec gated_spec(int top_k) {
  NluSpec spec = grow_spec(small_spec(), {{"d1", 2}, {"d3", 4}, {"d4", 2}});
  spec.top_k = top_k;
  return spec;
}

TokenizerSpec small_tokenizer() {
  TokenizerSpec spec{.kind = TokenizerSpec::Kind::kWordPiece,
                     .vocabulary = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n"};
  for (const char* prefix : {"", "##"}) {
    for (char letter = 'a'; letter <= 'z'; ++letter)
      spec.vocabulary += format_text("{}{}\n", prefix, letter);
  }
  return spec;
}

std::vector<Example> random_examples(uint64_t seed, int count, const std::vector<int>& branches) {
  Random random(seed);
  const auto below = [&](size_t bound) { return static_cast<int32_t>(random.below(bound)); };
  std::vector<Example> examples(count);
  for (Example& example : examples) {
    example.branch = branches[below(branches.size())];
    example.intent = below(example.branch + 1);
    example.dropout_seed = random.next();
    example.ids.resize(3 + below(12));
    for (int32_t& id : example.ids) id = below(kPieces);
    for (int32_t piece = 1; piece + 1 < std::ssize(example.ids); piece += 1 + below(2)) {
      example.words.push_back({piece});
      example.tags.push_back(below(tag_count(example.branch)));
    }
  }
  draw_out_of_domain(examples, 1, random);
  return examples;
}

NamedTensors weights_of(const ShardedNluModel& model) {
  return tensors_of(model, &Parameter::value);
}

void round_weights(const ShardedNluModel& model) {
  for (const Unit& unit : model.registry().units()) unit.round_values();
}

void scramble(const ShardedNluModel& model) {
  for (const auto& [name, tensor] : weights_of(model)) {
    Random random = Random(1).fork(name);
    const double centre = name.ends_with("norm.weight") ? 1 : 0;
    const double range = wide_models() ? 0.2 : 0.4;
    std::vector<float> values(tensor.numel());
    for (float& value : values)
      value = static_cast<float>(centre + (range * (random.uniform() - 0.5)));
    tensor.copy_(to_tensor(values, at::kCPU).view(tensor.sizes()));
  }
  round_weights(model);
}

void expect_match(const NamedTensors& actual, const NamedTensors& expected) {
  double squares = 0;
  for (const auto& [name, tensor] : expected) squares += std::pow(norm_of(tensor), 2);
  ASSERT_GT(squares, 0);
  ASSERT_FALSE(actual.empty());
  for (const auto& [name, tensor] : actual) {
    const at::Tensor& reference = expected.at(name);
    EXPECT_LE(norm_of(tensor.cpu().sub(reference.cpu())),
              (target().tolerance(1e-4, 5e-2) * norm_of(reference)) +
                  (target().tolerance(1e-6, 2e-3) * std::sqrt(squares)))
        << name;
  }
}

SmallTrainer::SmallTrainer(Communicator& world, const Options& options)
    : options_(options),
      model_({options.spec, small_tokenizer()}, context_of(world, options), options.trainable),
      balance_(model_.spec(), model_.device()),
      stepper_(model_.registry(), model_.layout(), {.weight_decay = 0.1, .clip_norm = 1}) {
  scramble(model_);
}

RankBatch SmallTrainer::share_of(const std::vector<Example>& batch) const {
  return partition_batch(batch, model_.layout().placement(),
                         {model_.network().branches(), options_.micro_batches, options_.move,
                          model_.spec().whole_encoders})[model_.layout().world().rank()];
}

NamedTensors SmallTrainer::gradients(const RankBatch& share) {
  accumulate(share);
  stepper_.reducer().finish(share.used_branches);
  std::vector<ShardedBuffer> grads;
  for (const Bucket& bucket : model_.registry().buckets()) {
    if (bucket.is_shared_here()) grads.push_back({bucket.grads, &bucket.hops});
  }
  ShardCollective(model_.layout(), ShardCollective::Kind::kAllGather, grads, "a test").wait();
  model_.layout().world().drain();
  return tensors_of(model_, &Parameter::grad);
}

Stepper::Queued SmallTrainer::queue_step(const RankBatch& share) {
  Stepper::Queued queued = stepper_.finish(accumulate(share), kLearningRate);
  queued.expert_usage = balance_.end_step(model_.layout().world());
  return queued;
}

Contribution SmallTrainer::accumulate(const RankBatch& share) {
  return accumulate_gradients(model_, stage(model_, share),
                              {.dropout = options_.dropout,
                               .slot_weight = 2,
                               .balance_weight = 3,
                               .label_smoothing = model_.spec().has_adapters() ? 0.1 : 0},
                              balance_, stepper_.reducer());
}

void SmallTrainer::start_saving(CheckpointWriter& writer, CheckpointWriter::Contents contents) {
  contents.describe = std::bind_front(&NluDescription::write, model_.description());
  writer.save(model_.registry(), stepper_.optimizer().states(), std::move(contents));
}

}  // namespace modex
