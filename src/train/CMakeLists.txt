modex_library(train
  SOURCES batches.cpp encoder_source.cpp evaluate.cpp gradients.cpp loop.cpp nlu_task.cpp
          optimizer.cpp stepper.cpp
  PUBLIC modex_infer modex_data modex_report)
