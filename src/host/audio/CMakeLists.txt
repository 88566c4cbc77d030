# Recordings, for the command and for libwick_llm. Without the libraries, reading one says what to
# install.
file(GLOB audio_sources CONFIGURE_DEPENDS *.c)
target_sources(wick_host PRIVATE ${audio_sources})

foreach(name sndfile samplerate)
  string(TOUPPER ${name} feature)
  option(WICK_${feature} "Read recordings with lib${name} if it is found" ON)
  find_path(WICK_${feature}_INCLUDE ${name}.h)
  find_library(WICK_${feature}_LIBRARY ${name})
  if(NOT WICK_${feature} OR NOT WICK_${feature}_INCLUDE OR NOT WICK_${feature}_LIBRARY)
    message(STATUS "Wick is built without audio files, which need libsndfile and libsamplerate")
    return()
  endif()
endforeach()

set(libraries ${WICK_SNDFILE_LIBRARY} ${WICK_SAMPLERATE_LIBRARY})
target_compile_definitions(wick_host PUBLIC WICK_HAS_AUDIO)
target_include_directories(wick_host SYSTEM PUBLIC ${WICK_SNDFILE_INCLUDE} ${WICK_SAMPLERATE_INCLUDE})
target_link_libraries(wick_host PUBLIC ${libraries})
set(audio_libraries ${libraries} PARENT_SCOPE)
# libsndfile's own pkg-config file names codecs that its Debian package does not install.
set(audio_flags -lsndfile -lsamplerate PARENT_SCOPE)
