#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "cli/source_flags.h"
#include "config/model.h"
#include "run/commands.h"

// The options that several commands have.
namespace modex {

inline CLI::App* add_command(CLI::App& parent, const std::string& name, const std::string& purpose,
                             const std::string& example) {
  return parent.add_subcommand(name, purpose)->footer("Example: modex " + example);
}

/// `value` is an E, or an optional one.
template <NamedEnum E>
CLI::Option* add_choice(CLI::App& command, const std::string& name, auto& value,
                        const std::string& meaning) {
  const auto set = [&value](const std::string& text) { value = named<E>(text); };
  return command.add_option_function<std::string>(name, set, meaning)
      ->check(CLI::IsMember(all_names<E>()));
}

inline void add_device(CLI::App& command, DeviceKind& device) {
  add_choice<DeviceKind>(command, "--device", device, "Where to compute")
      ->default_str(name_of(device));
}

inline void add_communicator(CLI::App& command, CommunicatorKind& communicator) {
  add_choice<CommunicatorKind>(command, "--communicator", communicator, "What tensors travel over")
      ->default_str(name_of(communicator));
}

void add_config(CLI::App& command, auto& arguments) {
  command.add_option("config", arguments.config, "A YAML config")->required();
  command.add_option("overrides", arguments.overrides, "Config keys, as key=value");
  add_source_flags(command, arguments.overrides);
}

inline CLI::Option* add_count(CLI::App& command, const std::string& name, int& count,
                              const std::string& meaning, int lowest = 1, int highest = 1'000'000) {
  return command.add_option(name, count, meaning)->check(CLI::Range(lowest, highest));
}

inline void add_routing(CLI::App& command, RoutingArguments& routing) {
  add_count(command, "--mixing", routing.mixing,
            "Mix so many domains' experts. Default: the model's", 1, ModelConfig::kMostMixed);
  add_choice<Fallback>(command, "--fallback", routing.fallback,
                       "What the next domain runs again. Default: the model's");
  command
      .add_option("--threshold", routing.threshold,
                  "Reject a lower confidence; 0 rejects nothing. Default: the model's")
      ->check(CLI::Range(0.0, 1.0));
}

inline void add_scoring(CLI::App& command, EvalArguments& scoring) {
  command.add_option("--data", scoring.data, "A store or a source")->required();
  command.add_option("--split", scoring.split, "train, dev, test or all")->capture_default_str();
  command.add_flag("--json", scoring.json, "Print JSON");
  add_source_flags(command, scoring.source);
  add_split_seed(command, scoring.source);
  add_device(command, scoring.device);
  add_communicator(command, scoring.communicator);
}

}  // namespace modex
