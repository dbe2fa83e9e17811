target_sources(unit_tests PRIVATE
  download_test.cpp formats_test.cpp import_test.cpp schedule_test.cpp source_test.cpp store_test.cpp
  nli_fetch_test.cpp nli_source_test.cpp nli_store_test.cpp nli_variants_test.cpp
  vectors_test.cpp misreads_test.cpp bot_formats_test.cpp)

add_subdirectory(../fuzz fuzz)

add_executable(store_speed store_speed.cpp)
target_link_libraries(store_speed PRIVATE modex_data modex_options)
