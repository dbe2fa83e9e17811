find_package(Iconv REQUIRED)

modex_library(data
  SOURCES annotation.cpp deal.cpp download.cpp fetch.cpp hub.cpp import.cpp json_row.cpp lines.cpp
          schedule.cpp service.cpp source.cpp split.cpp store.cpp store_writer.cpp survey.cpp
          unpack.cpp
          decoding.cpp domain_rules.cpp import_log.cpp inspection.cpp known_domains.cpp
          made_splits.cpp source_files.cpp source_import.cpp source_row.cpp spool.cpp
          text_reader.cpp yaml_loader.cpp
          formats/bio.cpp formats/conll.cpp formats/csv.cpp formats/detect.cpp formats/fields.cpp
          formats/json_lines.cpp formats/mapping.cpp formats/markup.cpp formats/rasa.cpp
          formats/seq.cpp formats/spans.cpp formats/table.cpp
          pairs/catalog.cpp pairs/clause.cpp pairs/english.cpp pairs/generator.cpp pairs/groups.cpp
          pairs/held_out.cpp pairs/import.cpp pairs/nested.cpp pairs/row.cpp pairs/source.cpp
          pairs/store.cpp pairs/store_writer.cpp pairs/synthetic.cpp pairs/variants.cpp
          pairs/vectors.cpp
  PUBLIC modex_text modex_parallel Threads::Threads
  PRIVATE Iconv::Iconv yaml-cpp::yaml-cpp HighFive::HighFive CURL::libcurl LibArchive::LibArchive)
