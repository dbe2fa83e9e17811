modex_library(text
  SOURCES encoding.cpp pair.cpp sentencepiece.cpp tags.cpp tokenizer.cpp unicode.cpp wordpiece.cpp
    support.cpp words.cpp
    tokenizers/normalizers.cpp tokenizers/pipeline.cpp tokenizers/pre_tokenizers.cpp
    tokenizers/pretrained.cpp tokenizers/subwords.cpp tokenizers/tokenizer_json.cpp
  PUBLIC modex_core
  PRIVATE OpenSSL::Crypto PkgConfig::sentencepiece PkgConfig::utf8proc)

# Apart from the rest, so that the inference library needs no iconv.
find_package(Iconv REQUIRED)
modex_library(lines
  SOURCES line_reader.cpp
  PUBLIC modex_text
  PRIVATE Iconv::Iconv)
