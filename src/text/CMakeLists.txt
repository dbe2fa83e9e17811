modex_library(text
  SOURCES encoding.cpp pair.cpp sentencepiece.cpp tags.cpp tokenizer.cpp unicode.cpp wordpiece.cpp
    support.cpp words.cpp
  PUBLIC modex_core
  PRIVATE PkgConfig::sentencepiece PkgConfig::utf8proc)

# Apart from the rest, so that the inference library needs no iconv.
find_package(Iconv REQUIRED)
modex_library(lines
  SOURCES line_reader.cpp
  PUBLIC modex_text
  PRIVATE Iconv::Iconv)
