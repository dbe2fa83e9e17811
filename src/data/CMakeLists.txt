modex_library(data
  SOURCES annotation.cpp deal.cpp download.cpp fetch.cpp hub.cpp import.cpp schedule.cpp service.cpp
          source.cpp split.cpp store.cpp store_writer.cpp survey.cpp
  PUBLIC modex_text modex_parallel Threads::Threads
  PRIVATE HighFive::HighFive CURL::libcurl LibArchive::LibArchive)
