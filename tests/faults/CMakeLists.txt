add_library(file_faults MODULE file_faults.c)
target_link_libraries(file_faults PRIVATE modex_options)
target_compile_definitions(file_faults PRIVATE _GNU_SOURCE)
# Fortified headers define some of the functions that it replaces.
target_compile_options(file_faults PRIVATE -U_FORTIFY_SOURCE)

# fault_test(NAME SCRIPT OPTIONS...)
function(fault_test name script)
  add_test(NAME faults.${name} COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script}
    --modex $<TARGET_FILE:modex> --mpirun ${MPIEXEC_EXECUTABLE} --shim $<TARGET_FILE:file_faults>
    --unbroken ${CMAKE_CURRENT_BINARY_DIR}/unbroken ${ARGN})
  set_tests_properties(faults.${name} PROPERTIES
    FIXTURES_REQUIRED unbroken_run PROCESSORS 2 TIMEOUT 300)
endfunction()

fault_test(unbroken unbroken.py)
set_tests_properties(faults.unbroken PROPERTIES FIXTURES_SETUP unbroken_run FIXTURES_REQUIRED "")

fault_test(kill_ranks kill_ranks.py --kills 4 --seed 1)
fault_test(kill_ranks.no_background kill_ranks.py --kills 2 --seed 2 --no-background)
foreach(name save_stages disk_errors damage signals processes non_finite store hosts partials)
  fault_test(${name} ${name}_test.py)
endforeach()
set_tests_properties(faults.hosts PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(faults.partials PROPERTIES LABELS single PROCESSORS 1)
