// Shares a workgroup among rows, each of which a team of invocations folds: shaders/team.glsl.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_TEAM_H
#define WICK_BACKENDS_VULKAN_KERNELS_TEAM_H

#include "backends/vulkan/kernels/walk.h"

typedef struct wick_vk_team {
  int32_t size, spacing;  // of its invocations; powers of two
} wick_vk_team;

// Neighbouring invocations read neighbouring elements: those of one row, or if the rows lie closer
// together than that, of `abreast` rows. Otherwise `abreast` is 1.
static inline wick_vk_team wick_vk_choose_team(int64_t length, int64_t abreast) {
  enum { LEAST_TERMS = 2, MOST_ABREAST = 16 };
  int32_t columns = 1, size = 1;
  while (columns < wick_min(abreast, MOST_ABREAST)) columns *= 2;
  while (size * columns < WICK_VK_GROUP && (int64_t)size * LEAST_TERMS < length) size *= 2;
  return (wick_vk_team){size, abreast > 1 ? WICK_VK_GROUP / size : 1};
}

static inline int64_t wick_vk_team_groups(wick_vk_team team, int64_t rows) {
  return wick_vk_groups(rows, WICK_VK_GROUP / team.size);
}

#endif
