# Builds Wick's dependencies from pinned releases, and points its search for them at the targets.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # the variables below override the libraries' options
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)  # which CMake 4 needs for the older of them
set(BUILD_SHARED_LIBS OFF)
set(BUILD_TESTING OFF)
set(CMAKE_SKIP_INSTALL_RULES ON)

# `headers` is relative to the library's source folder or its build folder.
function(wick_add_library name path sha256 variable target headers)
  set(url https://github.com/${path})
  if(WICK_ARCHIVES)
    set(url ${WICK_ARCHIVES}/${name}.tar.gz)
  endif()
  # With no CMakeLists.txt in SOURCE_SUBDIR it is only unpacked, and can be left out of `all`.
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  set(WICK_${variable}_INCLUDE ${${name}_SOURCE_DIR}/${headers} ${${name}_BINARY_DIR}/${headers} PARENT_SCOPE)
  set(WICK_${variable}_LIBRARY ${target} PARENT_SCOPE)
endfunction()

if(WICK_LLM)
  set(JANSSON_BUILD_DOCS OFF)
  set(JANSSON_EXAMPLES OFF)
  set(JANSSON_WITHOUT_TESTS ON)
  set(JANSSON_INSTALL OFF)
  wick_add_library(jansson akheron/jansson/archive/v2.14.tar.gz
    c739578bf6b764aa0752db9a2fdadcfe921c78f1228c7ec0bb47fa804c55d17b jansson jansson include)

  set(PCRE2_BUILD_PCRE2GREP OFF)
  set(PCRE2_BUILD_TESTS OFF)
  set(PCRE2_SHOW_REPORT OFF)
  set(PCRE2_STATIC_PIC ON)
  set(PCRE2_SUPPORT_JIT ON)
  wick_add_library(pcre2 PCRE2Project/pcre2/releases/download/pcre2-10.46/pcre2-10.46.tar.gz
    8d28d7f2c3b970c3a4bf3776bcbb5adfc923183ce74bc8df1ebaad8c1985bd07 pcre2-8 pcre2-8-static .)

  set(UTF8PROC_INSTALL OFF)
  wick_add_library(utf8proc JuliaStrings/utf8proc/archive/refs/tags/v2.9.0.tar.gz
    18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1 utf8proc utf8proc .)
endif()

if(WICK_LLM AND WICK_AUDIO)
  set(LIBSAMPLERATE_EXAMPLES OFF)
  set(LIBSAMPLERATE_INSTALL OFF)
  wick_add_library(libsamplerate libsndfile/libsamplerate/archive/refs/tags/0.2.2.tar.gz
    16e881487f184250deb4fcb60432d7556ab12cb58caea71ef23960aec6c0405a SAMPLERATE samplerate include)

  # It is shared so that an app's users can replace it, as its licence asks.
  set(BUILD_SHARED_LIBS ON)
  foreach(option BUILD_PROGRAMS BUILD_EXAMPLES ENABLE_CPACK ENABLE_EXTERNAL_LIBS ENABLE_MPEG
      ENABLE_PACKAGE_CONFIG)
    set(${option} OFF)
  endforeach()
  wick_add_library(libsndfile libsndfile/libsndfile/archive/refs/tags/1.2.2.tar.gz
    ffe12ef8add3eaca876f04087734e6e8e029350082f3251f565fa9da55b52121 SNDFILE sndfile include)
  set(BUILD_SHARED_LIBS OFF)
  if(ANDROID)
    target_link_options(sndfile PRIVATE LINKER:-z,max-page-size=16384)
  endif()
else()
  set(WICK_SNDFILE OFF)
endif()
