# MPI::MPI_C from the folder that launch/site_mpi.sh writes. FindMPI would take the pinned
# environment's header and library, which have the same names and come first on every search path.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${MODEX_SITE_MPI}/library)
file(STRINGS ${MODEX_SITE_MPI}/library site_library)
cmake_path(GET site_library FILENAME site_library)
file(REAL_PATH ${MODEX_SITE_MPI}/lib site_folder)

add_library(MPI::MPI_C SHARED IMPORTED)
# As a system folder, it would be searched after the environment's.
set_target_properties(MPI::MPI_C PROPERTIES SYSTEM OFF
  IMPORTED_LOCATION ${site_folder}/${site_library}
  INTERFACE_INCLUDE_DIRECTORIES ${MODEX_SITE_MPI}/include)
# An RPATH, unlike a RUNPATH, would also hand the environment's PMIx and hwloc to the site's MPI.
add_link_options(-Wl,-rpath,${site_folder} LINKER:--enable-new-dtags LINKER:--allow-shlib-undefined)
set(MPIEXEC_EXECUTABLE ${MODEX_SITE_MPI}/mpirun)
