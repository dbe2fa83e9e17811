#include "infer/nlu/saved_model.h"

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "models/nlu/model.h"

namespace modex {

SavedModel::SavedModel(fs::path path)
    : folder(std::move(path)),
      description(NluDescription::read_to_derive(folder)),
      manifest(Manifest::read(folder)) {
  if (spec().is_classifier()) throw InputError("{} is only a domain classifier", folder.string());
  UnitRegistry registry;
  const NluModel network(spec(), registry);
  for (const Unit& unit : registry.units()) {
    const std::string file = weights_file(unit.name);
    if (!manifest.files.contains(file))
      throw InputError("{} does not list its {}", folder.string(), file);
    if (unit.branch) {
      own[network.branches()[*unit.branch].name].push_back(file);
    } else if (unit.name != Router::kUnit) {
      (is_of_classifier(unit) ? classifier : shared).push_back(file);
    }
  }
}

SavedModel::Files SavedModel::differences(const SavedModel& other, const Files& files) const {
  Files different = files;
  std::erase_if(different, [&](const std::string& file) {
    const auto theirs = other.manifest.files.find(file);
    return theirs != other.manifest.files.end() && theirs->second == manifest.files.at(file);
  });
  return different;
}

bool SavedModel::has_same_domain(const SavedModel& other, const std::string& domain) const {
  const std::optional<int> ours = spec().find_domain(domain);
  const std::optional<int> theirs = other.spec().find_domain(domain);
  if (!ours || !theirs || spec().heads_per_domain != other.spec().heads_per_domain) return false;
  const auto& [branch, files] = spec().heads_per_domain ? *own.find(domain) : *own.begin();
  return spec().domains[*ours] == other.spec().domains[*theirs] && files == other.own.at(branch) &&
         differences(other, files).empty();
}

}  // namespace modex
