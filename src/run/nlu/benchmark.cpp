#include "run/nlu/benchmark.h"

#include "config/schedule.h"
#include "core/json.h"
#include "parallel/meter.h"
#include "run/nlu/ceiling.h"
#include "text/tags.h"
#include "train/nlu/cost.h"
#include "train/nlu/task.h"
#include "train/stepper.h"

namespace modex {
namespace {

constexpr int kStepsBetweenSamples = 2;

struct RankFigures {
  Traffic traffic;
  PhaseSeconds phase_seconds{};
  int64_t state_bytes = 0;
  int64_t peak_memory_bytes = 0;
};

Json batch_to_json(const std::vector<Example>& batch) {
  Json examples = Json::array();
  for (const Example& example : batch) {
    Json words = Json::array();
    for (const Anchor word : example.words) words.push_back({word.piece, word.shift});
    examples.push_back({{"ids", example.ids},
                        {"words", words},
                        {"tags", example.tags},
                        {"branch", example.branch},
                        {"intent", example.intent},
                        {"foreign_branches", example.foreign_branches}});
  }
  return examples;
}

void write_batches(NluTask& task, const RunConfig& config, const BenchSettings& settings) {
  const NluSpec& spec = task.model().spec();
  if (spec.whole_encoders || (spec.heads_per_domain && spec.router != RouterKind::kHead))
    throw InputError("--save-batches is for the peers, which have only the head router");
  if (!spec.gates.empty())
    throw InputError("--save-batches is for the peers, which have one expert per domain");
  Json labels = Json::array();
  for (const Branch& branch : task.model().network().branches()) {
    labels.push_back({branch.intents.size() + (spec.out_of_domain_label ? 1 : 0),
                      tag_count(branch.slots.size())});
  }
  Json batches = Json::array();
  for (int step = 0; step < settings.warmup + settings.steps; ++step)
    batches.push_back(batch_to_json(task.global_batch(step)));
  const Json model = {{"encoder", nlu_spec_to_json(spec).at("encoder")},
                      {"shared_layers", spec.shared_layers},
                      {"frozen_embeddings", spec.frozen_embeddings},
                      {"dropout", config.model.dropout},
                      {"slot_loss_weight", config.train.slot_loss_weight},
                      {"expert_rank", spec.expert_rank},
                      {"labels", labels}};
  write_json(settings.batches_file,
             {{"model", model}, {"warmup", settings.warmup}, {"batches", batches}});
}

int64_t allocated_state(const UnitRegistry& registry, const AdamW& optimizer) {
  size_t bytes = 0;
  for (const Unit& unit : registry.units()) {
    if (!unit.held()) continue;
    bytes += unit.values.nbytes() + (unit.rounded.is_same(unit.values) ? 0 : unit.rounded.nbytes());
  }
  for (const AdamW::State& state : optimizer.states())
    bytes += state.unit->grads.nbytes() + state.mean.nbytes() + state.variance.nbytes();
  return static_cast<int64_t>(bytes);
}

void add_up(const std::vector<RankFigures>& ranks, BenchResult& result) {
  for (const RankFigures& rank : ranks) {
    result.exchanged_bytes += rank.traffic.exchanged_bytes;
    result.reduced_bytes += rank.traffic.reduced_bytes;
    result.exchanged_bytes_between_nodes += rank.traffic.exchanged_bytes_between_nodes;
    result.reduced_bytes_between_nodes += rank.traffic.reduced_bytes_between_nodes;
    result.state_bytes = std::max(result.state_bytes, rank.state_bytes);
    result.peak_memory_bytes = std::max(result.peak_memory_bytes, rank.peak_memory_bytes);
    for (size_t i = 0; i < kPhaseNames.size(); ++i)
      result.phase_seconds.at(i) += rank.phase_seconds.at(i) / static_cast<double>(ranks.size());
  }
}

void count_work(NluTask& task, const BenchSettings& settings, BenchResult& result) {
  for (int step = 0; step < settings.steps; ++step) {
    for (const Example& example : task.global_batch(settings.warmup + step)) {
      ++result.utterances;
      result.tokens += std::ssize(example.ids);
      result.flops +=
          static_cast<double>(encoder_flops(task.model().spec(), example, /*minor_update=*/false));
    }
  }
}

}  // namespace

BenchResult run_benchmark(RunConfig config, DeviceContext context, const BenchSettings& settings) {
  Traffic traffic;
  const auto world = meter(context.world->split(0), traffic, context.nodes);
  context.world = world.get();
  Channel& channel = world->channel();
  NluCorpus corpus(config.data, channel);
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const int64_t planned_epochs = config.train.epochs;
  // Enough however small the corpus is.
  config.train.epochs = std::max(config.train.epochs, settings.warmup + (2 * settings.steps) + 1);
  NluTask task(config, corpus, context);
  if (channel.is_root() && !settings.batches_file.empty()) write_batches(task, config, settings);
  Stepper stepper(task.registry(), task.layout(), config.train);
  channel.barrier("the ranks to load the model");
  settings.on_ready();

  const int64_t total_steps =
      std::max<int64_t>(planned_epochs * task.steps_per_epoch(), config.train.epochs);
  int64_t taken = 0;
  const auto take_steps = [&](int count) {
    std::optional<Stepper::Queued> last;
    for (int i = 0; i < count; ++i) {
      const Stepper::Queued next =
          stepper.step(task, learning_rate_at(config.train, ++taken, total_steps));
      if (last) stepper.read_behind(*last);
      last = next;
    }
    if (last) stepper.read(*last);
  };
  Ceiling ceiling(context, settings.settle);
  take_steps(settings.warmup);

  BenchResult result;
  RankFigures own{.state_bytes = allocated_state(task.registry(), stepper.optimizer())};
  const auto take_steps_by_phase = [&](int count) {
    PhaseClock clock([&] {
      world->drain();
      settings.settle();
    });
    take_steps(count);
    std::ranges::transform(clock.lap(), own.phase_seconds, own.phase_seconds.begin(), std::plus{});
  };
  // A GPU takes its steps in one stretch, or its readers would catch up in the pauses. Waiting for
  // it between phases slows it down, so those get steps of their own.
  const bool on_cpu = context.device.is_cpu();
  const int stretch = on_cpu ? kStepsBetweenSamples : settings.steps;
  traffic = {};
  ceiling.sample();
  for (int left = settings.steps; left > 0; left -= stretch) {
    settings.peak_memory_bytes();  // Leaves the ceiling's matrices out of the next.
    const Stopwatch watch;
    on_cpu ? take_steps_by_phase(std::min(left, stretch)) : take_steps(left);
    channel.barrier("the ranks to end timing");
    result.seconds += watch.seconds();
    own.peak_memory_bytes = settings.peak_memory_bytes();
    ceiling.sample();
  }
  own.traffic = traffic;
  result.ceiling_flops_per_second = ceiling.mean();
  result.best_ceiling_flops_per_second = ceiling.best();
  if (!on_cpu) take_steps_by_phase(settings.steps);
  task.end_training();

  add_up(channel.gather(own, "the ranks' figures"), result);
  if (channel.is_root()) count_work(task, settings, result);
  return result;
}

}  // namespace modex
