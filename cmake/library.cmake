# The installed inference library: one archive, its headers, and the package that finds them.
set(parts)
foreach(library core text entities schema kernels parallel nn models checkpoint infer)
  get_target_property(own modex_${library} MODEX_PARTS)
  list(APPEND parts ${own})
endforeach()
if(MODEX_CUDA)
  list(APPEND parts modex_gpu_kernels)
endif()
list(TRANSFORM parts REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
add_library(modex_library STATIC ${parts})
set_target_properties(modex_library PROPERTIES OUTPUT_NAME modex EXPORT_NAME infer
  LINKER_LANGUAGE CXX)
target_compile_features(modex_library INTERFACE cxx_std_20)
# So that any build of the program can be installed.
add_dependencies(modex modex_library)
install(TARGETS modex_library EXPORT modex DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT modex NAMESPACE modex:: FILE modexTargets.cmake DESTINATION lib/cmake/modex)

# Installed headers name each other by modex/..., so that a program's own text/ or core/ is no rival.
set(headers core/error.h core/format.h infer/prediction.h infer/predictor.h text/unicode.h
  text/utterance.h)
foreach(header IN LISTS headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${header})
  file(READ src/${header} text)
  string(REGEX REPLACE "#include \"([^\"]+)\"" "#include <modex/\\1>" text "${text}")
  file(CONFIGURE OUTPUT ${staged}/include/modex/${header} CONTENT "@text@" @ONLY)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${staged}/include/modex/${header} DESTINATION include/modex/${folder})
endforeach()

# The package looks for the shared libraries by name. Torch's own package would hand its headers and
# flags to the program, and ask it for a CUDA compiler.
set(needed torch_cpu c10 sentencepiece sentencepiece_train utf8proc re2 crypto)
get_target_property(torch_library torch_cpu LOCATION)
set(found ${torch_library} ${sentencepiece_LINK_LIBRARIES} ${utf8proc_LINK_LIBRARIES}
  ${re2_LINK_LIBRARIES} ${OPENSSL_CRYPTO_LIBRARY})
if(MODEX_CUDA)
  list(APPEND needed torch_cuda c10_cuda cudart cublas)
  list(APPEND found ${CUDA_cudart_LIBRARY})
endif()
list(TRANSFORM found REPLACE "/[^/]+$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

include(CMakePackageConfigHelpers)
configure_file(cmake/modexConfig.cmake.in ${staged}/modexConfig.cmake @ONLY)
write_basic_package_version_file(${staged}/modexConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/modexConfig.cmake ${staged}/modexConfigVersion.cmake
  DESTINATION lib/cmake/modex)
