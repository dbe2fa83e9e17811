modex_library(core
  SOURCES error.cpp files.cpp hash.cpp json.cpp log.cpp memory.cpp phases.cpp safetensors.cpp
          tensors.cpp
  PUBLIC torch nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto)
