#pragma once

#include <map>
#include <string>

#include "models/nlu/spec.h"

// How many experts each domain has.
namespace modex {

/// Throws an InputError if the config asks for experts that such a model cannot have.
void check_takes_experts(const ModelConfig& config, const NluSpec& spec);

/// The gates that a config asks for, on a model of these domains.
std::vector<Gate> allot_experts(const ModelConfig& config, const NluSpec& spec);

/// `spec` with more experts for the domains named, each up to its count. A new expert is a copy of
/// the one whose number is its own modulo the old count.
NluSpec grow_spec(NluSpec spec, const std::map<std::string, int>& counts);

}  // namespace modex
