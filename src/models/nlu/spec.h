#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "models/encoder/shape.h"
#include "models/nlu/config.h"
#include "text/domain.h"

namespace modex {

struct IntentLabel {
  std::string domain;
  std::string name;
  auto operator<=>(const IntentLabel&) const = default;
};

/// A path through the top of the model: one pair of heads, and an expert if the model has them.
/// Hybrid has a branch per domain, and Dense one for all.
struct Branch {
  std::string name;
  /// Both sorted.
  std::vector<IntentLabel> intents;
  std::vector<std::string> slots;
  /// Proportional to the tokens that training sends this way.
  int64_t load = 0;

  /// The intent head's extra class, which follows the real intents.
  int32_t out_of_domain_label() const { return static_cast<int32_t>(intents.size()); }
};

/// Everything about a model except its weights and tokenizer. An architecture is just settings.
struct ModelSpec {
  std::string architecture;
  /// Where the first weights came from.
  std::string encoder_name;
  EncoderShape encoder;
  /// The layers above these have experts.
  int64_t shared_layers = 0;
  bool heads_per_domain = false;
  bool out_of_domain_label = false;
  bool frozen_embeddings = false;
  /// In name order.
  std::vector<Domain> domains;

  bool has_experts() const { return shared_layers < encoder.layers; }
  std::vector<Branch> branches() const;
  std::vector<int64_t> branch_loads() const;

  bool operator==(const ModelSpec&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.architecture, self.encoder_name, self.encoder, self.shared_layers,
                    self.heads_per_domain, self.out_of_domain_label, self.frozen_embeddings,
                    self.domains);
  }
};

ModelSpec make_spec(const ModelConfig& config, const EncoderShape& encoder,
                    std::vector<Domain> domains);

nlohmann::ordered_json spec_to_json(const ModelSpec& spec);
ModelSpec spec_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
