#include "infer/nlu/grow.h"

#include <ATen/ops/arange.h>

#include <optional>

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "checkpoint/new_folder.h"
#include "checkpoint/record.h"
#include "infer/nlu/description.h"
#include "models/nlu/allotment.h"
#include "models/nlu/model.h"
#include "nn/safetensors.h"

namespace modex {
namespace {

/// Builds the grown copy in a folder. Only the files that the model is made of are copied.
class Grower {
 public:
  Grower(fs::path source, fs::path staged)
      : source_(std::move(source)), staged_(std::move(staged)), old_(Manifest::read(source_)) {
    if (!CheckpointRecord::is_in(source_)) return;
    old_record_ = CheckpointRecord::read(source_);
    verify_file(old_record_.files, source_, Manifest::kFile);
    record_ = CheckpointRecord{.state = old_record_.state};
  }

  void write(const NluSpec& before, const NluDescription& after) {
    manifest_ = {.step = old_.step, .model = after.write(staged_)};
    for (const auto& [file, checksum] : old_.files) {
      if (file.starts_with("tokenizer/")) manifest_.files[file] = checksum;
    }
    if (fs::exists(source_ / kSamplesFile))
      manifest_.files[kSamplesFile] = copy(old_.files, kSamplesFile, kSamplesFile);

    UnitRegistry registry;
    const NluModel model(after.spec, registry);
    const std::vector<Branch> old_branches = before.branches();
    for (const Unit& unit : registry.units()) {
      const size_t index = unit.branch.value_or(0);
      add_unit(unit, old_branches[index], model.branches()[index]);
    }
    manifest_.write(staged_);
    if (record_) record_->write(staged_);
  }

 private:
  void add_unit(const Unit& unit, const Branch& before, const Branch& after) {
    if (const std::optional<int> expert = unit.expert()) {
      const int original = (*expert - after.first_expert) % before.experts();
      return copy_unit(expert_unit_name(before, original), unit.name);
    }
    if (unit.name != gate_unit_name(after) || before.experts() == after.experts())
      return copy_unit(unit.name, unit.name);
    manifest_.files[weights_file(unit.name)] =
        write_safetensors(staged_ / weights_file(unit.name), gate_weights(unit, before, after));
  }

  /// A copy takes its original's row, so its family is chosen exactly when the original was.
  std::map<std::string, at::Tensor> gate_weights(const Unit& gate, const Branch& before,
                                                 const Branch& after) const {
    std::map<std::string, at::Tensor> weights;
    if (!before.has_gate()) {
      for (const Parameter& parameter : gate.parameters)
        weights[parameter.name] = parameter.first_value(/*seed=*/1);
      return weights;
    }
    verify_file(old_.files, source_, weights_file(gate.name));
    SafetensorsReader reader(source_ / weights_file(gate.name));
    const at::Tensor originals = at::arange(after.experts()).remainder_(before.experts());
    // Each copy starts a little behind, or rounding would break their ties, differently on each
    // layout.
    const at::Tensor handicaps = at::arange(after.experts(), at::kFloat).mul_(1e-3);
    handicaps.narrow(0, 0, before.experts()).zero_();
    for (const Parameter& parameter : gate.parameters) {
      const at::Tensor rows = reader.read(parameter.name).index_select(0, originals);
      weights[parameter.name] = rows.dim() == 1 ? rows.sub(handicaps) : rows;
    }
    return weights;
  }

  void copy_unit(const std::string& from, const std::string& to) {
    manifest_.files[weights_file(to)] = copy(old_.files, weights_file(from), weights_file(to));
    const auto steps = old_record_.optimizer_steps.find(from);
    if (!record_ || steps == old_record_.optimizer_steps.end()) return;
    record_->optimizer_steps[to] = steps->second;
    record_->files[moments_file(to)] =
        copy(old_record_.files, moments_file(from), moments_file(to));
  }

  /// Returns the file's checksum.
  std::string copy(const Checksums& checksums, const std::string& from,
                   const std::string& to) const {
    return copy_verified(checksums, source_, from, staged_ / to);
  }

  fs::path source_;
  fs::path staged_;
  Manifest old_;
  CheckpointRecord old_record_;
  Manifest manifest_;
  std::optional<CheckpointRecord> record_;
};

}  // namespace

NluSpec grow(const fs::path& source, const std::map<std::string, int>& experts,
             const fs::path& out) {
  check_not_int8(source);
  const NluDescription before = NluDescription::read_to_derive(source);
  const NluDescription after{grow_spec(before.spec, experts), before.tokenizer, before.settings};
  write_new_folder(
      out, [&](const fs::path& staged) { Grower(source, staged).write(before.spec, after); });
  return after.spec;
}

}  // namespace modex
