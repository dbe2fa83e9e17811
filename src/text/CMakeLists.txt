modex_library(text
  SOURCES encoding.cpp pair.cpp sentencepiece.cpp tags.cpp tokenizer.cpp unicode.cpp wordpiece.cpp
    support.cpp words.cpp affixes.cpp entity_rules.cpp
    tokenizers/normalizers.cpp tokenizers/pipeline.cpp tokenizers/pre_tokenizers.cpp
    tokenizers/pretrained.cpp tokenizers/subwords.cpp tokenizers/tokenizer_json.cpp
  PUBLIC modex_core
  PRIVATE OpenSSL::Crypto PkgConfig::sentencepiece PkgConfig::utf8proc)

modex_library(entities
  SOURCES entity_json.cpp entity_matcher.cpp slot_label.cpp
  PUBLIC modex_text
  PRIVATE PkgConfig::re2)
# RE2 asks for -pthread, with which the precompiled header was not made.
set_target_properties(entities_plain PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# Apart from the rest, so that the inference library needs no iconv.
find_package(Iconv REQUIRED)
modex_library(lines
  SOURCES line_reader.cpp
  PUBLIC modex_text
  PRIVATE Iconv::Iconv)
