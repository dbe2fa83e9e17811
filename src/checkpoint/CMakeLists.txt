modex_library(checkpoint
  SOURCES manifest.cpp model_files.cpp
  PUBLIC modex_parallel)
