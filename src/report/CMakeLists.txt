modex_library(report
  SOURCES metrics_log.cpp progress_table.cpp scores_format.cpp
  PUBLIC modex_core)
