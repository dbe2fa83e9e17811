foreach(name launch slurm)
  add_test(NAME cluster.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_loopback.sh
    ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(cluster.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 PROCESSORS 2
    ENVIRONMENT "MODEX_TEST_PROGRAM=$<TARGET_FILE:modex>;MODEX_TEST_MPIRUN=${MPIEXEC_EXECUTABLE}")
endforeach()
