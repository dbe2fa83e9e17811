cmake_minimum_required(VERSION 3.25)
project(modex VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(MODEX_TESTS "Build the tests" ON)
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(MODEX_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
set(MODEX_PLAIN_LAUNCHER "" CACHE STRING "The compiler's launcher for files without libtorch")
# Torch's package discards CMAKE_CUDA_ARCHITECTURES. The driver compiles the last for newer cards.
set(MODEX_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "The GPUs to compile kernels for")

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/targets.cmake)

foreach(folder core text config kernels parallel nn data models checkpoint infer train report run serve cli)
  add_subdirectory(src/${folder})
endforeach()
include(cmake/install.cmake)

if(MODEX_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
