if(MODEX_SITE_MPI)
  return()  # Such a build cannot be installed.
endif()

set(tools MODEX_TEST_BUILD=${PROJECT_BINARY_DIR} MODEX_TEST_CMAKE=${CMAKE_COMMAND}
  MODEX_TEST_COMPILER=${CMAKE_CXX_COMPILER} MODEX_TEST_GENERATOR=${CMAKE_GENERATOR}
  MODEX_TEST_MAKE=${CMAKE_MAKE_PROGRAM})
foreach(name install archive clone)
  add_test(NAME package.${name} COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${tools}")
endforeach()
# Enough for a build that finds nothing in ccache.
set_tests_properties(package.clone PROPERTIES TIMEOUT 3600)
set_tests_properties(package.install package.archive package.clone PROPERTIES LABELS single)
