target_sources(unit_tests PRIVATE
  adapter_test.cpp commands_test.cpp compose_test.cpp errors_test.cpp grow_test.cpp
  low_rank_test.cpp nli_test.cpp resume_test.cpp scoring_commands_test.cpp serving_test.cpp
  speed_commands_test.cpp study_test.cpp update_test.cpp input_test.cpp)

target_sources(unit_tests PRIVATE entities_test.cpp safe_training_test.cpp safe_updates_test.cpp)

add_executable(print_logits print_logits.cpp)
modex_test_code(print_logits)
target_link_libraries(print_logits PRIVATE modex_infer)

foreach(name real_data recommended transformers tutorial versions privacy many_domains)
  add_test(NAME cli.${name} COMMAND ${MODEX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py
    $<TARGET_FILE:modex> $<TARGET_FILE:print_logits>)
  set_tests_properties(cli.${name} PROPERTIES LABELS single SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
set_tests_properties(cli.transformers PROPERTIES FIXTURES_REQUIRED references)
# The longest start first, even in a new clone, so that no core idles at the end.
set_tests_properties(cli.tutorial cli.transformers cli.real_data PROPERTIES COST 100)
