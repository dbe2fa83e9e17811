#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "infer/nlu/saved_model.h"

namespace modex {

/// Which model each domain of a composed one comes from.
class Composition {
 public:
  /// `takes` has a model folder for each domain. Throws an InputError unless the parts fit.
  Composition(const std::filesystem::path& base, const std::map<std::string, std::string>& takes,
              const std::vector<std::string>& drops);

  const SavedModel& base() const { return *models_.front(); }
  /// The base first.
  const std::vector<std::unique_ptr<SavedModel>>& models() const { return models_; }
  const SavedModel& source_of(const std::string& domain) const { return *sources_.at(domain); }
  const NluDescription& description() const { return description_; }
  /// A model whose router was fitted on all these domains' rows as they are now, or null.
  const SavedModel* with_current_router() const;

 private:
  const SavedModel& open(const std::filesystem::path& folder);
  void describe();

  std::vector<std::unique_ptr<SavedModel>> models_;
  std::map<std::string, const SavedModel*> sources_;
  NluDescription description_;
};

}  // namespace modex
