# Finds every library, and names all the missing packages in one error.

set(missing_packages "")

macro(require_package name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

# For libraries whose CMake files not every distribution ships.
function(import_library name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(imported::${name} UNKNOWN IMPORTED)
    set_target_properties(imported::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

macro(require_library name header debian_package)
  import_library(${name} ${header})
  if(NOT TARGET imported::${name})
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
require_package(BZip2 libbz2-dev)
require_package(CLI11 libcli11-dev)
require_package(CURL libcurl4-openssl-dev)
require_package(date libhowardhinnant-date-dev)
require_package(fmt libfmt-dev)
require_package(OpenSSL libssl-dev)
require_package(PostgreSQL libpq-dev)
require_package(pugixml libpugixml-dev)
require_package(simdjson libsimdjson-dev)
require_package(ZLIB zlib1g-dev)
require_library(deflate libdeflate.h libdeflate-dev)
# We use only its headers.
find_path(flatbuffers_INCLUDE_DIR flatbuffers/flatbuffer_builder.h)
if(flatbuffers_INCLUDE_DIR)
  add_library(imported::flatbuffers INTERFACE IMPORTED)
  target_include_directories(imported::flatbuffers INTERFACE ${flatbuffers_INCLUDE_DIR})
else()
  list(APPEND missing_packages libflatbuffers-dev)
endif()
require_library(re2 re2/re2.h libre2-dev)
require_library(xxhash xxhash.h libxxhash-dev)
require_library(zstd zstd.h libzstd-dev)
if(BUILD_TESTING)
  require_package(Catch2 catch2)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Libraries are missing. On Debian or Ubuntu, install them with:\n"
                      "  sudo apt-get install ${missing_packages}\n")
endif()

if(SINGERLAKE_USE_ISAL)
  import_library(isal isa-l/igzip_lib.h)
  if(NOT TARGET imported::isal)
    message(STATUS "ISA-L (libisal-dev) is missing: gzip falls back to zlib, which is slower")
  endif()
endif()
