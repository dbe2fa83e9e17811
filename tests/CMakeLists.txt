find_package(GTest REQUIRED)
include(GoogleTest)
include(scheduling.cmake)
set(MODEX_PYTHON python3 CACHE STRING "A Python with the packages of environment-dev.yml")

add_library(modex_test_options INTERFACE)
target_include_directories(modex_test_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(modex_test_options INTERFACE modex_with_torch GTest::gmock)
target_compile_options(modex_test_options INTERFACE -O0)  # Tests compile for longer than they run.

add_library(modex_test_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(modex_test_headers PRIVATE modex_test_options)
target_precompile_headers(modex_test_headers PRIVATE
  ${modex_common_headers} <ATen/core/Tensor.h> <gmock/gmock.h>)

function(modex_test_code target)
  target_link_libraries(${target} PUBLIC modex_test_options)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM modex_test_headers)
  endif()
endfunction()

add_library(modex_test_support STATIC
  support/files.cpp support/http_server.cpp support/process.cpp support/small_model.cpp)
modex_test_code(modex_test_support)
target_link_libraries(modex_test_support PUBLIC modex_run)
# Routing networks train for thousands of steps through it.
modex_objects(routing_trainer with_torch support/routing_trainer.cpp)
target_include_directories(routing_trainer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(modex_test_support PRIVATE $<TARGET_OBJECTS:routing_trainer>)
# The only file that holds paths, so that the others compile alike in any checkout.
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS
  "MODEX_SOURCE=\"${PROJECT_SOURCE_DIR}\";MODEX_BUILD=\"${PROJECT_BINARY_DIR}\";MODEX_MPIRUN=\"${MPIEXEC_EXECUTABLE}\"")

function(modex_test_program name)
  add_executable(${name} ${ARGN})
  modex_test_code(${name})
  target_link_libraries(${name} PRIVATE modex_test_support)
endfunction()

# The independent references are computed afresh by every test run.
foreach(script small pretrained)
  add_test(NAME reference.${script} COMMAND ${MODEX_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/reference/${script}.py ${PROJECT_BINARY_DIR}/reference/${script})
  set_tests_properties(reference.${script} PROPERTIES FIXTURES_SETUP references SKIP_RETURN_CODE 77
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench LABELS single)
endforeach()

modex_test_program(unit_tests
  config/load_test.cpp core/files_test.cpp data/unpack_test.cpp
  infer/entities_test.cpp infer/scoring_test.cpp kernels/gemm_test.cpp kernels/int8_test.cpp
  models/all_paths_test.cpp models/allotment_test.cpp models/encoder_test.cpp
  models/learners_test.cpp nn/ops_test.cpp
  parallel/devices_test.cpp parallel/launcher_test.cpp parallel/placement_test.cpp
  parallel/watchdog_test.cpp
  report/nli_pages_test.cpp report/run_page_test.cpp report/study_page_test.cpp
  report/tensorboard_test.cpp
  text/text_test.cpp text/tokenizer_test.cpp text/tokenizer_json_test.cpp
  train/batches_test.cpp train/calibrate_test.cpp
  train/cost_test.cpp train/planted_test.cpp train/partition_test.cpp train/word_dropout_test.cpp
  text/line_reader_test.cpp train/progress_test.cpp train/softmax_regression_test.cpp)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main HighFive::HighFive LibArchive::LibArchive)
discover_tests(unit_tests ${single_filter} PROPERTIES LABELS single ENVIRONMENT OMP_NUM_THREADS=1)
discover_tests(unit_tests -${single_filter} PROPERTIES RUN_SERIAL ON)

# One set of test bodies, for every device, precision and communicator.
add_library(rank_test_bodies OBJECT
  support/rank_main.cpp support/ranks.cpp
  checkpoint/model_files_test.cpp checkpoint/writer_test.cpp data/service_test.cpp
  infer/predict_test.cpp infer/routing_test.cpp
  kernels/kernels_test.cpp parallel/exchange_test.cpp
  train/copies_test.cpp
  train/device_test.cpp train/loop_test.cpp train/parity_test.cpp train/reference_test.cpp
  train/routing_ranks_test.cpp train/stepper_test.cpp)
modex_test_code(rank_test_bodies)
target_link_libraries(rank_test_bodies PRIVATE CLI11::CLI11)

modex_test_program(rank_tests support/real_world.cpp)
modex_test_program(nccl_double_tests nccl_double/nccl_test.cpp)
# These run for longer than they compile: every byte that the ranks exchange passes through them.
modex_objects(simulated_device cold_with_torch support/simulated_device.cpp)
modex_objects(nccl_double cold_with_torch nccl_double/library.cpp nccl_double/stream.cpp)
foreach(part simulated_device nccl_double)
  target_include_directories(${part} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
target_link_libraries(rank_tests PRIVATE rank_test_bodies simulated_device)
target_link_libraries(nccl_double_tests PRIVATE rank_test_bodies simulated_device nccl_double)
if(MODEX_CUDA)
  # The double's definitions take the place of the library's.
  target_link_libraries(nccl_double PUBLIC NCCL::nccl)
  set_source_files_properties(train/device_test.cpp PROPERTIES COMPILE_DEFINITIONS MODEX_CUDA)
else()
  set(nccl ${PROJECT_SOURCE_DIR}/src/parallel/nccl)
  target_sources(nccl_double PRIVATE ${nccl}/communicator.cpp ${nccl}/groups.cpp)
  target_include_directories(nccl_double PUBLIC nccl_double/include)
endif()

# rank_test(NAME RANKS PROGRAM FLAGS...)
function(rank_test name ranks program)
  add_test(NAME ${name}.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe --bind-to none
    -n ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name}.${ranks} PROPERTIES FIXTURES_REQUIRED references TIMEOUT 300)
endfunction()

modex_test_program(library_tests run/library_test.cpp)
rank_test(library 2 library_tests)

foreach(ranks 1 2 3)
  rank_test(ranks ${ranks} rank_tests)
endforeach()

foreach(ranks 1 2)
  rank_test(ranks.wide ${ranks} rank_tests --wide --gtest_filter=Parity.*:*PyTorch.*)
endforeach()
set_tests_properties(ranks.1 ranks.wide.1 PROPERTIES LABELS single)
rank_test(ranks 4 rank_tests --gtest_filter=Parity.*:*PyTorch.*)
rank_test(ranks.bf16 2 rank_tests --precision=bf16)
set_tests_properties(ranks.bf16.2 PROPERTIES ENVIRONMENT MODEX_MAX_CPU_ISA=avx512_bf16)
rank_test(ranks.simulated.bf16.mpi 2 rank_tests --device=simulated --precision=bf16)
rank_test(ranks.simulated.bf16.nccl 3 nccl_double_tests --device=simulated --precision=bf16)
rank_test(ranks.simulated.fp32.nccl 4 nccl_double_tests --device=simulated)
rank_test(copies.mpi 7 rank_tests --gtest_filter=Copies.*:ExchangeProperties.*)
rank_test(copies.nccl 7 nccl_double_tests --gtest_filter=Copies.*)
rank_test(copies.mpi 24 rank_tests --gtest_filter=Copies.Gradients*)
rank_test(copies.nccl 24 nccl_double_tests --gtest_filter=Copies.Gradients*)

if(MODEX_CUDA)
  # They are skipped on a machine without a card, and for no other failure.
  foreach(precision fp32 bf16)
    rank_test(gpu.${precision} 1 rank_tests --device=cuda --precision=${precision} --communicator=nccl)
    rank_test(gpu.${precision} 2 rank_tests --device=cuda --precision=${precision} --communicator=nccl)
    set_tests_properties(gpu.${precision}.1 gpu.${precision}.2 PROPERTIES
      SKIP_REGULAR_EXPRESSION "there is no GPU to use")
  endforeach()
  # The command tests for which it matters that the build has CUDA, without compiling all the others.
  modex_test_program(cuda_tests cli/commands_test.cpp cli/errors_test.cpp cli/speed_commands_test.cpp)
  target_link_libraries(cuda_tests PRIVATE GTest::gtest_main HighFive::HighFive)
  discover_tests(cuda_tests Errors.Cuda*:Commands.HybridTrains*:Measuring.DoctorPasses*
    TEST_PREFIX cuda. PROPERTIES RUN_SERIAL ON)
endif()

add_test(NAME bench.peers COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/bench/peers_test.py)
set_tests_properties(bench.peers PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench TIMEOUT 300
  LABELS single)

add_test(NAME reference.routing COMMAND ${MODEX_PYTHON}
  ${CMAKE_CURRENT_SOURCE_DIR}/reference/routing_test.py $<TARGET_FILE:modex> ${MPIEXEC_EXECUTABLE})
set_tests_properties(reference.routing PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench TIMEOUT 300)

foreach(suite SameSteps AsTheEncoderExpects Commands)
  add_test(NAME reference.routed_transformer.${suite} COMMAND ${MODEX_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/reference/routed_transformer_test.py $<TARGET_FILE:modex> ${MPIEXEC_EXECUTABLE} ${suite})
  set_tests_properties(reference.routed_transformer.${suite} PROPERTIES FIXTURES_REQUIRED references
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench TIMEOUT 600 LABELS single)
endforeach()

add_test(NAME launch.scripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch/scripts_test.sh)
add_test(NAME launch.unpack COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/launch/unpack_test.py)
set_tests_properties(launch.scripts launch.unpack PROPERTIES LABELS single)

add_subdirectory(cli)
add_subdirectory(cluster)
add_subdirectory(data)
add_subdirectory(faults)
add_subdirectory(package)
add_subdirectory(properties)
add_subdirectory(serve)

schedule_tests(${CMAKE_CURRENT_SOURCE_DIR})
