#pragma once

#include <gmock/gmock.h>

#include "core/json.h"
#include "text/encoding.h"

namespace modex {

/// `file` has `count` of `texts`, with their `ids` and maybe their `offsets`.
inline void expect_tokens_of(const Tokenizer& tokenizer, const std::filesystem::path& file,
                             size_t count) {
  const Json reference = read_json(file);
  ASSERT_EQ(reference.at("texts").size(), count);
  std::vector<std::string> wrong;
  for (size_t i = 0; i < count; ++i) {
    const std::string text = reference["texts"][i];
    const Json ids = encode(tokenizer, text, 512).ids;
    if (ids != reference["ids"][i])
      wrong.push_back(Json::array({text, ids, reference["ids"][i]}).dump());
    if (!reference.contains("offsets")) continue;
    std::vector<std::array<int32_t, 2>> offsets = {{0, 0}};
    for (const auto& [id, range] : tokenizer.split(text))
      offsets.push_back({range.begin, range.end});
    offsets.push_back({0, 0});
    if (Json(offsets) != reference["offsets"][i])
      wrong.push_back(Json::array({text, offsets, reference["offsets"][i]}).dump());
  }
  EXPECT_THAT(wrong, testing::IsEmpty()) << wrong.size() << " in " << file;
}

}  // namespace modex
