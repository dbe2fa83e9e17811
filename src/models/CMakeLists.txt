modex_library(models
  SOURCES ops/attention_cpu.cpp ops/attention_padded.cpp ops/dropout.cpp
          ops/linear.cpp ops/loss.cpp ops/norm.cpp ops/packing.cpp ops/rows.cpp
          encoder/embeddings.cpp encoder/layer.cpp encoder/pretrained.cpp encoder/shape.cpp
          nlu/model.cpp nlu/routes.cpp nlu/spec.cpp
  PUBLIC modex_parallel modex_text
  PRIVATE OpenMP::OpenMP_CXX)
