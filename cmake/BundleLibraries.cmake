# Runs at install time. Copies the shared libraries of `executables` under `root`, and also those that
# are `loaded_later`, each with the copyright notice of its Debian package. The C and C++ runtimes
# are left to the system.

cmake_path(ABSOLUTE_PATH root BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${executables} LIBRARIES ${loaded_later}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux.*|libc|libm|libdl|libpthread|libresolv|librt|libgcc_s|libstdc\\+\\+)\\.so")

set(packages libcli11-dev libflatbuffers-dev)  # Their headers are compiled in.
file(MAKE_DIRECTORY ${root}/lib/singerlake)
foreach(library ${libraries} ${loaded_later})
  file(REAL_PATH ${library} real)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${real} ${root}/lib/singerlake/${name})

  cmake_path(GET real FILENAME real_name)
  execute_process(COMMAND dpkg-query --search */${real_name} OUTPUT_VARIABLE owner)
  if(NOT owner MATCHES "^([^:]+):")
    message(FATAL_ERROR "No Debian package owns ${real}, so its notice cannot be bundled")
  endif()
  list(APPEND packages ${CMAKE_MATCH_1})
endforeach()

set(notices ${root}/share/doc/singerlake/notices)
file(MAKE_DIRECTORY ${notices})
foreach(package ${packages})
  file(READ /usr/share/doc/${package}/copyright notice)
  file(WRITE ${notices}/${package}.txt "${notice}")
  # Debian's notices point to the common licences instead of quoting them.
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" licences "${notice}")
  foreach(licence ${licences})
    cmake_path(GET licence FILENAME name)
    file(COPY_FILE ${licence} ${notices}/${name})
  endforeach()
endforeach()
