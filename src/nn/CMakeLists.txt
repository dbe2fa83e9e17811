modex_library(nn
  TORCH_SOURCES attention_cpu.cpp attention_portable.cpp dropout.cpp gelu.cpp indexed.cpp linear.cpp
    loss.cpp norm.cpp packing.cpp rows.cpp safetensors.cpp stacked_linear.cpp units.cpp
    buckets.cpp
  PUBLIC modex_parallel)
