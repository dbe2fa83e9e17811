# cluster_test(NAME COMMAND...): they mostly wait, so they share the cores.
function(cluster_test name)
  add_test(NAME cluster.${name} COMMAND ${ARGN})
  set_tests_properties(cluster.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS single COST 50
    ENVIRONMENT "MODEX_TEST_PROGRAM=$<TARGET_FILE:modex>;MODEX_TEST_MPIRUN=${MPIEXEC_EXECUTABLE}")
endfunction()

foreach(name launch slurm)
  cluster_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/on_loopback.sh
    ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endforeach()
foreach(name Parity CutLink Restarts)
  cluster_test(hosts.${name} ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/hosts_test.py ${name})
endforeach()
