target_sources(unit_tests PRIVATE spans_test.cpp store_test.cpp)
target_sources(rank_test_bodies PRIVATE exchange_test.cpp)
