modex_library(core
  SOURCES error.cpp file_lock.cpp files.cpp hash.cpp json.cpp log.cpp memory.cpp phases.cpp
          safetensors.cpp signals.cpp tensors.cpp
  PUBLIC torch nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto)
