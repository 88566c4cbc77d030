# What Gradle builds: libexecutorch.so, with Wick and the libraries that Android lacks.
cmake_minimum_required(VERSION 3.22)
project(wick_android LANGUAGES C)

option(WICK_LLM "Build LlmModule's native code, with Jansson, PCRE2 and utf8proc" ON)
option(WICK_AUDIO "Let AsrModule read files, with libsamplerate and the LGPL's libsndfile.so" ON)
set(WICK_ARCHIVES "" CACHE PATH "A folder with NAME.tar.gz for each library, in place of downloads")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(libraries.cmake)

set(WICK_JAVA ON)
set(WICK_PNG OFF)  # the Java classes take pixels
set(WICK_JPEG OFF)
set(WICK_VULKAN OFF)
add_subdirectory(../.. wick EXCLUDE_FROM_ALL)
set_target_properties(wick_jni PROPERTIES EXCLUDE_FROM_ALL OFF)
