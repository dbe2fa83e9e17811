modex_library(core
  SOURCES error.cpp io/file_lock.cpp files.cpp format.cpp hash.cpp json.cpp log.cpp memory.cpp
    io/partials.cpp io/permissions.cpp phases.cpp scores.cpp signals.cpp io/held_file.cpp
    quick_exit.cpp
  PRIVATE OpenSSL::Crypto)
