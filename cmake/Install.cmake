# What `cmake --install`, a wheel and a .deb hold.

include(GNUInstallDirs)

set(programs singerlake tap-singerlake target-postgres-bulk target-singerlake)
set(root .)
set(program_folder ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  # pip puts these two folders of a wheel at the environment's root and in its bin.
  set(root ${SKBUILD_DATA_DIR})
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
endif()

install(TARGETS ${programs} DESTINATION ${program_folder})
foreach(section 1 5 7)
  install(DIRECTORY man/ DESTINATION ${root}/${CMAKE_INSTALL_MANDIR}/man${section}
          FILES_MATCHING PATTERN *.${section})
endforeach()
install(DIRECTORY meltano DESTINATION ${root}/${CMAKE_INSTALL_DATADIR}/singerlake)

if(SINGERLAKE_BUNDLE_LIBRARIES)
  foreach(program ${programs})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/singerlake)
    # Unlike the newer RUNPATH, an RPATH also serves the libraries' own libraries.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    install(CODE "list(APPEND executables \"$<TARGET_FILE:${program}>\")")
  endforeach()
  find_library(loaded_later libcurl.so.4 REQUIRED)
  install(CODE "set(loaded_later \"${loaded_later}\")")
  install(CODE "set(root \"${root}\")")
  install(SCRIPT cmake/BundleLibraries.cmake)
else()
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tap-singerlake)
set(CPACK_PACKAGE_CONTACT "The tap-singerlake maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4)  # It is loaded at run time, so shlibdeps misses it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Archives what any Singer tap extracts, replays it, and loads it into PostgreSQL.")
include(CPack)
