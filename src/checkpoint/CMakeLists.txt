modex_library(checkpoint COLD
  SOURCES identity.cpp manifest.cpp new_folder.cpp record.cpp
  TORCH_SOURCES manager.cpp model_files.cpp repair.cpp shards.cpp writer.cpp
  PUBLIC modex_models)
