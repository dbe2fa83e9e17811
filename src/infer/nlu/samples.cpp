#include "infer/nlu/samples.h"

#include "checkpoint/manifest.h"
#include "core/files.h"
#include "text/unicode.h"

namespace modex {
namespace {

Utterance sample_from_json(const std::string& domain, const Json& json) {
  if (json.is_string()) return {json, domain};
  Utterance row{json.at("text"), domain, json.at("intent")};
  const auto length = std::ssize(decode_utf8(row.text));
  for (int32_t free = 0; const Json& slot : json.at("slots")) {
    const Range range{slot.at(1), slot.at(2)};
    if (range.begin < free || range.end <= range.begin || range.end > length)
      throw InputError("a slot of the sample {} is out of place", json.at("text").dump());
    row.slots.push_back({slot.at(0), range});
    free = range.end;
  }
  return row;
}

Json sample_to_json(const Utterance& row) {
  if (row.intent.empty()) return row.text;
  Json slots = Json::array();
  for (const auto& [name, range] : row.slots) slots.push_back({name, range.begin, range.end});
  return {{"text", row.text}, {"intent", row.intent}, {"slots", slots}};
}

}  // namespace

Samples read_samples(const fs::path& folder) {
  if (!fs::exists(folder / kSamplesFile)) return {};
  verify_file(Manifest::read(folder).files, folder, kSamplesFile);
  return read_json(folder / kSamplesFile, [](const Json& json) {
    Samples samples;
    for (const auto& [domain, rows] : json.items()) {
      for (const Json& row : rows) samples[domain].push_back(sample_from_json(domain, row));
    }
    return samples;
  });
}

void write_samples(const fs::path& folder, const Samples& samples) {
  Json json = Json::object();
  for (const auto& [domain, rows] : samples) {
    Json& list = json[domain] = Json::array();
    for (const Utterance& row : rows) list.push_back(sample_to_json(row));
  }
  write_file(folder / kSamplesFile, json.dump() + "\n");
}

}  // namespace modex
