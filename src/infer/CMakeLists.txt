modex_library(infer
  SOURCES breakdown.cpp comparison.cpp description.cpp export.cpp grow.cpp pair_model.cpp
          pair_prediction.cpp predict.cpp prediction.cpp predictor.cpp saved_model.cpp scoring.cpp
          served_model.cpp sharded_model.cpp
  PUBLIC modex_models modex_checkpoint)
