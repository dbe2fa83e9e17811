add_library(modex_options INTERFACE)
target_include_directories(modex_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Designated initializers leave members at their defaults on purpose.
target_compile_options(modex_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  -fopenmp-simd -fno-math-errno)  # Without the last, a square root cannot be vectorized.
# HDF5 defines these for its users, and a precompiled header must agree.
target_compile_definitions(modex_options INTERFACE
  _FILE_OFFSET_BITS=64 _GNU_SOURCE _LARGEFILE_SOURCE _POSIX_C_SOURCE=200809L)
# A PyTorch wheel exports its own std::filesystem::remove_all, which crashes. The first library wins.
target_link_options(modex_options INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
target_link_libraries(modex_options INTERFACE nlohmann_json::nlohmann_json)
if(MODEX_SANITIZE)
  target_compile_options(modex_options INTERFACE -fsanitize=${MODEX_SANITIZE} -Og -g1 -Wno-error)
  target_link_options(modex_options INTERFACE -fsanitize=${MODEX_SANITIZE})
endif()
# `cmake --compile-no-warning-as-error` lifts this for an untried compiler.
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)

add_library(modex_with_torch INTERFACE)
target_link_libraries(modex_with_torch INTERFACE modex_options torch OpenMP::OpenMP_CXX Threads::Threads)

# The CPU and CUDA builds share their plain objects, so those must never see libtorch.
add_library(modex_plain INTERFACE)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/plain/c10/macros/Macros.h
  CONTENT "#error \"A file that includes libtorch belongs under TORCH_SOURCES\"\n")
target_include_directories(modex_plain INTERFACE ${PROJECT_BINARY_DIR}/plain)
target_link_libraries(modex_plain INTERFACE modex_options)

# Most of a small file's time goes into its headers and their templates. So those are precompiled,
# and files are compiled a few at a time: few enough for an edit to stay quick.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 8)
# GCC takes each file of a batch for a header.
target_compile_options(modex_options INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)  # So that ccache knows them in any checkout.
set(modex_common_headers <algorithm> <filesystem> <format> <fstream> <functional> <future> <iostream>
  <map> <optional> <set> <span> <sstream> <nlohmann/json.hpp>)

# No training step runs cold code, so it is optimized less.
foreach(kind plain with_torch)
  add_library(modex_cold_${kind} INTERFACE)
  target_link_libraries(modex_cold_${kind} INTERFACE modex_${kind})
  target_compile_options(modex_cold_${kind} INTERFACE $<$<CONFIG:Release>:-O1>)
endforeach()
# Abseil defines this for its users, and a precompiled header must agree.
target_compile_definitions(modex_cold_with_torch INTERFACE NOMINMAX)

# modex_objects(TARGET [cold_]plain|[cold_]with_torch SOURCES...)
function(modex_objects target kind)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PRIVATE modex_${kind})
  if(kind MATCHES plain AND MODEX_PLAIN_LAUNCHER)
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${MODEX_PLAIN_LAUNCHER}")
  endif()
  if(NOT target STREQUAL modex_${kind}_headers AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM modex_${kind}_headers)
  endif()
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
foreach(kind plain cold_plain with_torch cold_with_torch)
  modex_objects(modex_${kind}_headers ${kind} ${PROJECT_BINARY_DIR}/empty.cpp)
  target_precompile_headers(modex_${kind}_headers PRIVATE ${modex_common_headers})
  if(kind MATCHES torch)
    target_precompile_headers(modex_${kind}_headers PRIVATE <ATen/core/Tensor.h>)
  endif()
endforeach()

# modex_library(NAME [COLD] [SOURCES ...] [TORCH_SOURCES ...] [PUBLIC ...] [PRIVATE ...])
#
# Defines modex_NAME. TORCH_SOURCES include libtorch, or a library whose version goes with it (MPI,
# protobuf), and alone see TORCH_PRIVATE. 
function(modex_library name)
  cmake_parse_arguments(arg COLD "" "SOURCES;TORCH_SOURCES;PUBLIC;PRIVATE;TORCH_PRIVATE" ${ARGN})
  add_library(modex_${name} STATIC)
  target_link_libraries(modex_${name} PUBLIC modex_options ${arg_PUBLIC}
    PRIVATE ${arg_PRIVATE} ${arg_TORCH_PRIVATE})
  if(arg_COLD)
    set(cold cold_)
  endif()
  if(arg_SOURCES)
    modex_objects(${name}_plain ${cold}plain ${arg_SOURCES})
    list(APPEND parts ${name}_plain)
  endif()
  if(arg_TORCH_SOURCES)
    modex_objects(${name}_torch ${cold}with_torch ${arg_TORCH_SOURCES})
    list(APPEND parts ${name}_torch)
    target_link_libraries(${name}_torch PRIVATE ${arg_TORCH_PRIVATE})
    if(modex_protobuf_link AND protobuf::libprotobuf IN_LIST arg_TORCH_PRIVATE)
      target_include_directories(${name}_torch SYSTEM BEFORE PRIVATE ${modex_protobuf_link})
      target_link_libraries(modex_${name} PRIVATE PkgConfig::own_protobuf)
    endif()
    target_link_libraries(modex_${name} PUBLIC modex_with_torch)
  endif()
  foreach(part IN LISTS parts)
    target_link_libraries(${part} PRIVATE ${arg_PRIVATE})
    target_sources(modex_${name} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  set_target_properties(modex_${name} PROPERTIES LINKER_LANGUAGE CXX MODEX_PARTS "${parts}")
endfunction()
