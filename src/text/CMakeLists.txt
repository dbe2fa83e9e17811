modex_library(text
  SOURCES encoding.cpp pair.cpp sentencepiece.cpp tags.cpp tokenizer.cpp unicode.cpp wordpiece.cpp
    support.cpp words.cpp
  PUBLIC modex_core
  PRIVATE PkgConfig::sentencepiece PkgConfig::utf8proc)
