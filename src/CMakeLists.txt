# A module is a static library of the sources in one folder. It may use only the modules before it,
# and scripts/check-includes holds it to that.
function(add_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LIBRARIES;EXCEPT;SUBFOLDERS")
  list(TRANSFORM module_SUBFOLDERS REPLACE "(.+)" "${folder}/\\1/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       ${folder}/*.cpp ${module_SUBFOLDERS})
  list(REMOVE_ITEM sources ${module_EXCEPT})
  string(REPLACE / _ target singerlake_${folder})
  list(TRANSFORM module_USES REPLACE / _)
  list(TRANSFORM module_USES PREPEND singerlake_)
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${module_USES} PRIVATE ${module_LIBRARIES} fmt::fmt)
endfunction()

add_module(base LIBRARIES imported::xxhash OpenSSL::Crypto Threads::Threads)
add_module(base/time USES base LIBRARIES date::date date::date-tz)
add_module(json USES base LIBRARIES simdjson::simdjson)
add_module(codec USES base SUBFOLDERS bzip2 EXCEPT codec/isal_decoder.cpp
           LIBRARIES BZip2::BZip2 ZLIB::ZLIB imported::deflate imported::divsufsort imported::zstd)
add_module(store USES base/time)
add_module(s3 USES codec json store LIBRARIES pugixml::pugixml ${CMAKE_DL_LIBS})
add_module(schema USES base/time json LIBRARIES imported::re2)
add_module(columns USES schema LIBRARIES date::date imported::flatbuffers imported::re2)
add_module(catalog USES schema)
add_module(singer USES catalog LIBRARIES simdjson::simdjson)
add_module(lake USES codec singer store)
add_module(ingest USES lake)
add_module(postgres USES columns ingest LIBRARIES imported::re2 PostgreSQL::PostgreSQL)
add_module(replay/run USES singer)
add_module(replay/state USES lake replay/run)
add_module(replay/options USES columns replay/state)
add_module(replay/load USES replay/options)
add_module(replay/plan USES replay/load)
add_module(replay/emit USES replay/plan)
add_module(replay/merge USES replay/emit)
add_module(replay USES replay/merge)
add_module(inspect USES replay)
add_module(maintain USES ingest inspect)
add_module(cli USES maintain s3 LIBRARIES CLI11::CLI11
           EXCEPT cli/singerlake_main.cpp cli/tap_main.cpp cli/target_main.cpp
                  cli/postgres_main.cpp cli/postgres_program.cpp)

target_compile_definitions(singerlake_cli PRIVATE SINGERLAKE_VERSION="${PROJECT_VERSION}")
# libcurl is loaded at run time, so only its headers are needed.
target_include_directories(singerlake_s3 SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
if(TARGET imported::isal)
  target_sources(singerlake_codec PRIVATE codec/isal_decoder.cpp)
  target_link_libraries(singerlake_codec PRIVATE imported::isal)
  target_compile_definitions(singerlake_codec PRIVATE SINGERLAKE_HAS_ISAL)
endif()

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  # Optimising these for a sanitizer takes longer than their tests would gain.
  foreach(module s3 postgres replay_plan replay inspect maintain cli)
    target_compile_options(singerlake_${module} PRIVATE -O0)
  endforeach()
endif()
if(SINGERLAKE_FUZZ)
  # No fuzzer reaches these, and tracing their comparisons slows both the build and the tests.
  foreach(module s3 ingest postgres replay_run replay_load replay_plan replay_emit replay_merge
                 replay inspect maintain cli)
    target_compile_options(singerlake_${module} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()

add_executable(singerlake cli/singerlake_main.cpp)
target_link_libraries(singerlake PRIVATE singerlake_cli)
foreach(role tap target)
  add_executable(${role}-singerlake cli/${role}_main.cpp)
  target_link_libraries(${role}-singerlake PRIVATE singerlake_cli fmt::fmt)
endforeach()
# Only this program links libpq.
add_executable(target-postgres-bulk cli/postgres_main.cpp cli/postgres_program.cpp)
target_link_libraries(target-postgres-bulk PRIVATE singerlake_cli singerlake_postgres fmt::fmt)
