# Waiting threads spin, and some tests have deadlines. Under `ctest -j`, a test therefore runs alone
# unless it has the label `single`, which also gives each of its processes one thread.

# The suites of unit_tests that depend on neither threads nor timing.
set(single_suites
  Allotment AutoSchedule Balance BestEpoch Choices Commands Compose ComposeOf Config ConfigReference
  Cores Cost DerivedVariants Devices Encoding Errors EscapeFileName Fetch Formats Generator Groups
  Grow Hashing Help Hub Import Input KnownAnswers Launcher Lines LowRank Misreads Nli NliConsole
  NliFetch NliRunPage NliSource NliStoreTest NliStudyPage OutOfDomain Partition Placement Planted
  PretrainedEncoder PretrainedTokenizer RealData Regression ReplaceFolder Reports Resume RunPage
  Safetensors SafeTraining SafeUpdate Schedule Scoring ScratchVocabulary SentenceWords Serving
  ShippedConfigs Signatures SmallEncoder Source SpanProperties StagedFile StoreProperties StoreTest
  StudentMargin Study StudyPage Tags TensorBoard Timesteps Unpack Update UpdateOf Vectors WordPiece
  Words)
list(APPEND single_suites Adapter BotFormats Calibration EncoderFiles Entities EntityFinding Nonsense
  Rejections ServingOf SmallTokenizer TokenizerFiles)
list(APPEND single_suites AllPaths DroppedWords)
list(TRANSFORM single_suites REPLACE "(.+)" "\\1.*:*/\\1.*")
# Of these, the others measure time or a process's memory.
list(APPEND single_suites Measuring.Doctor* Measuring.OnSlurp* Measuring.PlanGivesTheSize*
  Measuring.PlanGivesTheTraffic* Measuring.PlanKeeps* Measuring.StatePerRank*)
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
