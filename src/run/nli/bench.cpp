#include <array>
#include <ostream>

#include "config/schedule.h"
#include "core/format.h"
#include "nn/safetensors.h"
#include "parallel/meter.h"
#include "run/nli/commands.h"
#include "run/runtime.h"
#include "train/nli/task.h"
#include "train/stepper.h"

namespace modex {
namespace {

/// Other ranks than the first write only the experts that they hold, into files of their own.
void write_weights(const UnitRegistry& registry, const std::string& stem) {
  const int rank = registry.layout().world().rank();
  std::map<std::string, at::Tensor> weights;
  for (const Unit& unit : registry.units()) {
    if (!unit.held() || (rank > 0 && !unit.expert())) continue;
    for (const Parameter& parameter : unit.parameters)
      weights[unit.expert() ? unit.name + "." + parameter.name : parameter.name] = parameter.value;
  }
  if (weights.empty()) return;
  write_safetensors(stem + (rank > 0 ? format_text(".{}", rank) : "") + ".safetensors", weights);
}

Precision precision_of(const NliTask& task) {
  return task.registry().precision() == at::kFloat ? Precision::kFp32 : Precision::kBf16;
}

/// All that another trainer needs in order to take the same steps, but the first weights.
Json workload_of(NliTask& task, const RunConfig& config, const BenchArguments& arguments) {
  const NliSpec& spec = task.model().spec();
  const int64_t total_steps = config.train.epochs * task.steps_per_epoch();
  Json steps = Json::array();
  for (int step = 0; step < arguments.warmup + arguments.steps; ++step) {
    Json pairs = Json::array();
    for (const EncodedPair& pair : task.global_batch(step)) {
      pairs.push_back({{"premise", pair.premise},
                       {"hypothesis", pair.hypothesis},
                       {"label", pair.label},
                       {"signature", pair.signature},
                       {"key", pair.key}});
    }
    steps.push_back({{"learning_rate", learning_rate_at(config.train, step + 1, total_steps)},
                     {"epsilon", epsilon_at(spec.routing, step, total_steps)},
                     {"pairs", pairs}});
  }
  const Json train = {{"precision", precision_of(task)},
                      {"optimizer", config.train.optimizer},
                      {"head_lr_scale", config.train.head_lr_scale},
                      {"expert_lr_scale", config.train.expert_lr_scale},
                      {"weight_decay", config.train.weight_decay},
                      {"clip_norm", config.train.clip_norm},
                      {"dropout", config.model.dropout}};
  return {{"network", nli_spec_to_json(spec)},
          {"train", train},
          {"warmup", arguments.warmup},
          {"steps", steps}};
}

}  // namespace

void nli_bench(const RunContext& run, const RunConfig& given, const BenchArguments& arguments,
               std::ostream& out) {
  RunConfig config = given;
  const Runtime& runtime = *run.runtime;
  DeviceContext context = runtime.context();
  Traffic traffic;
  const auto world = meter(context.world->split(0), traffic, context.nodes);
  context.world = world.get();
  Channel& channel = context.world->channel();
  NliCorpus corpus(config, channel);
  config.train = with_schedule(config.train, corpus.summary.rows[Split::kTrain]);
  const int steps = arguments.warmup + arguments.steps;
  const int64_t whole_batches = corpus.summary.rows[Split::kTrain] / config.train.batch_size;
  config.train.epochs = std::max(config.train.epochs,
                                 static_cast<int>(steps / std::max<int64_t>(whole_batches, 1)) + 1);
  NliTask task(config, corpus, context);
  const std::string& file = arguments.batches_file;
  const bool saves = !file.empty();
  if (saves && channel.is_root()) write_json(file, workload_of(task, config, arguments));
  if (saves) write_weights(task.registry(), file + ".first");
  Stepper stepper(task.registry(), task.layout(), config.train);
  channel.barrier("the ranks to load the model");
  run.session->set_timeout(config.parallel.timeout_seconds);

  Json losses = Json::array();
  Json norms = Json::array();
  int64_t examples = 0;
  Stopwatch watch;
  for (int step = 0; step < steps; ++step) {
    if (step == arguments.warmup) {
      watch = {};
      traffic = {};
    }
    const Stepper::Totals totals = stepper.read(stepper.step(
        task,
        learning_rate_at(config.train, step + 1, config.train.epochs * task.steps_per_epoch())));
    losses.push_back(totals.loss);
    norms.push_back(totals.grad_norm);
    if (step >= arguments.warmup) examples += totals.utterances;
  }
  runtime.settle();
  const double seconds = watch.seconds();
  task.end_training();
  if (saves) write_weights(task.registry(), file + ".last");
  std::array sent = {traffic.exchanged_bytes, traffic.reduced_bytes};
  channel.sum(sent, "the bytes that were sent");
  if (!channel.is_root()) return;
  const double speed = static_cast<double>(examples) / seconds;
  if (!arguments.json) {
    out << format_text("speed      {:.0f} pairs/s, {:.2f} ms a step\n", speed,
                       1e3 * seconds / arguments.steps);
    return;
  }
  out << Json{{"device", context.device.is_cpu() ? "cpu" : "cuda"},
              {"precision", precision_of(task)},
              {"communicator", context.world->name()},
              {"ranks", context.world->size()},
              {"threads", runtime.threads()},
              {"steps", arguments.steps},
              {"examples_per_second", speed},
              {"seconds_per_step", seconds / arguments.steps},
              {"peak_memory_bytes", runtime.peak_memory_bytes()},
              {"exchange_bytes_per_step", static_cast<double>(sent[0]) / arguments.steps},
              {"reduction_bytes_per_step", static_cast<double>(sent[1]) / arguments.steps},
              {"losses", losses},
              {"grad_norms", norms}}
      << '\n';
}

}  // namespace modex
