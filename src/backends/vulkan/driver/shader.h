// A shader as glslang has compiled it. The build defines wick_vk_NAME_shader for shaders/NAME.comp.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_SHADER_H
#define WICK_BACKENDS_VULKAN_DRIVER_SHADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct wick_vk_code {
  const uint32_t *words;  // SPIR-V
  size_t bytes;
} wick_vk_code;

// `full` is for WICK_VULKAN_SUBGROUPS_AND_HALVES. A shader that needs more has no `plain`, and no
// code at all if this glslang could not compile it.
typedef struct wick_vk_shader {
  const char *name;
  wick_vk_code plain, full;
  bool needs_full_subgroups;
} wick_vk_shader;

#endif
