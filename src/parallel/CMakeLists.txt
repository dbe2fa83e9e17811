modex_library(parallel
  SOURCES channel.cpp cores.cpp devices.cpp exchange.cpp launcher.cpp layout.cpp local.cpp meter.cpp move.cpp placement.cpp
          reduction.cpp units.cpp
  PUBLIC modex_core)

modex_library(backends
  SOURCES backends/mpi_channel.cpp backends/mpi_communicator.cpp backends/mpi_session.cpp
          backends/mpi_sum.cpp backends/mpi_waiter.cpp backends/parcels.cpp backends/watchdog.cpp
  PUBLIC modex_parallel Threads::Threads
  PRIVATE MPI::MPI_C)
target_compile_definitions(modex_backends PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

if(MODEX_CUDA)
  target_sources(modex_backends PRIVATE
    backends/gpu_cuda.cpp backends/nccl_communicator.cpp backends/nccl_lane.cpp)
  target_link_libraries(modex_backends PRIVATE NCCL::nccl)
else()
  target_sources(modex_backends PRIVATE backends/gpu_none.cpp)
endif()
