#include "train/nlu_task.h"

#include "core/json.h"
#include "data/import.h"
#include "models/encoder/pretrained.h"
#include "train/encoder_source.h"
#include "train/evaluate.h"
#include "train/gradients.h"

namespace modex {
namespace {

std::string find_store(const DataConfig& config, Channel& channel) {
  return channel.from_root("the data",
                           [&] { return std::filesystem::absolute(store_for(config)).string(); });
}

}  // namespace

NluTask::NluTask(const RunConfig& config, const Site& site,
                 const std::filesystem::path& model_folder)
    : config_(config),
      model_folder_(model_folder),
      service_(site.world->channel(), config.data.readers,
               find_store(config.data, site.world->channel())),
      data_(service_.summary()),
      model_(make_model(site)),
      writer_(model_folder),
      batches_(config, model_->spec(), model_->tokenizer(), data_.rows[Split::kTrain]),
      stream_(service_, Channel::Topic::kTraining, config.train.epochs * batches_.steps_per_epoch(),
              [this, ranks = site.world->size()](const Store& store, int64_t step) {
                return wire::encode_each(share_out(batches_.make(store, step),
                                                   model_->network().branches().size(), ranks,
                                                   config_.train.accumulation_steps));
              }) {}

std::unique_ptr<ShardedModel> NluTask::make_model(const Site& site) {
  if (data_.rows[Split::kTrain] == 0)
    throw InputError("data.path {} has no training rows", config_.data.path);
  std::vector<Domain> domains = service_.share("the domains", [this](const Store& store) {
    survey_ = survey_training_split(store);
    return survey_.domains;
  });
  const EncoderSource encoder = find_encoder(config_.model, service_);
  auto model =
      std::make_unique<ShardedModel>(make_spec(config_.model, encoder.shape, std::move(domains)),
                                     encoder.tokenizer, site, all_units);
  const bool pretrained = !encoder.folder.empty();
  for (const Unit& unit : model->registry().units()) {
    if (!pretrained || unit.role == Unit::Role::kHead) unit.initialize(config_.seed);
  }
  if (pretrained) load_pretrained(model->registry(), encoder.folder);
  return model;
}

Contribution NluTask::accumulate(GradientReducer& reducer) {
  return accumulate_gradients(*model_, wire::decode<StepShare>(stream_.next()),
                              {config_.model.dropout, config_.train.slot_loss_weight}, reducer);
}

void NluTask::save_model() {
  writer_.save(registry(), service_.channel(), [this](const std::filesystem::path& folder) {
    write_json(folder / "samples.json", survey_.samples);
    return model_->describe(folder);
  });
}

std::optional<Scores> NluTask::test_saved_model() {
  if (data_.rows[Split::kTest] > 0) load_units(registry(), model_folder_);
  return evaluate_split(Split::kTest);
}

std::optional<Scores> NluTask::evaluate_split(Split split) {
  if (data_.rows[split] == 0) return std::nullopt;
  return evaluate(*model_, service_, split, data_.rows[split]);
}

}  // namespace modex
