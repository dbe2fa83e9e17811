modex_library(cli
  SOURCES bench.cpp config.cpp config_keys.cpp data.cpp doctor.cpp eval.cpp grow.cpp plan.cpp
          predict.cpp prepare.cpp run_folder.cpp runtime.cpp train.cpp
  PUBLIC modex_train modex_backends
  PRIVATE yaml-cpp::yaml-cpp)

add_executable(modex main.cpp)
target_link_libraries(modex PRIVATE modex_cli CLI11::CLI11)
target_compile_definitions(modex PRIVATE MODEX_VERSION="${PROJECT_VERSION}")
