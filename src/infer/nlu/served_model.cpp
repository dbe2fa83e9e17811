#include "infer/nlu/served_model.h"

#include <optional>

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/io/held_file.h"

namespace modex {

/// An expert that has not been read. Its file is held, so that a release which replaces the folder
/// cannot pull it from under a running server.
class ServedModel::PendingUnit {
 public:
  PendingUnit(const Unit& unit, const fs::path& folder, bool hold)
      : unit_(&unit), file_(folder / weights_file(unit.name)) {
    open_input(file_);
    if (hold) held_.emplace(file_);
  }

  void load(const Checksums& checksums) const {
    const auto read = [&](const fs::path& source) {
      const auto listed = checksums.find(weights_file(unit_->name));
      if (listed == checksums.end() || listed->second != sha256_of_file(source)) {
        throw InputError("{} is damaged, or has changed since the model was opened",
                         file_.string());
      }
      read_unit(*unit_, source);
    };
    if (!held_ || !held_->lend(read)) read(file_);
  }

 private:
  const Unit* unit_;
  fs::path file_;
  std::optional<HeldFile> held_;
};

ServedModel::ServedModel(const fs::path& folder, at::Device device)
    : manifest_(Manifest::read(folder)),
      alone_(make_local_communicator()),
      model_(NluDescription::read(folder), {alone_.get(), device}, no_units) {
  constexpr size_t kMostHeld = 16384;  // A quarter of the mappings that Linux allows a process.
  for (const Unit& unit : model_.registry().units()) {
    if (!unit.expert()) continue;
    const bool hold = pending_.size() < kMostHeld;
    pending_.emplace(unit.branch.value_or(0),
                     std::make_unique<PendingUnit>(unit, fs::absolute(folder), hold));
  }
  load_units(model_.registry(), folder, [](const Unit& unit) { return !unit.expert(); });
  if (Manifest::read(folder).files != manifest_.files)
    throw InputError("{} was replaced while it was being opened", folder.string());
}

ServedModel::~ServedModel() = default;

void ServedModel::load_experts(int branch) {
  const auto [first, last] = pending_.equal_range(branch);
  for (auto entry = first; entry != last; ++entry) entry->second->load(manifest_.files);
  pending_.erase(first, last);
}

std::vector<Prediction> ServedModel::predict(std::span<const std::string> texts,
                                             DomainRouting routing,
                                             std::span<const std::string> domains) {
  routing.before_experts = [this](int branch) { load_experts(branch); };
  return modex::predict(model_, texts, routing, domains);
}

}  // namespace modex
