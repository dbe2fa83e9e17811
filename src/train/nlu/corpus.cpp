#include "train/nlu/corpus.h"

#include "data/nlu/import.h"
#include "data/service/readers.h"

namespace modex {
namespace {

NluService open_nlu_service(const DataConfig& config, Channel& channel,
                            std::span<const Domain> known) {
  const std::string store = channel.from_root(
      "the data", [&] { return std::filesystem::absolute(nlu_store_for(config, known)).string(); });
  return {channel, choose_readers(config.readers, channel, store), store, config.view};
}

}  // namespace

NluCorpus::NluCorpus(const DataConfig& config, Channel& channel, std::span<const Domain> known)
    : service(open_nlu_service(config, channel, known)), summary(service.summary()) {
  if (summary.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config.path);
  statistics.domains = service.share("the domains", [this](const NluStore& store) {
    statistics = training_statistics(store);
    return statistics.domains;
  });
}

}  // namespace modex
