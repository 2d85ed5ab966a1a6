cmake_minimum_required(VERSION 3.25)
project(singerlake VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Replay archives of Singer messages, in time order")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Most of a compiler's time goes to the standard headers, so this halves a build.
option(CMAKE_UNITY_BUILD "Compile many sources as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

option(BUILD_TESTING "Build the tests, which need Catch2" ON)
option(SINGERLAKE_USE_ISAL "Use ISA-L for gzip and checksums where it is installed" ON)
option(SINGERLAKE_FUZZ "Build the libFuzzer targets, which need clang" OFF)
option(SINGERLAKE_BUNDLE_LIBRARIES "Install the shared libraries beside the programs" OFF)

include(cmake/Dependencies.cmake)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # g++ 12 sees overlaps in std::string that are not there.
endif()

add_subdirectory(src)
include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
