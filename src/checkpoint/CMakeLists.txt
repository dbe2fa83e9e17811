modex_library(checkpoint
  SOURCES manifest.cpp mend.cpp model_files.cpp new_folder.cpp record.cpp shards.cpp shelf.cpp
          writer.cpp
  PUBLIC modex_parallel Threads::Threads)
