modex_library(core
  SOURCES error.cpp file_lock.cpp files.cpp format.cpp hash.cpp json.cpp log.cpp memory.cpp
    partials.cpp permissions.cpp phases.cpp scores.cpp signals.cpp
  PRIVATE OpenSSL::Crypto)
