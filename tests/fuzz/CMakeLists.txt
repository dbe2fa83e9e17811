# Only `run` links it. It is compiled here so that it is linted and keeps up with the parsers.
add_library(fuzz_targets OBJECT targets.cpp)
target_link_libraries(fuzz_targets PRIVATE modex_data)
target_compile_options(fuzz_targets PRIVATE -O0)
