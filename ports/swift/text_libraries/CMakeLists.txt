# Jansson, PCRE2 and utf8proc, at the releases that the Android library pins, for build.sh.
cmake_minimum_required(VERSION 3.22)
project(wick_text_libraries LANGUAGES C)

set(WICK_ARCHIVES "" CACHE PATH "A folder with NAME.tar.gz for each library, in place of downloads")
set(WICK_LLM ON)
set(WICK_AUDIO OFF)
include(../../android/libraries.cmake)

set(libraries jansson pcre2-8-static utf8proc)
set_target_properties(${libraries} PROPERTIES EXCLUDE_FROM_ALL OFF
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(folder ${WICK_jansson_INCLUDE} ${WICK_pcre2-8_INCLUDE} ${WICK_utf8proc_INCLUDE})
  file(GLOB headers ${folder}/jansson*.h ${folder}/pcre2.h ${folder}/utf8proc.h)
  file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/include)
endforeach()
