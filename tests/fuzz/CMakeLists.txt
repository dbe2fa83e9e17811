# Only `run` links it. It is compiled here so that it is linted and keeps up with the parsers.
add_library(fuzz_targets OBJECT targets.cpp)
modex_test_code(fuzz_targets)
