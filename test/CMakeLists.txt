add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE .)
target_link_libraries(test_settings INTERFACE
  singerlake_cli Catch2::Catch2 BZip2::BZip2 ZLIB::ZLIB imported::zstd fmt::fmt)
# The code under test is optimised; the tests themselves would only take longer to compile.
# Nor should they steer a fuzzer.
target_compile_options(test_settings INTERFACE -O0 $<$<BOOL:${SINGERLAKE_FUZZ}>:-fno-sanitize=fuzzer-no-link>)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_executable(singerlake-tests ${support})
target_link_libraries(singerlake-tests PRIVATE test_settings Catch2::Catch2WithMain)

foreach(module base json codec schema columns singer store s3 lake replay ingest maintain cli)
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*.cpp)
  add_library(${module}_tests OBJECT ${sources})
  target_link_libraries(${module}_tests PRIVATE test_settings)
  target_link_libraries(singerlake-tests PRIVATE ${module}_tests)
  add_test(NAME ${module} COMMAND singerlake-tests "[${module}]")
endforeach()
set_tests_properties(maintain replay PROPERTIES COST 1)  # The longest, so they start first.

add_library(odd_system MODULE support/preload/odd_system.cpp)
set_target_properties(odd_system PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

if(SINGERLAKE_FUZZ)
  add_subdirectory(fuzz)
endif()
