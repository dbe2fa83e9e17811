#pragma once

#include "models/nli/layers.h"
#include "models/nli/spec.h"
#include "models/nli/table.h"
#include "nn/indexed.h"

namespace modex {

/// The policies that choose a module at each depth: a set of them for each cluster.
class Agents {
 public:
  /// How one depth's decisions were reached.
  struct Trace {
    /// A table's rows, or the rows of a network's output when that is cut into agents.
    Indices states;
    Tape tape = Tape::training(0);
  };

  /// A table's unit is not trained by the optimizer.
  Agents(const UnitBuilder& builder, const NliSpec& spec);

  /// Whether they read the activations.
  bool are_networks() const { return table_ == nullptr; }
  void initialize_table(uint64_t seed) const;

  /// `earlier` has the depths before this one. A network takes a row of `activations` per example.
  Decisions score(std::span<const int32_t> clusters, std::span<const Decisions> earlier,
                  const at::Tensor& activations, Trace& trace) const;
  /// Adds `weight` times the gradients to a network's. A table's go to `table_sums`, as they are.
  void learn(const Decisions& decisions, const Trace& trace, double weight,
             std::span<int64_t> table_sums) const;

  /// The length of `table_sums`.
  size_t table_size() const { return are_networks() ? 0 : table_->value.numel(); }
  /// As PolicyTable::descend.
  void update_table(std::span<const int64_t> table_sums, double rate) const;

 private:
  int64_t row_of(size_t example, std::span<const Decisions> earlier) const;
  template <typename Change>
  void change_table(Change change) const;

  Learner rule_;
  int actions_;
  int64_t agents_;
  int64_t depths_;
  bool single_;
  /// Where each depth's rows begin among an agent's, and then where they end.
  Indices first_rows_;
  const Parameter* table_ = nullptr;
  /// Each has all agents' outputs side by side.
  std::vector<Perceptron> networks_;
};

}  // namespace modex
