#include "run/release/compose.h"

#include "checkpoint/model_files.h"
#include "checkpoint/new_folder.h"
#include "checkpoint/shards.h"
#include "core/hash.h"
#include "data/nlu/import.h"
#include "infer/nlu/samples.h"
#include "nn/safetensors.h"
#include "train/nlu/router_fit.h"

namespace modex {
namespace {

class Composer {
 public:
  Composer(const Composition& composition, fs::path staged)
      : composition_(&composition),
        current_(composition.with_current_router()),
        staged_(std::move(staged)),
        alone_(make_local_communicator()),
        model_(composition.description(), {alone_.get()}, no_units),
        router_(&*std::ranges::find(model_.registry().units(), Router::kUnit, &Unit::name)) {}

  std::string write(const std::string& data, const SourceOptions& options) {
    const SavedModel& base = composition_->base();
    manifest_ = {.step = base.manifest.step, .model = model_.description().write(staged_)};
    for (const auto& [file, checksum] : base.manifest.files) {
      if (file.starts_with("tokenizer/")) manifest_.files[file] = checksum;
    }
    copy(base, base.shared);
    copy(router_source(), base.classifier);
    for (const Domain& domain : domains()) {
      const SavedModel& source = composition_->source_of(domain.name);
      copy(source, source.own.at(domain.name));
    }
    keep_samples();
    const std::string remark = set_router(data, options);
    const std::string file = weights_file(Router::kUnit);
    manifest_.files[file] = write_safetensors(staged_ / file, weights_shard(*router_).weights);
    manifest_.write(staged_);
    return remark;
  }

 private:
  const std::vector<Domain>& domains() const { return model_.spec().domains; }
  const SavedModel& router_source() const {
    return current_ != nullptr ? *current_ : composition_->base();
  }

  void copy(const SavedModel& source, const SavedModel::Files& files) {
    for (const std::string& file : files) {
      manifest_.files[file] =
          copy_verified(source.manifest.files, source.folder, file, staged_ / file);
    }
  }

  // Any model that knows a domain by the same rows has the same sample of it.
  void keep_samples() {
    for (const auto& source : composition_->models()) {
      auto kept = read_samples(source->folder);
      for (const Domain& domain : domains()) {
        if (kept.contains(domain.name) && std::ranges::count(source->spec().domains, domain) > 0)
          samples_[domain.name] = std::move(kept[domain.name]);
      }
    }
    if (samples_.empty()) return;
    write_samples(staged_, samples_);
    manifest_.files[kSamplesFile] = sha256_of_file(staged_ / kSamplesFile);
  }

  /// The model that has the best row of the router for a domain, or null if none has any.
  const SavedModel* row_source(const std::string& domain) const {
    if (current_ != nullptr) return current_;
    const SavedModel& base = composition_->base();
    if (domain.empty()) return &base;
    const SavedModel& own = composition_->source_of(domain);
    // A row of another classifier means nothing to the base's.
    if (base.differences(own, base.classifier).empty()) return &own;
    return base.spec().find_domain(domain) ? &base : nullptr;
  }

  void gather_router_rows() const {
    const std::string file = weights_file(Router::kUnit);
    const std::vector<IntentLabel> classes = model_.spec().router_classes();
    for (const auto& source : composition_->models()) {
      std::map<IntentLabel, int64_t> places;
      for (const IntentLabel& label : source->spec().router_classes())
        places.emplace(label, std::ssize(places));
      verify_file(source->manifest.files, source->folder, file);
      SafetensorsReader reader(source->folder / file);
      for (const Parameter& parameter : router_->parameters) {
        std::vector<int64_t> shape = parameter.shape;
        shape[0] = std::ssize(places);
        const at::Tensor theirs = parameter.value.new_empty(shape);
        reader.read_into(parameter.name, theirs);
        for (int64_t row = 0; row < std::ssize(classes); ++row) {
          const auto place = places.find(classes[row]);
          if (place != places.end() && row_source(classes[row].domain) == source.get())
            parameter.value[row].copy_(theirs[place->second]);
        }
      }
    }
  }

  std::string set_router(const std::string& data, const SourceOptions& options) {
    gather_router_rows();
    if (current_ != nullptr) return "that of " + current_->folder.string();
    if (model_.spec().routes_by_statistics()) return "each domain's own statistics";

    load_units(model_.registry(), composition_->base().folder,
               [&](const Unit& unit) { return !unit.branch && &unit != router_; });
    std::unique_ptr<NluService> service;
    if (!data.empty())
      service = std::make_unique<NluService>(alone_->channel(), 1,
                                             nlu_store_for(data, domains(), options));
    const auto count = [](const NluStore& store) { return store.rows_per_domain(Split::kTrain); };
    std::map<std::string, int64_t> stored;
    if (service) stored = service->submit(count).get();
    std::vector<Utterance> others;
    for (const Domain& domain : domains()) {
      // The data may be older than a domain's newest intents.
      const bool adds_samples =
          model_.spec().router == RouterKind::kIntents && samples_.contains(domain.name);
      if (stored.contains(domain.name) && !adds_samples) continue;
      if (!samples_.contains(domain.name)) {
        throw InputError("the router needs texts of '{}', and {} has none in its {}; give --data",
                         domain.name, composition_->source_of(domain.name).folder.string(),
                         kSamplesFile);
      }
      std::ranges::copy(samples_.at(domain.name), std::back_inserter(others));
    }
    add_background(model_.spec(), samples_, others);
    refit_head(model_, service.get(), others, protection());
    return service ? "fitted again on " + data : "fitted again on the models' samples";
  }

  // The strongest that any of the models was made with.
  Protection protection() const {
    Protection protection;
    for (const auto& source : composition_->models()) {
      const auto& settings = source->description.settings;
      if (const auto found = settings.find("train.protection"); found != settings.end())
        protection.weight =
            std::max(protection.weight, std::strtod(found->second.c_str(), nullptr));
    }
    for (const Domain& domain : domains()) {
      if (std::ranges::count(composition_->base().spec().domains, domain) == 0)
        protection.changed.push_back(domain.name);
    }
    return protection;
  }

  const Composition* composition_;
  const SavedModel* current_;
  fs::path staged_;
  std::unique_ptr<Communicator> alone_;
  /// Only the router and what it reads are ever filled.
  ShardedNluModel model_;
  const Unit* router_;
  Manifest manifest_;
  Samples samples_;
};

}  // namespace

std::string write_composed(const Composition& composition, const std::string& data,
                           const fs::path& out, const SourceOptions& source) {
  std::string remark;
  write_new_folder(out, [&](const fs::path& staged) {
    remark = Composer(composition, staged).write(data, source);
  });
  return remark;
}

}  // namespace modex
