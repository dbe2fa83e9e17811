modex_library(report COLD
  SOURCES metrics_history.cpp metrics_log.cpp progress_table.cpp scores_format.cpp task_report.cpp
    tensorboard.cpp
    draw/axis.cpp draw/bars.cpp draw/html.cpp draw/matrix.cpp draw/numbers.cpp draw/plot.cpp
    draw/svg.cpp nli/breakdown.cpp nli/exports.cpp nli/paper.cpp nli/run_page.cpp
    nli/run_results.cpp nli/study_curves.cpp nli/study_page.cpp nli/table.cpp nli/table_view.cpp
    run/curves.cpp run/mistakes.cpp run/overview.cpp run/results.cpp study/accuracy.cpp
    study/cells.cpp study/comparisons.cpp study/cost.cpp study/csv.cpp study/csv_fields.cpp
    study/json.cpp study/overview.cpp study/paper.cpp study/results.cpp study/routing.cpp
    study/selection.cpp study/statistics.cpp study/views.cpp
  TORCH_SOURCES event_records.cpp
  PUBLIC modex_core
  TORCH_PRIVATE protobuf::libprotobuf absl::crc32c)
