set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE carried CONFIGURE_DEPENDS ${root}/src/kernels/* ${root}/src/base/*.h ${root}/include/*.h)
add_custom_command(
  OUTPUT carried_sources.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DOUTPUT=carried_sources.c -P
          ${CMAKE_CURRENT_SOURCE_DIR}/carry_sources.cmake
  DEPENDS carry_sources.cmake ${carried}
  VERBATIM)

file(GLOB embed_sources CONFIGURE_DEPENDS *.c ${root}/src/mcu_loader/*.c)
add_library(wick_embed STATIC ${embed_sources} carried_sources.c)
# It runs once for each model, so its size counts and its speed does not.
target_compile_options(wick_embed PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(wick_embed PUBLIC wick_devtools)
