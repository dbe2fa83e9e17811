modex_library(cli
  SOURCES bench.cpp classifier.cpp compose.cpp config.cpp config_keys.cpp data.cpp diff.cpp
          diff_report.cpp doctor.cpp eval.cpp eval_report.cpp export.cpp grow.cpp job.cpp
          nli_bench.cpp nli_eval.cpp nli_train.cpp plan.cpp predict.cpp prepare.cpp run_folder.cpp
          runtime.cpp scored_rows.cpp stages.cpp study.cpp study_file.cpp study_folder.cpp
          study_plan.cpp study_queue.cpp study_rules.cpp train.cpp update.cpp version.cpp
  PUBLIC modex_train modex_backends
  PRIVATE yaml-cpp::yaml-cpp)

add_executable(modex command_line.cpp main.cpp)
target_link_libraries(modex PRIVATE modex_cli CLI11::CLI11)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
  "MODEX_VERSION=\"${PROJECT_VERSION}\";MODEX_HDF5_VERSION=\"${HDF5_VERSION}\"")
