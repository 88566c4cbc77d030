// The passes from the neutral IR to a program for a GPU and the CPU together.
#ifndef WICK_BACKENDS_VULKAN_LOWERING_H
#define WICK_BACKENDS_VULKAN_LOWERING_H

#include "ir/pass.h"

// A list from malloc, or NULL. The GPU's passes take the layers that it has kernels for, and the
// CPU's lower the rest. Plain operators stay as they are, and are placed when a session runs them.
wick_pass *wick_vk_lowering(void);

wick_visit wick_lower_gpu_blockwise;
wick_visit wick_lower_gpu_layers;

#endif
