#pragma once

#include "core/log.h"
#include "support/files.h"
#include "train/encoder_source.h"

namespace modex {

/// The real encoders, by the names of tests/reference/pretrained.py.
inline auto hub_encoders() {
  return testing::Values("xlmr", "minilm", "distilbert", "roberta", "mpnet", "modernbert",
                         "multilingual");
}

/// For tests against one of them.
class PretrainedTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (environment("MODEX_TEST_HUB") != "1")
      GTEST_SKIP() << "set MODEX_TEST_HUB=1 to download the encoders";
    if (GetParam() != "xlmr" && GetParam() != "minilm" && environment("MODEX_TEST_FAMILIES") != "1")
      GTEST_SKIP() << "set MODEX_TEST_FAMILIES=1 to download one of each family";
  }

  static EncoderSource source() { return find_pretrained(read_file(reference() / "name")); }
  static fs::path reference() { return reference_folder() / "pretrained" / GetParam(); }
};

}  // namespace modex
