// The kernels whose parameters are a wick_micro_layer, and the layouts of their constants.
#ifndef WICK_KERNELS_MICRO_LAYERS_H
#define WICK_KERNELS_MICRO_LAYERS_H

#include "kernels/micro/layer.h"

// These read weights as kernels/micro_pack/micro_pack.h describes them, and need no scratch.
WICK_MICRO wick_micro_fn wick_s8_conv, wick_s8_depthwise, wick_s8_transposed_conv;

// These leave the input's zero point to the biases. kernels/micro/tiles.h has their layouts.
WICK_MICRO wick_micro_fn wick_s8_conv_dsp, wick_s8_depthwise_dsp, wick_s8_linear_dsp;
WICK_MICRO wick_micro_fn wick_s8_conv_helium, wick_s8_depthwise_helium, wick_s8_linear_helium;

// Their constants are the least and the greatest output, and then the biases.
WICK_MICRO wick_micro_fn wick_f32_conv, wick_f32_conv_helium, wick_f32_conv_depthwise;

// The constants of every wick_epilogue_fn start with this, and go on with an entry for each
// channel.
typedef struct wick_epilogue_range {
  int32_t zero, min, max;
} wick_epilogue_range;

typedef struct wick_fixed_channel {
  int32_t bias;
  wick_fixed_factor factor;
} wick_fixed_channel;
WICK_MICRO wick_epilogue_fn wick_epilogue_fixed;

typedef struct wick_scaled_channel {
  int32_t bias;
  float scale, real_bias;
} wick_scaled_channel;
WICK_MICRO wick_epilogue_fn wick_epilogue_scaled;

// On Helium the entries of four channels are interleaved, a vector for each field.
WICK_MICRO wick_epilogue_fn wick_epilogue_quick_dsp,
    wick_epilogue_quick_helium;  // wick_quick_channel
WICK_MICRO wick_epilogue_fn wick_epilogue_scaled_helium;

// The constants of the kernels below: the fields of these names in wick_micro_spec.
typedef struct wick_q8_constants {
  wick_fixed_factor factor, input_factor, other_factor;
  float scale;
  int32_t input_zero, other_zero, output_zero, min, max, least_difference, is_int16;
} wick_q8_constants;

WICK_MICRO wick_micro_fn wick_s8_max_pool, wick_s8_average_pool, wick_s8_softmax;
WICK_MICRO wick_micro_fn wick_s8_add, wick_s8_multiply, wick_s8_lookup;
WICK_MICRO wick_micro_fn wick_int_divide, wick_int_quantize, wick_int_dequantize;

// Its weights are each operand's 256 terms, and its constants a range and a wick_quick_channel.
WICK_MICRO wick_micro_fn wick_s8_add_tables;

#endif
