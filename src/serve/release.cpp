#include "serve/release.h"

#include "checkpoint/manifest.h"
#include "config/architecture.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/json.h"
#include "core/limits.h"
#include "infer/nli/prediction.h"
#include "infer/nlu/served_model.h"
#include "run/runtime.h"
#include "serve/rasa.h"
#include "text/unicode.h"

namespace modex {
namespace {

/// As many as Rasa ranks.
constexpr int kRankedIntents = 10;

std::string checked_text(const nlohmann::json& text, const char* field) {
  if (!text.is_string()) throw InputError("'{}' is missing, or is not a string", field);
  const auto& bytes = text.get_ref<const std::string&>();
  if (bytes.size() > kLongestServedText && decode_utf8(bytes).size() > kLongestServedText)
    throw LimitError("'{}' is longer than the limit of {} characters", field, kLongestServedText);
  return bytes;
}

std::string text_field(const nlohmann::json& item, const char* field) {
  static const nlohmann::json kMissing;
  return checked_text(item.contains(field) ? item[field] : kMissing, field);
}

template <typename Kind>
std::vector<Kind> all_of_kind(std::span<const Question> questions) {
  std::vector<Kind> found;
  for (const Question& question : questions) found.push_back(std::get<Kind>(question));
  return found;
}

class NluRelease final : public Release {
 public:
  NluRelease(const fs::path& folder, at::Device device, const RoutingArguments& routing,
             const NluRelease* previous)
      : model_(folder, device, ServedModel::Experts::kAtOnce,
               previous != nullptr ? &previous->model_ : nullptr),
        routing_{routing.mixing, routing.fallback, kRankedIntents, routing.threshold},
        threshold_(routing.threshold.value_or(
            model_.spec().calibration.value_or(Calibration{}).threshold)) {
    if (model_.spec().is_classifier())
      throw InputError("{} is only a domain classifier", folder.string());
    check_mixing(model_.spec().architecture, routing.mixing);
  }

  Question read(const nlohmann::json& item) const override {
    return item.is_string() ? checked_text(item, "text") : text_field(item, "text");
  }

  std::vector<Answer> answer(std::span<const Question> questions) const override {
    std::vector<Answer> answers;
    for (const Prediction& one : model_.predict(all_of_kind<std::string>(questions), routing_))
      answers.push_back(
          {to_rasa_json(one, threshold_).dump(), one.parse.domain, one.out_of_domain});
    return answers;
  }

  std::string describe() const override {
    return format_text("{} domains in {}; loaded {} of its {} units", model_.spec().domains.size(),
                       int8 ? "int8" : "fp32", model_.units() - model_.shared_units(),
                       model_.units());
  }

 private:
  ServedModel model_;
  DomainRouting routing_;
  double threshold_;
};

class NliRelease final : public Release {
 public:
  NliRelease(const fs::path& folder, at::Device device, const RoutingArguments& routing)
      : alone_(make_local_communicator()), model_(NliModel::load(folder, {alone_.get(), device})) {
    if (routing.mixing != 0 || routing.fallback || routing.threshold)
      throw InputError("{} is a model of sentence pairs, which has no domains", folder.string());
  }

  Question read(const nlohmann::json& item) const override {
    Pair pair{text_field(item, "premise"), text_field(item, "hypothesis")};
    if (item.contains("signature") && !item["signature"].is_null())
      pair.signature = encode_utf8(trim(decode_utf8(text_field(item, "signature"))));
    check_answerable(*model_, pair);
    return pair;
  }

  std::vector<Answer> answer(std::span<const Question> questions) const override {
    std::vector<Answer> answers;
    for (const std::string& line : predict_nli(*model_, all_of_kind<Pair>(questions)))
      answers.push_back({line, Json::parse(line).at("label")});
    return answers;
  }

  std::string describe() const override { return "sentence pairs"; }

 private:
  std::unique_ptr<Communicator> alone_;
  std::unique_ptr<NliModel> model_;
};

std::string identity_of(const fs::path& folder) {
  constexpr size_t kDigits = 32;
  return sha256_of_file(Manifest::path_in(folder)).substr(0, kDigits);
}

}  // namespace

std::shared_ptr<const Release> Release::open(const fs::path& folder, DeviceKind device,
                                             const RoutingArguments& routing,
                                             const Release* previous) {
  // A link may be turned to the next release meanwhile.
  const fs::path real = fs::weakly_canonical(fs::absolute(folder));
  const Manifest manifest = Manifest::read(real);
  const std::string identity = identity_of(real);
  if (previous != nullptr && previous->task != manifest.task())
    throw InputError("{} is of the task {}, but the server's is {}", real.string(), manifest.task(),
                     previous->task);
  const at::Device place = local_device(device_for_model(device, real));
  std::shared_ptr<Release> release;
  if (manifest.task() == TaskKind::kNlu) {
    release = std::make_shared<NluRelease>(real, place, routing,
                                           dynamic_cast<const NluRelease*>(previous));
  } else {
    release = std::make_shared<NliRelease>(real, place, routing);
  }
  if (identity_of(real) != identity)
    throw InputError("{} was replaced while it was being opened", real.string());
  release->id = identity;
  release->name = real.filename().string();
  release->task = manifest.task();
  release->int8 = manifest.is_int8();
  return release;
}

}  // namespace modex
