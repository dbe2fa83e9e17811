add_library(modex_options INTERFACE)
target_include_directories(modex_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Designated initializers leave members at their defaults on purpose.
target_compile_options(modex_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
# A PyTorch wheel exports its own std::filesystem::remove_all, which crashes. The first library wins.
target_link_options(modex_options INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
# `cmake --compile-no-warning-as-error` lifts this for an untried compiler.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)

# modex_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines the target modex_NAME.
function(modex_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(modex_${name} STATIC ${arg_SOURCES})
  target_link_libraries(modex_${name} PUBLIC modex_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
