#include "data/nli/catalog.h"

#include "core/json.h"

namespace modex {

std::string catalog_text(const NliCatalog& catalog) {
  Json variants = Json::object();
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const VariantEntry& entry = catalog.variants[i];
    variants[kVariantNames[i]] = {{"rows", entry.rows.values},
                                  {"derived", entry.derived},
                                  {"fingerprint", entry.fingerprint},
                                  {"absence", entry.absence}};
  }
  const Json json = {{"variants", variants},
                     {"signatures", catalog.signatures},
                     {"constructions", catalog.constructions},
                     {"files", catalog.files},
                     {"source_signatures", catalog.source_signatures},
                     {"source_constructions", catalog.source_constructions},
                     {"skipped", catalog.skipped},
                     {"fingerprint", catalog.fingerprint}};
  // File names need not be UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

NliCatalog parse_catalog(std::string_view text) {
  const Json json = Json::parse(text);
  NliCatalog catalog;
  for (size_t i = 0; i < kVariantNames.size(); ++i) {
    const Json& variant = json.at("variants").at(kVariantNames[i]);
    VariantEntry& entry = catalog.variants[i];
    variant.at("rows").get_to(entry.rows.values);
    variant.at("derived").get_to(entry.derived);
    variant.at("fingerprint").get_to(entry.fingerprint);
    variant.at("absence").get_to(entry.absence);
  }
  json.at("signatures").get_to(catalog.signatures);
  json.at("constructions").get_to(catalog.constructions);
  json.at("files").get_to(catalog.files);
  json.at("source_signatures").get_to(catalog.source_signatures);
  json.at("source_constructions").get_to(catalog.source_constructions);
  json.at("skipped").get_to(catalog.skipped);
  json.at("fingerprint").get_to(catalog.fingerprint);
  return catalog;
}

}  // namespace modex
