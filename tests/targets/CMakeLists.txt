# The core's C tests in a cross build, as static programs that an emulator runs.
set(tests ${PROJECT_SOURCE_DIR}/tests/c)

# The build type Emulated optimizes the kernels alone, which takes a third of the time.
if(CMAKE_BUILD_TYPE STREQUAL Emulated)
  file(GLOB_RECURSE kernel_sources ${PROJECT_SOURCE_DIR}/src/kernels/*.c
    ${PROJECT_SOURCE_DIR}/src/backends/cpu/kernels/*.c)
  set_source_files_properties(${kernel_sources} DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES COMPILE_OPTIONS -O3)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS ${tests}/support/*.c ${tests}/kernels/tables/*.c)
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${tests} ${tests}/kernels/test_*.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL wasm32)  # which has no threads, and no files in the library
  list(FILTER support_sources EXCLUDE REGEX "/heap\\.c$")
  list(APPEND test_sources base/test_convert.c base/test_minifloat.c)
else()
  file(GLOB more CONFIGURE_DEPENDS RELATIVE ${tests} ${tests}/base/test_*.c ${tests}/formats/test_*.c ${tests}/runtime/test_*.c)
  list(FILTER more EXCLUDE REGEX "test_(out_of_memory|readers)")  # which need REFUSAL_WRAPS
  list(APPEND test_sources ${more})
endif()

add_library(wick_test_support STATIC ${support_sources} cmocka/cmocka.c)
target_include_directories(wick_test_support PUBLIC cmocka ${tests} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(wick_test_support PUBLIC FIXTURES="${tests}/fixtures/" CROSS_BUILT)
target_link_libraries(wick_test_support PUBLIC wick_static m -static)
if(WIN32)
  target_link_libraries(wick_test_support PUBLIC pthread)
endif()

add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE wick_test_support)
add_custom_target(target_tests DEPENDS run_model)

foreach(source ${test_sources})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${tests}/${source})
  target_link_libraries(${name} PRIVATE wick_test_support)
  add_dependencies(target_tests ${name})
  string(APPEND programs "$<TARGET_FILE:${name}>\n")
endforeach()
file(GENERATE OUTPUT programs.txt CONTENT "${programs}")
