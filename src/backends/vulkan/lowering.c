#include "backends/vulkan/lowering.h"

#include <stdlib.h>

#include "backends/backend.h"
#include "backends/cpu/passes/passes.h"

static const wick_pass own[] = {
    {WICK_SWEEP(remove_copies)},
    {WICK_SWEEP(lower_gpu_layers)},
    {WICK_SWEEP(lower_gpu_blockwise)},
};

// These would reshape, for the CPU's sake, work that the GPU does.
static bool suits_only_cpu(const wick_pass *pass) { return pass->visit == wick_lay_pools_last; }

wick_pass *wick_vk_lowering(void) {
  size_t count = WICK_COUNT(own);
  for (const wick_pass *pass = wick_cpu_backend.lowering; pass->name; pass++) count++;
  wick_pass *all = calloc(count + 1, sizeof *all), *next = all;
  if (!all) return NULL;
  for (size_t i = 0; i < WICK_COUNT(own); i++) *next++ = own[i];
  for (const wick_pass *pass = wick_cpu_backend.lowering; pass->name; pass++) {
    if (!suits_only_cpu(pass)) *next++ = *pass;
  }
  return all;
}
