#include "infer/nlu/served_model.h"

#include <c10/core/DeviceGuard.h>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/io/held_file.h"

namespace modex {

/// A branch's experts, until they have been read. Their files are held, so that a release which
/// replaces the folder cannot pull them from under a running program.
class ServedModel::PendingExperts {
 public:
  void add(const Unit& unit, const fs::path& folder, bool hold) {
    Expert& expert = experts_.emplace_back(&unit, folder / weights_file(unit.name));
    open_input(expert.file);
    if (hold) expert.held.emplace(expert.file);
  }

  /// Threads that need the same branch wait for the first.
  void load(UnitRegistry& registry, const Checksums& checksums) {
    if (loaded_) return;
    const std::scoped_lock lock(loading_);
    for (; !experts_.empty(); experts_.pop_front()) {
      const Expert& expert = experts_.front();
      const auto read = [&](const fs::path& source) {
        const auto listed = checksums.find(weights_file(expert.unit->name));
        if (listed == checksums.end() || listed->second != sha256_of_file(source)) {
          throw InputError("{} is damaged, or has changed since the model was opened",
                           expert.file.string());
        }
        registry.allocate_unit(expert.unit->index);
        read_unit(*expert.unit, source);
      };
      if (!expert.held || !expert.held->lend(read)) read(expert.file);
    }
    loaded_ = true;
  }

 private:
  struct Expert {
    const Unit* unit;
    fs::path file;
    std::optional<HeldFile> held;
  };

  std::deque<Expert> experts_;
  std::mutex loading_;
  std::atomic<bool> loaded_ = false;
};

ServedModel::ServedModel(const fs::path& folder, at::Device device, Experts experts,
                         const ServedModel* previous)
    : manifest_(Manifest::read(folder)),
      alone_(make_local_communicator()),
      model_(std::make_unique<ShardedNluModel>(
          NluDescription::read(folder),
          DeviceContext{.world = alone_.get(), .device = device, .allocates_units_apart = true},
          no_units)) {
  constexpr size_t kMostHeld = 16384;  // A quarter of the mappings that Linux allows a process.
  const auto at_once = [&](const Unit& unit) {
    return experts == Experts::kAtOnce || !unit.expert();
  };
  pending_.resize(model_->network().branches().size());
  for (auto& of_branch : pending_) of_branch = std::make_unique<PendingExperts>();
  for (size_t held = 0; const Unit& unit : model_->registry().units()) {
    if (!at_once(unit))
      pending_[unit.branch.value_or(0)]->add(unit, fs::absolute(folder), held++ < kMostHeld);
  }
  load(folder, at_once, previous);
  if (const Manifest now = Manifest::read(folder);
      now.files != manifest_.files || now.model != manifest_.model) {
    throw InputError("{} was replaced while it was being opened", folder.string());
  }
}

ServedModel::~ServedModel() = default;

void ServedModel::load(const fs::path& folder, const UnitSet& units, const ServedModel* previous) {
  std::map<std::string, const Unit*> by_checksum;
  if (previous != nullptr) {
    for (const Unit& unit : previous->model_->registry().units())
      by_checksum.emplace(previous->manifest_.files.at(weights_file(unit.name)), &unit);
  }
  UnitRegistry& registry = model_->registry();
  for (const Unit& unit : registry.units()) {
    if (!units(unit)) continue;
    const std::string file = weights_file(unit.name);
    verify_file(manifest_.files, folder, file);
    const auto same = by_checksum.find(manifest_.files.at(file));
    if (same != by_checksum.end() && registry.share_unit(unit.index, *same->second)) {
      ++shared_units_;
      continue;
    }
    registry.allocate_unit(unit.index);
    read_unit(unit, folder / file);
  }
}

std::vector<Prediction> ServedModel::predict(std::span<const std::string> texts,
                                             DomainRouting routing,
                                             std::span<const std::string> domains) const {
  const c10::DeviceGuard on_device(model_->device());
  routing.before_experts = [this](int branch) {
    pending_[branch]->load(model_->registry(), manifest_.files);
  };
  return modex::predict(*model_, texts, routing, domains);
}

}  // namespace modex
