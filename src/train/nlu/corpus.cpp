#include "train/nlu/corpus.h"

#include "data/nlu/import.h"

namespace modex {
namespace {

std::string find_store(const DataConfig& config, Channel& channel, std::span<const Domain> known) {
  return channel.from_root(
      "the data", [&] { return std::filesystem::absolute(nlu_store_for(config, known)).string(); });
}

}  // namespace

NluCorpus::NluCorpus(const DataConfig& config, Channel& channel, std::span<const Domain> known)
    : service(channel, config.readers, find_store(config, channel, known), config.view),
      summary(service.summary()) {
  if (summary.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config.path);
  statistics.domains = service.share("the domains", [this](const NluStore& store) {
    statistics = training_statistics(store);
    return statistics.domains;
  });
}

}  // namespace modex
