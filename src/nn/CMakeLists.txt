modex_library(nn
  TORCH_SOURCES attention.cpp buckets.cpp dropout.cpp geglu.cpp indexed.cpp linear.cpp loss.cpp norm.cpp
    packing.cpp ragged_linear.cpp rows.cpp safetensors.cpp stacked_linear.cpp units.cpp
  PUBLIC modex_parallel)
