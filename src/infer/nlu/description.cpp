#include "infer/nlu/description.h"

#include "checkpoint/manifest.h"
#include "checkpoint/run_files.h"
#include "core/files.h"
#include "infer/saved_tokenizer.h"

namespace modex {

NluDescription NluDescription::read(const fs::path& folder) {
  const Manifest manifest = Manifest::read(folder);
  if (manifest.task() != TaskKind::kNlu) {
    throw InputError("{} is a model of sentence pairs, but this needs one of intents and slots",
                     folder.string());
  }
  const TokenizerSpec tokenizer = read_saved_tokenizer(manifest, folder);
  return read_json(Manifest::path_in(folder), [&](const Json& json) {
    return NluDescription{nlu_spec_from_json(json.at("model")), tokenizer,
                          json.at("model").value("settings", Json::object())};
  });
}

NluDescription NluDescription::read_to_derive(const fs::path& folder) {
  NluDescription model = read(folder);
  const fs::path run = RunFiles(fs::canonical(folder).parent_path()).record();
  if (model.settings.empty() && fs::exists(run)) {
    read_json(run, [&](const Json& json) { json.at("settings").get_to(model.settings); });
    model.settings.erase("train.start_from");
  }
  return model;
}

Json NluDescription::write(const fs::path& folder) const {
  write_tokenizer(tokenizer, folder / kTokenizerFolder);
  Json json = nlu_spec_to_json(spec);
  json["settings"] = settings;
  return json;
}

}  // namespace modex
