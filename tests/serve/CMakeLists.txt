set(variables no_proxy=*
  PYTHONPATH=${PROJECT_SOURCE_DIR}/bench:${PROJECT_SOURCE_DIR}/examples:${PROJECT_SOURCE_DIR}/tests/cli)
set(models ${PROJECT_BINARY_DIR}/reference/served)

add_test(NAME serve.models COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/served.py
  $<TARGET_FILE:modex> ${models})
set_tests_properties(serve.models PROPERTIES FIXTURES_SETUP served_models LABELS single ENVIRONMENT "${variables}")

foreach(name api pressure)
  add_test(NAME serve.${name} COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py
    $<TARGET_FILE:modex> ${models})
endforeach()
# These run in the environment that launch/test names in MODEX_CLIENTS.
foreach(name clients page onnx)
  add_test(NAME serve.${name} COMMAND sh -c [[test -n "$MODEX_CLIENTS" || exit 77; exec "$MODEX_CLIENTS/bin/python" "$@"]]
    sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py $<TARGET_FILE:modex> ${models})
endforeach()
set_tests_properties(serve.api serve.pressure serve.clients serve.page serve.onnx PROPERTIES
  FIXTURES_REQUIRED "served_models;references" LABELS single ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77 TIMEOUT 600)
