cmake_minimum_required(VERSION 3.18)

file(STRINGS include/wick/wick.h version_line REGEX "#define WICK_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(wick VERSION ${version} LANGUAGES C)

option(WICK_TESTS "Build the C tests and examples, which need cmocka" OFF)
option(WICK_PYTHON "Build the Python package into python/wick of the build folder" OFF)
option(WICK_DEVICE "Build only wick_device, the loader of wick/device.h for a firmware" OFF)
option(WICK_FUZZ "Build the fuzzers, which need Clang" OFF)
option(WICK_STRICT "Treat warnings as errors" OFF)
set(WICK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Products and sums are fused only where a kernel says so, so every compiler gives the same bits.
if(MSVC)
  add_compile_options(/fp:precise /utf-8)
else()
  add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno -ffunction-sections -fdata-sections)
  add_compile_definitions(_GNU_SOURCE)
  add_compile_options($<$<CONFIG:>:-O3>)  # inside a project that has set no build type
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU)  # which cannot align its stack for AVX
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  add_compile_options(-fno-schedule-insns)  # which would hoist loads until the tiles' sums spill
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU)  # whose copies of functions and loops cost size
  add_compile_options("$<$<CONFIG:Release>:-fno-ipa-cp-clone;-fno-split-paths;-fno-split-loops>")
endif()
if(UNIX AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()
add_compile_definitions($<$<CONFIG:Debug>:WICK_VERIFIES>)  # the graph, after each pass
if(WICK_STRICT)
  add_compile_options(-Werror)
endif()
if(WICK_SANITIZE)
  add_compile_options(-fsanitize=${WICK_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WICK_SANITIZE})
endif()
if(WICK_SANITIZE MATCHES address)
  add_compile_definitions(WICK_POISONS)
endif()
if(WICK_FUZZ)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER core_sources EXCLUDE REGEX "^src/(backends/mcu|devtools|host|llm|mcu_loader)/")
if(WICK_DEVICE)
  include(src/mcu_loader/loader.cmake)
  return()
endif()

include(cmake/package.cmake)
add_library(wick_objects OBJECT ${core_sources})
target_include_directories(wick_objects PRIVATE include src)

# What has no inner loops is compiled for size.
set(outer_sources ${core_sources})
list(FILTER outer_sources INCLUDE REGEX
  "^src/(formats|import|ir|transforms|backends/cpu/passes|runtime|ops/(cadence|cortex_m|user)|kernels/micro_pack)/")
list(FILTER outer_sources EXCLUDE REGEX "/formats/flat\\.c$")
foreach(name cgroup_linux cores_linux cpu error file_copy platform_posix platform_windows)
  list(APPEND outer_sources src/base/${name}.c)
endforeach()
list(APPEND outer_sources src/backends/backend.c)
foreach(name nn/window prim/scalar core/rules)
  list(APPEND outer_sources src/ops/${name}.c)
endforeach()
# The loops of these are too short or too scattered to gain from being vectorised.
set(scalar_sources src/base/tensor.c src/backends/cpu/layers/winograd_guard.c src/ops/order/histogram.c
  src/ops/vision/roi_align.c src/ops/core/walk.c src/ops/index/pairing.c src/ops/nn/avg_pool_backward.c
  src/backends/cpu/layers/winograd_1d.c)
if(NOT MSVC)
  set_source_files_properties(${scalar_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  # Without this GCC vectorises no loop that rounds floats or chooses between them.
  file(GLOB branching_sources RELATIVE ${PROJECT_SOURCE_DIR} src/ops/map/*.c src/ops/fused/elementwise.c
    src/ops/quantized/quantization.c src/kernels/vector/libm.c)
  set_source_files_properties(${branching_sources} PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
  set_source_files_properties(${outer_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # These mostly call kernels.
  file(GLOB calling_sources RELATIVE ${PROJECT_SOURCE_DIR} src/backends/cpu/layers/*.c src/ops/shape/*.c)
  list(REMOVE_ITEM calling_sources ${scalar_sources})
  set_property(SOURCE ${calling_sources} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<CONFIG:Release>:-O2;-ftree-vectorize;-fvect-cost-model=dynamic>")
  # Vectorised tails would nearly double these many loops.
  set_property(SOURCE src/ops/map/compare.c src/ops/map/bitwise.c src/ops/reduce/distance.c APPEND
    PROPERTY COMPILE_OPTIONS --param=vect-epilogues-nomask=0)
endif()

add_library(wick_static STATIC $<TARGET_OBJECTS:wick_objects>)
wick_publish(wick_static wick)
wick_publish_pkg_config(wick wick "Runs PyTorch models from ExecuTorch's .pte files" "")
set(libraries wick_static)
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  set_target_properties(wick_objects PROPERTIES POSITION_INDEPENDENT_CODE OFF)
else()
  find_package(Threads REQUIRED)
  add_library(wick_shared SHARED $<TARGET_OBJECTS:wick_objects>)
  set_target_properties(wick_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(wick_shared PRIVATE LINKER:--gc-sections)
  endif()
  wick_publish(wick_shared shared)
  list(APPEND libraries wick_shared)
endif()
foreach(library ${libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wick)
  target_link_libraries(${library} PRIVATE $<TARGET_NAME_IF_EXISTS:Threads::Threads> $<$<NOT:$<BOOL:${MSVC}>>:m>)
endforeach()
if(WIN32)
  target_compile_definitions(wick_objects PRIVATE WICK_EXPORTS)
endif()
if(MSVC)  # where the DLL's import library is wick.lib
  set_target_properties(wick_static PROPERTIES OUTPUT_NAME wick_static)
endif()

if(WICK_TESTS AND CMAKE_CROSSCOMPILING)
  add_subdirectory(tests/targets)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL wasm32)
  add_subdirectory(ports/wasm)
endif()
if(NOT UNIX)  # all that follows needs POSIX
  return()
endif()

foreach(folder host devtools)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.c)
  add_library(wick_${folder} STATIC ${sources})
endforeach()
target_include_directories(wick_host PUBLIC src)
target_link_libraries(wick_host PUBLIC wick_static m ${CMAKE_DL_LIBS})
target_link_libraries(wick_devtools PUBLIC wick_host)

add_subdirectory(src/backends/mcu)
add_subdirectory(src/llm)
add_subdirectory(cli)
if(SKBUILD OR WICK_PYTHON)
  add_subdirectory(python)
endif()
# For tests/c/support/refusal.c.
set(REFUSAL_WRAPS open array data reserve grow)
list(TRANSFORM REFUSAL_WRAPS PREPEND LINKER:--wrap=wick_arena_)
if(WICK_TESTS AND NOT CMAKE_CROSSCOMPILING)
  enable_testing()
  add_subdirectory(tests)
endif()

if(WICK_FUZZ OR (WICK_TESTS AND NOT CMAKE_CROSSCOMPILING))
  add_subdirectory(tests/fuzz)
endif()

if(NOT SKBUILD)
  install(TARGETS wick wick-executor-runner)
endif()
