modex_objects(cli_plain plain command_line.cpp compose.cpp export.cpp grow.cpp main.cpp
  source_flags.cpp)
target_link_libraries(cli_plain PRIVATE CLI11::CLI11)
target_compile_options(cli_plain PRIVATE -O0)  # CLI11 takes long to optimize, and runs once.
set_target_properties(cli_plain PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

add_executable(modex quick_start.c $<TARGET_OBJECTS:cli_plain>)
target_link_libraries(modex PRIVATE modex_serve)
add_dependencies(modex modex_loopback)
# Or each of libtorch's symbols is first looked for in a hundred libraries of Abseil's.
target_link_options(modex PRIVATE LINKER:--as-needed)
