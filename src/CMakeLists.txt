# A module is a static library of the sources in its folder. It may use only those before it.
function(add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LIBRARIES;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  list(REMOVE_ITEM sources ${module_EXCEPT})
  list(TRANSFORM module_USES PREPEND singerlake_)
  add_library(singerlake_${name} STATIC ${sources})
  target_include_directories(singerlake_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(singerlake_${name} PUBLIC ${module_USES} PRIVATE ${module_LIBRARIES} fmt::fmt)
endfunction()

add_module(base LIBRARIES date::date date::date-tz imported::xxhash Threads::Threads)
add_module(json USES base LIBRARIES simdjson::simdjson)
add_module(codec USES base LIBRARIES BZip2::BZip2 ZLIB::ZLIB imported::deflate imported::zstd
           EXCEPT codec/isal_decoder.cpp)
add_module(singer USES json LIBRARIES imported::re2 simdjson::simdjson imported::valijson)
add_module(store USES base)
add_module(s3 USES json store LIBRARIES CURL::libcurl OpenSSL::Crypto pugixml::pugixml)
add_module(lake USES codec singer store)
add_module(replay USES lake)
add_module(ingest USES lake)
add_module(inspect USES replay)
add_module(cli USES ingest inspect s3 LIBRARIES CLI11::CLI11
           EXCEPT cli/singerlake_main.cpp cli/tap_main.cpp cli/target_main.cpp)

target_compile_definitions(singerlake_cli PRIVATE SINGERLAKE_VERSION="${PROJECT_VERSION}")
if(TARGET imported::isal)
  target_sources(singerlake_codec PRIVATE codec/isal_decoder.cpp)
  target_link_libraries(singerlake_codec PRIVATE imported::isal)
  target_compile_definitions(singerlake_codec PRIVATE SINGERLAKE_HAS_ISAL)
endif()

# It is slow to compile, and in a unity build would hold others up.
set_source_files_properties(singer/record_validator.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  # Optimising these for a sanitizer takes longer than their tests would gain.
  set_source_files_properties(singer/record_validator.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_compile_options(singerlake_cli PRIVATE -O0)
  target_compile_options(singerlake_inspect PRIVATE -O0)
endif()

add_executable(singerlake cli/singerlake_main.cpp)
target_link_libraries(singerlake PRIVATE singerlake_cli)
foreach(role tap target)
  add_executable(${role}-singerlake cli/${role}_main.cpp)
  target_link_libraries(${role}-singerlake PRIVATE singerlake_cli fmt::fmt)
endforeach()
