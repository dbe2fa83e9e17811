modex_library(parallel
  SOURCES channel.cpp cores.cpp exchange.cpp layout.cpp local.cpp placement.cpp reduction.cpp units.cpp
  PUBLIC modex_core)

modex_library(mpi
  SOURCES backends/mpi_channel.cpp backends/mpi_communicator.cpp backends/mpi_session.cpp
          backends/mpi_waiter.cpp
  PUBLIC modex_parallel
  PRIVATE MPI::MPI_C)
target_compile_definitions(modex_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
