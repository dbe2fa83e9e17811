#pragma once

#include "core/log.h"
#include "support/files.h"
#include "train/nlu/encoder_source.h"

namespace modex {

/// For tests against a real encoder from the hub. The parameter is "xlmr" or "minilm".
class PretrainedTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (environment("MODEX_TEST_HUB") != "1")
      GTEST_SKIP() << "set MODEX_TEST_HUB=1 to download the encoders";
  }

  static EncoderSource source() {
    return find_pretrained(GetParam() == "xlmr" ? "FacebookAI/xlm-roberta-base"
                                                : "sentence-transformers/all-MiniLM-L6-v2");
  }
  static fs::path reference() { return reference_folder() / "pretrained" / GetParam(); }
};

}  // namespace modex
