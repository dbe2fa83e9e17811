target_sources(unit_tests PRIVATE
  download_test.cpp formats_test.cpp import_test.cpp schedule_test.cpp source_test.cpp store_test.cpp
  pair_fetch_test.cpp pair_source_test.cpp pair_store_test.cpp pair_variants_test.cpp
  vectors_test.cpp)

add_subdirectory(../fuzz fuzz)
