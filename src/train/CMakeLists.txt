modex_library(train
  SOURCES batches.cpp benchmark.cpp blueprint.cpp ceiling.cpp corpus.cpp encoder_source.cpp
          evaluate.cpp forecast.cpp gradients.cpp loop.cpp nlu_task.cpp optimizer.cpp progress.cpp
          resume.cpp sharing.cpp staged.cpp stepper.cpp
  PUBLIC modex_infer modex_data modex_report)
