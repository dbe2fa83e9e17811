modex_library(text
  SOURCES encoding.cpp hub_tokenizer.cpp pair.cpp sentencepiece.cpp tags.cpp tokenizer.cpp
          unicode.cpp wordpiece.cpp words.cpp
  PUBLIC modex_core
  PRIVATE OpenSSL::Crypto PkgConfig::sentencepiece PkgConfig::utf8proc)
