# What other projects see: targets named wick::NAME, installed or not, and pkg-config's files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

function(wick_publish library name)
  add_library(wick::${name} ALIAS ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(NOT SKBUILD)
    install(TARGETS ${library} EXPORT wick INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# The file finds the prefix from its own place, so that an installation can be moved. Further
# arguments are linker flags for a static link. The caller may set `public_requires` and `more_cflags`.
function(wick_publish_pkg_config name library description private_requires)
  if(SKBUILD)
    return()
  endif()
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  string(JOIN " " private_libraries ${ARGN} -lm -pthread)
  file(RELATIVE_PATH to_headers ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/wick.pc.in ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(NOT SKBUILD)
  set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
  # A program written for one release works with every later one.
  write_basic_package_version_file(wick-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES cmake/wick-config.cmake ${PROJECT_BINARY_DIR}/wick-config-version.cmake DESTINATION ${folder})
  install(EXPORT wick NAMESPACE wick:: FILE wick-targets.cmake DESTINATION ${folder})
  install(DIRECTORY include/wick TYPE INCLUDE PATTERN device.h EXCLUDE)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/wick)
endif()
