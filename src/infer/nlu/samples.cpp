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

// Every save writes all samples, and building their tree first would take several times as long.
void append_sample(std::string& text, const Utterance& row) {
  if (row.intent.empty()) {
    text += Json(row.text).dump();
    return;
  }
  text += R"({"text":)" + Json(row.text).dump();
  text += R"(,"intent":)" + Json(row.intent).dump();
  text += R"(,"slots":[)";
  for (const auto& [name, range] : row.slots) {
    if (text.back() != '[') text += ',';
    text += format_text("[{},{},{}]", Json(name).dump(), range.begin, range.end);
  }
  text += "]}";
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
  std::string text = "{";
  for (const auto& [domain, rows] : samples) {
    if (text.back() != '{') text += ',';
    text += Json(domain).dump() + ":[";
    for (const Utterance& row : rows) {
      if (text.back() != '[') text += ',';
      append_sample(text, row);
    }
    text += ']';
  }
  write_file(folder / kSamplesFile, text + "}\n");
}

}  // namespace modex
