find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/wick)
Python_add_library(wick_python MODULE WITH_SOABI audio.c caller.c dlpack.c gpu.c inputs.c interrupts.c
                   libraries.c llm.c module.c outputs.c program.c session.c speech.c tokenizer.c training.c)
set_target_properties(wick_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(wick_python PRIVATE $<TARGET_NAME_IF_EXISTS:wick_llm_static> wick_devtools)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Keeps this copy of Wick apart from any libwick.so in the same process.
  target_link_options(wick_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS wick_python DESTINATION wick)
  install(TARGETS wick wick-executor-runner DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       wick/*.py wick/executorch/*.py wick/*.pyi wick/py.typed)
  foreach(file ${package_files})
    configure_file(${file} ${file} COPYONLY)
  endforeach()
endif()
