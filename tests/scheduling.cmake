# Waiting ranks and threads spin, so a test with several is many times slower beside another test.
# Under `ctest -j`, a test therefore runs alone unless it has the label `single`.

# The suites of unit_tests that start no ranks and compute on no threads.
set(single_suites
  AutoSchedule BestEpoch
  Allotment Balance Choices Config ConfigReference Cores Cost DerivedVariants Devices Encoding
  EscapeFileName Generator Groups Hashing Launcher NliConsole NliRunPage NliStudyPage OutOfDomain
  NliFetch NliSource Placement PretrainedTokenizer RealData ReplaceFolder RunPage Safetensors
  Schedule Scoring ScratchVocabulary SentenceWords Partition ShippedConfigs Signatures Source
  SpanProperties StagedFile StoreProperties StudentMargin StudyPage Tags TensorBoard Timesteps
  Unpack Vectors WordPiece Words Input Lines Misreads)
list(TRANSFORM single_suites REPLACE "(.+)" "\\1.*:*/\\1.*")
list(JOIN single_suites ":" single_filter)

# discover_tests(PROGRAM FILTER [OPTIONS...] PROPERTIES ...)
function(discover_tests program filter)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES
    TEST_FILTER ${filter} ${ARGN} FIXTURES_REQUIRED references TIMEOUT 300)
endfunction()

# Call it last. With an older CMake than 3.28, run the tests without -j.
function(schedule_tests folder)
  if(CMAKE_VERSION VERSION_LESS 3.28)
    return()
  endif()
  get_directory_property(tests DIRECTORY ${folder} TESTS)
  foreach(test IN LISTS tests)
    get_property(labels TEST ${test} DIRECTORY ${folder} PROPERTY LABELS)
    if(single IN_LIST labels)
      set_property(TEST ${test} DIRECTORY ${folder} APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
    else()
      set_property(TEST ${test} DIRECTORY ${folder} PROPERTY RUN_SERIAL ON)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    schedule_tests(${child})
  endforeach()
endfunction()
