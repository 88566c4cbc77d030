# With WICK_FUZZ each harness is a libFuzzer program. Otherwise it replays the inputs in findings/.
file(GLOB program_sources CONFIGURE_DEPENDS program/*.c)
add_library(fuzz_support STATIC harness.c guard.c readers.c ${program_sources})
target_include_directories(fuzz_support PUBLIC . ../c)
target_compile_definitions(fuzz_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/tests/c/fixtures/")
target_link_libraries(fuzz_support PUBLIC wick_commands ${CMAKE_DL_LIBS})

set(harnesses program)
if(TARGET wick_llm_static)
  file(GLOB harnesses CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
  list(TRANSFORM harnesses REPLACE "^fuzz_(.*)\\.c$" "\\1")
endif()
foreach(harness ${harnesses})
  add_executable(fuzz_${harness} fuzz_${harness}.c)
  target_link_libraries(fuzz_${harness} PRIVATE fuzz_support)
  target_sources(fuzz_${harness} PRIVATE ../c/support/refusal.c)
  target_link_options(fuzz_${harness} PRIVATE ${REFUSAL_WRAPS})
  file(GLOB findings CONFIGURE_DEPENDS findings/${harness}/*)
  if(WICK_FUZZ)
    target_link_options(fuzz_${harness} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${harness} PRIVATE replay.c)
    if(findings)
      add_test(NAME findings_${harness} COMMAND fuzz_${harness} ${findings})
    endif()
  endif()
endforeach()

if(TARGET wick_llm_static)
  target_include_directories(fuzz_support SYSTEM PUBLIC ${WICK_jansson_INCLUDE})
endif()

target_sources(fuzz_program PRIVATE quick_strcmp.c)
if(NOT WICK_FUZZ)
  set_property(TEST findings_program
    PROPERTY ENVIRONMENT "WICK_FUZZ_CC=${CMAKE_C_COMPILER}")
endif()

foreach(tool list_programs time_checks write_program)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} PRIVATE fuzz_support)
endforeach()

if(WICK_FUZZ)
  # Comparisons guide the mutation of bytes. In the operators' loops they would only cost time.
  file(GLOB_RECURSE parsers ${PROJECT_SOURCE_DIR}/src/formats/*.c ${PROJECT_SOURCE_DIR}/src/llm/*.c
    ${PROJECT_SOURCE_DIR}/src/image/*.c ${PROJECT_SOURCE_DIR}/cli/*.c)
  list(FILTER parsers EXCLUDE REGEX "/(flat|digest|array)\\.c$")
  set_property(SOURCE ${parsers}
    DIRECTORY ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/llm ${PROJECT_SOURCE_DIR}/src/image
      ${PROJECT_SOURCE_DIR}/cli
    APPEND PROPERTY COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
  if(TARGET fuzz_template)
    target_compile_definitions(wick_llm_objects PRIVATE WICK_TEMPLATE_STEPS=200000 WICK_SCHEMA_STEPS=300000)
  endif()
  set_property(SOURCE quick_strcmp.c PROPERTY COMPILE_OPTIONS -fno-sanitize=all -fno-builtin
    -fno-sanitize-coverage=inline-8bit-counters,pc-table)
  target_link_options(fuzz_program PRIVATE LINKER:--wrap=strcmp)
  target_compile_options(fuzz_support PRIVATE -fno-sanitize-coverage=inline-8bit-counters,pc-table)
endif()
