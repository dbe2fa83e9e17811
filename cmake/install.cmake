# What `cmake --install` and `cpack` put in a prefix. docs/install.md describes it.
if(MODEX_SITE_MPI)
  # It reaches that MPI through the build folder, and without it would load the pinned one unasked.
  install(CODE [[message(FATAL_ERROR "A build with the site's MPI runs from its build folder only")]])
  return()
endif()

set(share share/modex)
set(staged ${PROJECT_BINARY_DIR}/to-install)
if(MODEX_CUDA)
  set(environment environment-cuda)
  set(flavour -cuda)
else()
  set(environment environment)
endif()

# The libraries come from where the build found them, or else from share/modex/env. A path that is
# changed on installing would leave the built program one with an empty entry, the caller's folder.
set_target_properties(modex PROPERTIES INSTALL_RPATH $ORIGIN/../${share}/env/lib
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS modex DESTINATION bin)
install(TARGETS modex_loopback DESTINATION lib/modex)

install(DIRECTORY configs docs examples slurm DESTINATION ${share} USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
install(FILES CHANGELOG.md README.md ${environment}.yml DESTINATION ${share})

configure_file(cmake/built.sh.in ${staged}/built.sh @ONLY)
install(PROGRAMS launch/run launch/setup DESTINATION ${share}/launch)
install(FILES launch/common.sh launch/installed.sh launch/local.sh launch/signals.sh
  launch/site_mpi.sh ${staged}/built.sh DESTINATION ${share}/launch)

include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)

set(CPACK_GENERATOR TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
string(TOLOWER modex-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}${flavour}
  CPACK_PACKAGE_FILE_NAME)
include(CPack)
