#include <ostream>

#include "core/format.h"
#include "core/json.h"
#include "core/log.h"
#include "core/memory.h"
#include "run/nlu/benchmark.h"
#include "run/nlu/commands.h"
#include "run/runtime.h"

namespace modex {
namespace {

Json figures_of(const BenchResult& result, const Runtime& runtime, int steps) {
  const DeviceContext& context = runtime.context();
  const auto per_second = [&](auto total) { return static_cast<double>(total) / result.seconds; };
  const auto per_step = [&](auto total) { return static_cast<double>(total) / steps; };
  Json phases;
  for (size_t i = 0; i < kPhaseNames.size(); ++i)
    phases[std::string(kPhaseNames.at(i))] = per_step(result.phase_seconds.at(i));
  return {{"device", context.device.is_cpu() ? "cpu" : "cuda"},
          {"precision", runtime.precision()},
          {"communicator", context.world->name()},
          {"ranks", context.world->size()},
          {"threads", runtime.threads()},
          {"steps", steps},
          {"utterances_per_second", per_second(result.utterances)},
          {"tokens_per_second", per_second(result.tokens)},
          {"seconds_per_step", per_step(result.seconds)},
          {"flops_per_second", per_second(result.flops)},
          {"ceiling_flops_per_second", result.ceiling_flops_per_second},
          {"best_ceiling_flops_per_second", result.best_ceiling_flops_per_second},
          {"ceiling_share", per_second(result.flops) / result.ceiling_flops_per_second},
          {"peak_memory_bytes", result.peak_memory_bytes},
          {"state_bytes", result.state_bytes},
          {"exchange_bytes_per_step", per_step(result.exchanged_bytes)},
          {"reduction_bytes_per_step", per_step(result.reduced_bytes)},
          {"exchange_bytes_between_nodes_per_step", per_step(result.exchanged_bytes_between_nodes)},
          {"reduction_bytes_between_nodes_per_step", per_step(result.reduced_bytes_between_nodes)},
          {"phase_seconds", phases}};
}

void print(const Json& figures, std::ostream& out) {
  const auto number = [&](const char* key) { return figures.at(key).get<double>(); };
  out << format_text("speed      {:.1f} utterances/s, {:.0f} tokens/s, {:.1f} ms a step\n",
                     number("utterances_per_second"), number("tokens_per_second"),
                     1e3 * number("seconds_per_step"))
      << format_text(
             "useful     {:.1f} GFLOP/s, {:.0f}% of the hardware's limit of {:.1f} ({:.1f} at its "
             "best)\n",
             number("flops_per_second") / 1e9, 100 * number("ceiling_share"),
             number("ceiling_flops_per_second") / 1e9,
             number("best_ceiling_flops_per_second") / 1e9)
      << format_text("memory     {} at the peak of the largest rank, {} of it model state\n",
                     bytes_text(number("peak_memory_bytes")), bytes_text(number("state_bytes")))
      << format_text("per step   {} exchanged and {} reduced, by all ranks together\n\n",
                     bytes_text(number("exchange_bytes_per_step")),
                     bytes_text(number("reduction_bytes_per_step")));
  const Json& phases = figures.at("phase_seconds");
  double total = 0;
  for (const Json& seconds : phases) total += seconds.get<double>();
  for (const auto& [name, seconds] : phases.items()) {
    out << format_text("{:<14}{:>9.1f} ms{:>7.1f}%\n", name, 1e3 * seconds.get<double>(),
                       100 * seconds.get<double>() / total);
  }
}

}  // namespace

void nlu_bench(const RunContext& run, const RunConfig& config, const BenchArguments& arguments,
               std::ostream& out) {
  const Runtime& runtime = *run.runtime;
  const BenchResult result = run_benchmark(
      config, runtime.context(),
      {.steps = arguments.steps,
       .warmup = arguments.warmup,
       .batches_file = arguments.batches_file,
       .settle = [&] { runtime.settle(); },
       .peak_memory_bytes = [&] { return runtime.peak_memory_bytes(); },
       .on_ready = [&] { run.session->set_timeout(config.parallel.timeout_seconds); }});
  if (!run.session->world().channel().is_root()) return;
  const Json figures = figures_of(result, runtime, arguments.steps);
  if (arguments.json) {
    out << figures.dump() << '\n';
  } else {
    print(figures, out);
  }
}

}  // namespace modex
