# The page is compiled in, so that the server opens no file for a request.
foreach(kind html js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.${kind})
  file(READ page.${kind} text)
  file(CONFIGURE OUTPUT page_${kind}.inc CONTENT "R\"page(@text@)page\"\n" @ONLY)
endforeach()

modex_library(serve
  SOURCES api.cpp batcher.cpp metrics.cpp rasa.cpp
  TORCH_SOURCES release.cpp server.cpp
  PUBLIC modex_run modex_http
  PRIVATE OpenSSL::Crypto PkgConfig::prometheus)
target_include_directories(serve_plain PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Apart, since cpp-httplib takes long to optimize.
modex_library(http COLD
  SOURCES connections.cpp http.cpp
  PUBLIC modex_core)
target_include_directories(http_plain SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
