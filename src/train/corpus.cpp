#include "train/corpus.h"

#include "data/import.h"

namespace modex {
namespace {

std::string find_store(const DataConfig& config, Channel& channel, std::span<const Domain> known) {
  return channel.from_root(
      "the data", [&] { return std::filesystem::absolute(store_for(config, known)).string(); });
}

}  // namespace

Corpus::Corpus(const DataConfig& config, Channel& channel, std::span<const Domain> known)
    : service(channel, config.readers, find_store(config, channel, known), config.view),
      summary(service.summary()) {
  if (summary.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config.path);
  survey.domains = service.share("the domains", [this](const Store& store) {
    survey = survey_training_split(store);
    return survey.domains;
  });
}

}  // namespace modex
