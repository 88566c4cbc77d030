// A batch of matrix products, y = a b, in which a row of `a` may be a convolution's window. The
// depth then runs over the taps, and within a tap over the channels.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_PRODUCT_H
#define WICK_BACKENDS_VULKAN_KERNELS_PRODUCT_H

#include "backends/vulkan/kernels/epilogue.h"

enum { WICK_VK_BATCH_RANK = 4, WICK_VK_PANEL = 16 };

// The uniform block of shaders/product.glsl. Strides are in elements.
typedef struct wick_vk_product_parameters {
  wick_vk_epilogue result;
  // Sizes and strides, from the innermost. A convolution has its groups, and then its phases.
  int32_t batch[4], a_batch[4], b_batch[4], y_batch[4], residual_batch[4];
  // Of a window: along the width, the height and the depth. `places` are one phase's outputs, and
  // `tap_step` lies between its taps.
  int32_t inputs[4], outputs[4], places[4], a_strides[4];
  int32_t kernel[4], stride[4], dilation[4], padding[4], tap_step[4];
  int32_t a, a_row, a_channel;            // with a window, `a_row` leads to the next image
  int32_t b, b_depth, b_column, b_panel;  // the last leads WICK_VK_PANEL columns on
  int32_t rows, channels, columns;
  int32_t batch_channels;  // the output channels of a group, if the batch has groups
  int32_t products, row_tiles, column_tiles, splits, split_depth;
  int32_t multiplier;  // of a depthwise convolution: the outputs that read one channel
  float input_min, input_max, input_slope;
} wick_vk_product_parameters;

// The caller gives sizes and strides. Offsets, tiles and the epilogue are then filled in.
typedef struct wick_vk_product {
  wick_vk_product_parameters parameters;
  const wick_tensor *a, *b;  // the second is NULL for `weights`, whose rows are whole quads
  wick_vk_range weights;
  wick_dtype b_dtype;
  wick_vk_result result;
  int axes;  // of the window, or 0
  bool is_transposed, activates;
  bool may_round;  // `a` to float16, which `b` is
  wick_pad_mode pad_mode;
} wick_vk_product;

bool wick_vk_multiply(wick_vk_encoder *encoder, wick_vk_product *product);

// For a depthwise convolution, as one product whose `weights` have a row for each tap.
bool wick_vk_filter(wick_vk_encoder *encoder, wick_vk_product *product);

#endif
