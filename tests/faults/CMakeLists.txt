add_library(file_faults MODULE file_faults.c)
target_link_libraries(file_faults PRIVATE modex_options)
target_compile_definitions(file_faults PRIVATE _GNU_SOURCE)
# Fortified headers define some of the functions that it replaces.
target_compile_options(file_faults PRIVATE -U_FORTIFY_SOURCE)

# Without the usual options: under a sanitizer, it could not be loaded into `true`.
add_library(fork_server MODULE fork_server.c)
target_compile_definitions(fork_server PRIVATE _GNU_SOURCE)
target_compile_options(fork_server PRIVATE -Wall -Wextra)
target_link_libraries(fork_server PRIVATE ${CMAKE_DL_LIBS})

# fault_test(NAME SCRIPT OPTIONS...)
function(fault_test name script)
  add_test(NAME faults.${name} COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script}
    --modex $<TARGET_FILE:modex> --mpirun ${MPIEXEC_EXECUTABLE} --shim $<TARGET_FILE:file_faults>
    --unbroken ${CMAKE_CURRENT_BINARY_DIR}/unbroken ${ARGN})
  set_tests_properties(faults.${name} PROPERTIES
    FIXTURES_REQUIRED unbroken_run LABELS single TIMEOUT 300)
endfunction()

fault_test(unbroken unbroken.py)
set_tests_properties(faults.unbroken PROPERTIES FIXTURES_SETUP unbroken_run FIXTURES_REQUIRED "")

# With an unbroken run of its own, on the fewest ranks that copy an expert.
add_test(NAME faults.kill_ranks COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/kill_ranks.py
  --modex $<TARGET_FILE:modex> --mpirun ${MPIEXEC_EXECUTABLE} --kills 5 --seed 1 --ranks 3 --copied)
set_tests_properties(faults.kill_ranks PROPERTIES LABELS single TIMEOUT 300)
fault_test(kill_ranks.no_background kill_ranks.py --kills 4 --seed 2 --no-background --jobs 2
  --fork-server $<TARGET_FILE:fork_server>)
foreach(name save_stages disk_errors damage signals processes non_finite store hosts partials)
  fault_test(${name} ${name}_test.py)
endforeach()
set_tests_properties(faults.hosts PROPERTIES SKIP_RETURN_CODE 77)
