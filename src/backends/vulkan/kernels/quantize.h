// Dynamic quantization, with the CPU's roundings.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_QUANTIZE_H
#define WICK_BACKENDS_VULKAN_KERNELS_QUANTIZE_H

#include "backends/vulkan/kernels/kernels.h"

// Writes (x - zeros) * scales to scratch memory, where it lies as `y` says. The values of the
// scales and zero points, which broadcast, are not checked.
bool wick_vk_dequantize_into(wick_vk_encoder *encoder, wick_vk_range room, const wick_tensor *y,
                             const wick_tensor *x, const wick_tensor *scales,
                             const wick_tensor *zeros);

#endif
