# The tests find these in examples/ of the build folder, wherever this folder was added from.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_executable(first first.c)
target_link_libraries(first PRIVATE wick_static)
add_test(NAME example_first COMMAND first WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/digits)

add_executable(classify resnet18/classify.c)
target_link_libraries(classify PRIVATE wick_shared)

# A library of operators needs Wick's headers, and links with nothing.
foreach(name relu min_max)
  add_library(${name} MODULE ${name}/${name}.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

if(TARGET wick_llm_static)
  add_executable(chat chat.c)
  target_link_libraries(chat PRIVATE wick_llm_static)
  add_executable(search search/search.c)
  target_link_libraries(search PRIVATE wick_llm_static)
  add_executable(transcribe speech/transcribe.c)
  target_link_libraries(transcribe PRIVATE wick_llm_static)
endif()
