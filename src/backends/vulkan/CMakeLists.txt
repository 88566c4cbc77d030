# The Vulkan back end is a library of its own. It opens the system's loader at run time, so it needs
# only Vulkan's headers and glslang, and those only to be built.
option(WICK_VULKAN "Build the GPU back end if glslang and Vulkan's headers are found" ON)
find_program(WICK_GLSLANG NAMES glslang glslangValidator)
find_path(WICK_VULKAN_INCLUDE vulkan/vulkan_core.h)
if(NOT WICK_VULKAN OR NOT WICK_GLSLANG OR NOT WICK_VULKAN_INCLUDE)
  message(STATUS "Wick is built without the GPU back end, which needs glslang and Vulkan's headers")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
file(GLOB shader_headers CONFIGURE_DEPENDS shaders/*.glsl shaders/*.def)

# GLSL cannot compile every scalar formula, so each becomes a macro that a shader takes by name.
# A driver may fold `a != a` away.
set(formulas ${PROJECT_SOURCE_DIR}/src/ops/map/formulas.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${formulas})
file(STRINGS ${formulas} lines REGEX "^ON_(FLOATS|BOTH)")
list(TRANSFORM lines REPLACE "^[^,]*, ([a-z0-9_]+), (.*)" "#define FORMULA_\\1 (\\2\n")
foreach(name a b c)
  list(TRANSFORM lines REPLACE "${name} != ${name}" "is_nan(${name})")
endforeach()
string(JOIN "" lines ${lines})
file(GENERATE OUTPUT formulas.glsl CONTENT "${lines}")
list(APPEND shader_headers ${CMAKE_CURRENT_BINARY_DIR}/formulas.glsl)

foreach(shader ${shaders})
  get_filename_component(name ${shader} NAME_WE)
  set(variants plain full)
  if(name MATCHES "_(dot|matrix)$")  # which need more features
    set(variants full)
  endif()
  set(definitions "")
  set(fields "")
  foreach(variant ${variants})
    string(COMPARE EQUAL ${variant} full is_full)
    set(words ${CMAKE_CURRENT_BINARY_DIR}/${name}_${variant}.inc)
    add_custom_command(OUTPUT ${words} DEPENDS ${shader} ${shader_headers}
      COMMAND ${WICK_GLSLANG} --quiet --target-env vulkan1.1 -I${CMAKE_CURRENT_BINARY_DIR}
        -DFULL=${is_full} -x -o ${words} ${shader})
    list(APPEND sources ${words})
    string(APPEND definitions "static const uint32_t ${variant}[] = {\n#include \"${words}\"\n};\n")
    string(APPEND fields ", .${variant} = {${variant}, sizeof ${variant}}")
  endforeach()
  configure_file(shader.c.in ${name}_shader.c @ONLY)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${name}_shader.c)
endforeach()

add_library(wick_vulkan_objects OBJECT ${sources})
target_include_directories(wick_vulkan_objects PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(wick_vulkan_objects SYSTEM PRIVATE ${WICK_VULKAN_INCLUDE})

# Both hold the core too, whose inner functions they call: link one of them in place of libwick.
set(objects $<TARGET_OBJECTS:wick_vulkan_objects> $<TARGET_OBJECTS:wick_objects>)
add_library(wick_vulkan_static STATIC ${objects})
add_library(wick_vulkan_shared SHARED ${objects})
foreach(library wick_vulkan_static wick_vulkan_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wick_vulkan)
  target_compile_definitions(${library} INTERFACE $<BUILD_INTERFACE:WICK_HAS_VULKAN>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(wick_vulkan_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
wick_publish(wick_vulkan_static vulkan)
wick_publish(wick_vulkan_shared vulkan_shared)
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE loader_flags)
wick_publish_pkg_config(wick-vulkan wick_vulkan "Wick, with its GPU back end" "" ${loader_flags})
