file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
list(FILTER sources EXCLUDE REGEX support/main.cpp)
add_executable(singerlake-tests ${sources})
target_include_directories(singerlake-tests PRIVATE .)
target_link_libraries(singerlake-tests PRIVATE
  singerlake_cli BZip2::BZip2 ZLIB::ZLIB imported::zstd fmt::fmt)
# The code under test is optimised; the tests themselves only take longer to compile.
target_compile_options(singerlake-tests PRIVATE -O0)

if(Catch2_VERSION VERSION_LESS 3)
  target_sources(singerlake-tests PRIVATE support/main.cpp)
  target_link_libraries(singerlake-tests PRIVATE Catch2::Catch2)
else()
  target_link_libraries(singerlake-tests PRIVATE Catch2::Catch2WithMain)
endif()

foreach(module base json codec singer store lake replay cli)
  add_test(NAME ${module} COMMAND singerlake-tests "[${module}]" --warn NoAssertions)
endforeach()
