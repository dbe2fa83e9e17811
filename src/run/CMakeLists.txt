modex_library(run COLD
  SOURCES reports.cpp run_folder.cpp serve_lines.cpp tasks.cpp nli/data.cpp nlu/data.cpp
    nlu/eval_report.cpp release/composition.cpp release/diff_report.cpp release/entity_update.cpp study/file.cpp
    study/folder.cpp study/plan.cpp study/queue.cpp study/rules.cpp study/study.cpp nlu/split_check.cpp
  TORCH_SOURCES commands.cpp doctor.cpp runtime.cpp stages.cpp version.cpp nli/bench.cpp
    nli/eval.cpp nli/predict.cpp nli/train.cpp nlu/assessment.cpp nlu/bench.cpp nlu/benchmark.cpp
    nlu/ceiling.cpp nlu/classifier.cpp nlu/eval.cpp nlu/forecast.cpp nlu/job.cpp forecast.cpp plan.cpp nli/forecast.cpp
    nlu/predict.cpp nlu/scored_rows.cpp release/compose.cpp release/diff.cpp release/update.cpp
    release/added_rows.cpp
  PUBLIC modex_train modex_backends modex_export modex_report
  PRIVATE yaml-cpp::yaml-cpp)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
  "MODEX_VERSION=\"${PROJECT_VERSION}\";MODEX_HDF5_VERSION=\"${HDF5_VERSION}\"")
