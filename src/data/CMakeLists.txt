modex_library(data
  SOURCES csv.cpp import_log.cpp json_document.cpp json_row.cpp split.cpp text_reader.cpp
    download/download.cpp download/fetch.cpp download/hub.cpp download/unpack.cpp nli/catalog.cpp
    nli/clause.cpp nli/english.cpp nli/generator.cpp nli/groups.cpp nli/held_out.cpp nli/import.cpp
    nli/nested.cpp nli/row.cpp nli/source.cpp nli/synthetic.cpp nli/table.cpp nli/variants.cpp
    nli/vectors.cpp
    nlu/annotation.cpp nlu/domain_rules.cpp nlu/import.cpp nlu/inspection.cpp nlu/known_domains.cpp
    nlu/made_splits.cpp nlu/source.cpp nlu/source_files.cpp nlu/source_import.cpp nlu/source_row.cpp
    nlu/source_rules.cpp nlu/spool.cpp nlu/statistics.cpp nlu/formats/azure.cpp nlu/formats/bio.cpp
    nlu/formats/conll.cpp nlu/formats/detect.cpp nlu/formats/fields.cpp nlu/formats/json_file.cpp
    nlu/formats/json_rows.cpp nlu/formats/mapping.cpp nlu/formats/markup.cpp
    nlu/formats/rasa_json.cpp nlu/formats/rasa_markdown.cpp nlu/formats/rasa_section.cpp
    nlu/formats/rasa_yaml.cpp nlu/formats/seq.cpp nlu/formats/spans.cpp nlu/formats/table.cpp
    service/nli_store.cpp service/nli_store_writer.cpp service/nlu_store.cpp
    service/nlu_store_writer.cpp service/scatter.cpp service/schedule.cpp service/service.cpp
    service/store_watch.cpp
  PUBLIC modex_config modex_entities modex_parallel
  PRIVATE yaml-cpp::yaml-cpp HighFive::HighFive CURL::libcurl LibArchive::LibArchive)
target_compile_options(data_plain PRIVATE $<$<CONFIG:Release>:-O2>)  # As fast here as -O3.
