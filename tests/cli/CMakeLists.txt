target_sources(unit_tests PRIVATE
  commands_test.cpp config_test.cpp errors_test.cpp grow_test.cpp nli_test.cpp resume_test.cpp
  speed_commands_test.cpp study_test.cpp update_test.cpp)
