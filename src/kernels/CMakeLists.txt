modex_library(kernels
  TORCH_SOURCES dropout_mask.cpp errors.cpp gemm.cpp readback.cpp tensors.cpp
    int8.cpp cpu/attention.cpp cpu/int8_gemm.cpp cpu/isa.cpp cpu/register_rate.cpp cpu/tiled_gemm.cpp
  PUBLIC modex_core ${CMAKE_DL_LIBS})
# Each is compiled for several instruction sets, and takes as long as a whole batch.
set_source_files_properties(cpu/attention.cpp cpu/int8_gemm.cpp cpu/tiled_gemm.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(MODEX_CUDA)
  # Apart, so that nvcc gets none of the C++ compiler's flags.
  add_library(modex_gpu_kernels STATIC cuda/gpu_cuda.cu)
  target_include_directories(modex_gpu_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(modex_gpu_kernels SYSTEM PRIVATE ${TORCH_INCLUDE_DIRS})
  target_link_libraries(modex_gpu_kernels PRIVATE c10_cuda c10 CUDA::cudart)
  set_target_properties(modex_gpu_kernels PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared
    CUDA_ARCHITECTURES "${MODEX_CUDA_ARCHITECTURES}")
  target_sources(kernels_torch PRIVATE cuda/blas_cuda.cpp)
  target_link_libraries(modex_kernels PUBLIC modex_gpu_kernels CUDA::cublas)
else()
  target_sources(kernels_torch PRIVATE cuda/gpu_none.cpp)
endif()
