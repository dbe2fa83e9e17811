# Apart from its readers, so that the inference library needs no YAML.
modex_library(schema COLD
  SOURCES architecture.cpp routing.cpp
  PUBLIC modex_core)

modex_library(config COLD
  SOURCES keys.cpp load.cpp schedule.cpp yaml.cpp
  PUBLIC modex_schema modex_lines
  PRIVATE yaml-cpp::yaml-cpp)
