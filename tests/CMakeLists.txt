find_package(GTest REQUIRED)
include(GoogleTest)
set(MODEX_PYTHON python3 CACHE STRING "A Python with the packages of environment-dev.yml")

add_library(modex_test_support STATIC
  support/files.cpp support/http_server.cpp support/process.cpp support/small_model.cpp)
target_include_directories(modex_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(modex_test_support PUBLIC modex_cli GTest::gmock)
# The only file that holds paths, so that the others compile alike in any checkout.
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS
  "MODEX_SOURCE=\"${PROJECT_SOURCE_DIR}\";MODEX_BUILD=\"${PROJECT_BINARY_DIR}\";MODEX_MPIRUN=\"${MPIEXEC_EXECUTABLE}\"")

# Tests compile for longer than they run.
function(modex_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE modex_test_support)
  target_compile_options(${name} PRIVATE -O0)
endfunction()

# The independent references are computed afresh by every test run.
foreach(script small pretrained)
  add_test(NAME reference.${script} COMMAND ${MODEX_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/reference/${script}.py ${PROJECT_BINARY_DIR}/reference/${script})
  set_tests_properties(reference.${script} PROPERTIES FIXTURES_SETUP references SKIP_RETURN_CODE 77
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
endforeach()

modex_test_program(unit_tests
  cli/commands_test.cpp cli/config_test.cpp cli/errors_test.cpp
  core/files_test.cpp
  data/download_test.cpp data/source_test.cpp data/store_test.cpp
  infer/scoring_test.cpp
  models/encoder_test.cpp models/ops_test.cpp
  parallel/placement_test.cpp
  text/text_test.cpp text/tokenizer_test.cpp
  train/batches_test.cpp)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main HighFive::HighFive)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES
  PROPERTIES FIXTURES_REQUIRED references TIMEOUT 300)

modex_test_program(rank_tests support/rank_main.cpp
  checkpoint/model_files_test.cpp data/service_test.cpp infer/predict_test.cpp
  parallel/exchange_test.cpp train/loop_test.cpp train/parity_test.cpp train/reference_test.cpp
  train/stepper_test.cpp)
foreach(ranks 1 2 3 4)
  add_test(NAME ranks.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe --bind-to none
    -n ${ranks} $<TARGET_FILE:rank_tests>)
  set_tests_properties(ranks.${ranks} PROPERTIES FIXTURES_REQUIRED references TIMEOUT 300)
endforeach()

add_test(NAME launch.scripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch/scripts_test.sh)
