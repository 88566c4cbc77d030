find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS c/support/*.c)
add_library(wick_test_support STATIC ${support_sources})
target_include_directories(wick_test_support PUBLIC c ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(wick_test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/c/fixtures/")
target_link_libraries(wick_test_support PUBLIC wick_static ${CMOCKA_LIBRARY} Threads::Threads m)

# c/base/test_pool.c becomes the program and the test base_pool.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} c/test_*.c)
if(NOT TARGET wick_llm_static)
  list(FILTER test_sources EXCLUDE REGEX "^c/llm/")
endif()
if(NOT TARGET wick_vulkan_static)
  list(FILTER test_sources EXCLUDE REGEX "^c/backends/vulkan/")
endif()
foreach(source ${test_sources})
  string(REGEX REPLACE "c/(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  string(REPLACE / _ name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE wick_test_support)
  if(name MATCHES "^llm_")
    target_link_libraries(${name} PRIVATE wick_llm_static)
  endif()
  if(name MATCHES "^backends_vulkan_")
    target_link_libraries(${name} PRIVATE wick_vulkan_static)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_options(runtime_out_of_memory PRIVATE ${REFUSAL_WRAPS})
target_link_options(formats_readers PRIVATE ${REFUSAL_WRAPS})
target_link_libraries(mcu_loader_loader PRIVATE wick_embed)

file(GLOB table_sources CONFIGURE_DEPENDS c/kernels/tables/*.c)
target_sources(kernels_tables PRIVATE ${table_sources})

target_sources(kernels_micro_table PRIVATE
  c/kernels/micro/table.c c/kernels/micro/layers.c c/kernels/micro/elements.c)

# emulator/run.sh and cross builds compile these themselves. The target tells clang-tidy how.
add_library(emulator_main OBJECT EXCLUDE_FROM_ALL emulator/main.c targets/run_model.c
  targets/apple/main.c targets/cmocka/cmocka.c c/kernels/micro/board_main.c)
target_link_libraries(emulator_main PRIVATE wick_test_support)

# backends/vulkan/test_failures.py compiles this itself.
if(TARGET wick_vulkan_static)
  add_library(failing_loader OBJECT EXCLUDE_FROM_ALL backends/vulkan/failing_loader.c)
endif()

set(port ${PROJECT_SOURCE_DIR}/ports/cadence-hifi)
target_sources(ports_cadence_hifi PRIVATE ${port}/remainder.c c/ports/stand_in.c)
target_include_directories(ports_cadence_hifi PRIVATE ${port})

add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)

if(TARGET wick_llm_static)
  target_link_options(llm_conversation PRIVATE ${REFUSAL_WRAPS})
  target_link_options(llm_tokenizer_encoding PRIVATE LINKER:--wrap=malloc,--wrap=realloc)
  target_include_directories(llm_conversation SYSTEM PRIVATE ${WICK_jansson_INCLUDE})
  target_link_options(llm_control PRIVATE ${REFUSAL_WRAPS}
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  target_include_directories(llm_control SYSTEM PRIVATE ${WICK_jansson_INCLUDE})
  target_link_options(llm_tokenizer_files PRIVATE LINKER:--wrap=malloc,--wrap=realloc)
  target_link_options(llm_saving PRIVATE
    LINKER:--wrap=fopen,--wrap=fwrite,--wrap=fflush,--wrap=fsync,--wrap=fclose,--wrap=rename)
  add_library(tokenizer_probe MODULE llm/tokenizer/probe.c)
  target_include_directories(tokenizer_probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(tokenizer_probe PRIVATE wick_llm_static)
  add_library(template_probe MODULE llm/template/probe.c)
  target_include_directories(template_probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(template_probe SYSTEM PRIVATE ${WICK_jansson_INCLUDE})
  target_link_libraries(template_probe PRIVATE wick_llm_static)
  target_link_options(template_probe PRIVATE LINKER:--wrap=realloc)
  add_executable(compare_logits llm/speculation/compare_logits.c)
  target_include_directories(compare_logits PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(compare_logits PRIVATE wick_llm_static)
endif()

# runtime/test_fixed_buffers.py runs this.
add_executable(shrink_sizes runtime/shrink_sizes.c)
target_link_libraries(shrink_sizes PRIVATE wick_test_support)

# image/test_resize.py runs this.
add_executable(image_probe image/probe.c $<TARGET_OBJECTS:wick_image_objects>)
target_link_libraries(image_probe PRIVATE wick_host ${wick_image_libraries})
target_link_options(image_probe PRIVATE LINKER:--wrap=malloc,--wrap=calloc)
