#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "config/model.h"
#include "models/encoders/shape.h"
#include "models/nlu/calibration.h"
#include "text/domain.h"

namespace modex {

struct IntentLabel {
  std::string domain;
  std::string name;
  auto operator<=>(const IntentLabel&) const = default;
};

/// A domain that has several experts.
struct Gate {
  std::string domain;
  /// For each expert, the one whose row in the gate it took when grown, or itself. A token takes at
  /// most one expert of a family, which is why growing changes no answer.
  std::vector<int> families;

  bool operator==(const Gate&) const = default;
};

/// A path through the top of the model: one pair of heads, and experts if the model has them.
/// Hybrid has a branch per domain, and Dense one for all.
struct Branch {
  std::string name;
  /// Both sorted.
  std::vector<IntentLabel> intents;
  std::vector<std::string> slots;
  /// Proportional to the tokens that training sends this way.
  int64_t load = 0;
  /// Its experts are numbered on from this one.
  int first_expert = 0;
  /// As in Gate.
  std::vector<int> families = {0};
  Affixes affixes;

  int experts() const { return static_cast<int>(families.size()); }
  bool has_gate() const { return families.size() > 1; }

  /// The intent head's extra class, which follows the real intents.
  int32_t out_of_domain_label() const { return static_cast<int32_t>(intents.size()); }
};

/// Everything about a model except its weights and tokenizer. An architecture is just settings.
struct NluSpec {
  /// How the names of a separate classifier's units begin.
  static constexpr const char* kClassifier = "classifier";

  Architecture architecture = Architecture::kHybrid;
  /// Where the first weights came from.
  std::string encoder_name;
  EncoderShape encoder;
  /// The hub's commit, if they came from there.
  std::string encoder_revision;
  /// The layers above these have experts.
  int64_t shared_layers = 0;
  bool heads_per_domain = false;
  bool out_of_domain_label = false;
  bool frozen_embeddings = false;
  /// In name order.
  std::vector<Domain> domains;
  std::vector<Gate> gates;
  int top_k = 1;
  /// Whether an expert has its layers' attention too.
  bool whole_encoders = false;
  // As in ModelConfig, but a model without heads per domain has the router "none".
  RouterKind router = RouterKind::kNone;
  int mixing = 1;
  Fallback fallback = Fallback::kExperts;
  double slot_penalty = 0;
  /// Above 0, an expert is a network of this inner width, which adds to its layer's shared one.
  int64_t expert_rank = 0;
  /// None before the first epoch has ended, or in a model of format 4 or earlier.
  std::optional<Calibration> calibration;
  /// Whether the encoder's and the experts' matrices are 8-bit. Such a model only predicts.
  bool int8 = false;

  bool is_classifier() const { return architecture == Architecture::kClassifier; }
  bool has_classifier() const { return router == RouterKind::kClassifier && !is_classifier(); }
  /// Whether the experts form one more layer, without attention, above all the encoder's.
  bool has_adapters() const { return architecture == Architecture::kAdapter; }
  bool routes_by_statistics() const {
    return router == RouterKind::kPrototype || router == RouterKind::kGmm;
  }
  /// Its place in `domains`, if it is there.
  std::optional<int> find_domain(const std::string& name) const;
  int64_t expert_layers() const { return has_adapters() ? 1 : encoder.layers - shared_layers; }
  bool has_experts() const { return expert_layers() > 0; }
  std::vector<Branch> branches() const;
  /// What each row of the router scores, in order: an intent, or a whole domain if it has no name.
  /// After the intents comes the background class, of no domain, which takes nonsense.
  std::vector<IntentLabel> router_classes() const;
  /// What each expert takes of its branch's load if the gates spread it evenly.
  std::vector<int64_t> expert_loads() const;
  /// How many experts each of a branch's tokens goes to.
  int copies_per_token(const Branch& branch) const;
  /// One line for the log.
  std::string describe_gates() const;

  bool operator==(const NluSpec&) const = default;
};

std::vector<std::string> names_of(const std::vector<Domain>& domains);

nlohmann::ordered_json nlu_spec_to_json(const NluSpec& spec);
NluSpec nlu_spec_from_json(const nlohmann::ordered_json& json);
/// Null for none.
nlohmann::ordered_json calibration_to_json(const std::optional<Calibration>& calibration);
std::optional<Calibration> calibration_from_json(const nlohmann::ordered_json& json);

}  // namespace modex
