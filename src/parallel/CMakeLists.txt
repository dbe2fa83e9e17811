modex_library(parallel
  SOURCES channel.cpp consensus.cpp copies.cpp cores.cpp devices.cpp launcher.cpp layout.cpp
    placement.cpp sharding.cpp
  TORCH_SOURCES all_to_all_buffers.cpp exchange.cpp local.cpp meter.cpp move.cpp shard_collective.cpp
  PUBLIC modex_kernels)

modex_library(backends
  TORCH_SOURCES mpi/channel.cpp mpi/communicator.cpp mpi/session.cpp mpi/sum.cpp mpi/waiter.cpp
    mpi/watchdog.cpp
  PUBLIC modex_parallel
  TORCH_PRIVATE MPI::MPI_C)
target_compile_definitions(backends_torch PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# In a folder of its own, which launch/run puts on mpirun's LD_LIBRARY_PATH.
add_library(modex_loopback MODULE mpi/loopback.c)
set_target_properties(modex_loopback PROPERTIES UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/loopback)

if(MODEX_CUDA)
  set(gpu_sources nccl/communicator.cpp nccl/gpu_cuda.cpp nccl/groups.cpp)
  target_link_libraries(backends_torch PRIVATE NCCL::nccl)
  target_link_libraries(modex_backends PRIVATE NCCL::nccl)
else()
  set(gpu_sources nccl/gpu_none.cpp)
endif()
target_sources(backends_torch PRIVATE ${gpu_sources})
# The tests' double of NCCL takes the place of these one by one.
set_source_files_properties(${gpu_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
