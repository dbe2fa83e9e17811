#include "train/setup.h"

#include "data/import.h"

namespace modex {
namespace {

std::string find_store(const DataConfig& config, Channel& channel) {
  return channel.from_root("the data",
                           [&] { return std::filesystem::absolute(store_for(config)).string(); });
}

}  // namespace

Setup::Setup(const RunConfig& config, Channel& channel, Weights weights)
    : service(channel, config.data.readers, find_store(config.data, channel)),
      data(service.summary()) {
  if (data.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config.data.path);
  std::vector<Domain> domains = service.share("the domains", [this](const Store& store) {
    survey = survey_training_split(store);
    return survey.domains;
  });
  encoder = find_encoder(config.model, service, weights);
  spec = make_spec(config.model, encoder.shape, std::move(domains));
}

}  // namespace modex
