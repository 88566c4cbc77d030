// Chooses a layer's kernel from kernels/micro for a target, and packs its constants for it.
#ifndef WICK_KERNELS_MICRO_PACK_MICRO_PACK_H
#define WICK_KERNELS_MICRO_PACK_MICRO_PACK_H

#include "kernels/micro/layers.h"

typedef enum wick_micro_target {
  WICK_MICRO_PORTABLE,
  WICK_MICRO_DSP,
  WICK_MICRO_HELIUM,
} wick_micro_target;

typedef enum wick_micro_job {
  WICK_MICRO_CONV,             // weights [out][y][x][in / groups]; also a linear layer
  WICK_MICRO_DEPTHWISE,        // weights [y][x][out], where out is a multiple of in
  WICK_MICRO_TRANSPOSED_CONV,  // weights [out][y][x][in]; a band's input is the whole image
  WICK_MICRO_MAX_POOL,
  WICK_MICRO_AVERAGE_POOL,  // of the pixels inside the image
  WICK_MICRO_SOFTMAX,       // of rows of `in_channels`; it may work in place
  // The rest are element-wise, and have no window.
  WICK_MICRO_ADD,
  WICK_MICRO_MULTIPLY,
  WICK_MICRO_DIVIDE,
  WICK_MICRO_LOOKUP,      // `weights` has the results for -128 to 127
  WICK_MICRO_QUANTIZE,    // round(x * scale) + output_zero
  WICK_MICRO_DEQUANTIZE,  // (x - input_zero) * scale
} wick_micro_job;

typedef enum wick_micro_rule {
  // int8, rounded as CMSIS-NN does it. Every job has this rule.
  WICK_MICRO_FIXED,
  // int8: round(clamp((sum + bias) * scale + real_bias)), each a float32 operation of its own, with
  // ties to even. For CONV and DEPTHWISE.
  WICK_MICRO_SCALED,
  // float32 tensors and weights: clamp(sum + real_bias). For CONV and DEPTHWISE.
  WICK_MICRO_FLOAT,
} wick_micro_rule;

typedef struct wick_micro_spec {
  wick_micro_job job;
  wick_micro_rule rule;
  wick_micro_window window;
  const void *weights;  // for an int8 CONV, NULL means that the band's `other` has them

  // For each output channel. Either kind of bias may be NULL.
  const int32_t *biases;
  const int32_t *multipliers, *shifts;  // NULL means `factor`
  const float *scales;                  // NULL means `scale`
  const float *real_biases;

  wick_fixed_factor factor, input_factor, other_factor;  // only ADD has the last two
  float scale;
  int32_t input_zero, other_zero, weight_zero, output_zero;
  int32_t min, max;          // of the stored output, so with its zero point
  float real_min, real_max;  // for FLOAT; a NaN passes
  int32_t least_difference;  // from a row's maximum, below which SOFTMAX gives 0
  bool is_int16;             // for DIVIDE, QUANTIZE and DEQUANTIZE
} wick_micro_spec;

// Whether its kernel leaves the rounding to a wick_epilogue_fn.
static inline bool wick_micro_has_sums(const wick_micro_spec *spec) {
  return spec->job <= WICK_MICRO_TRANSPOSED_CONV && spec->rule != WICK_MICRO_FLOAT;
}

// The layer but for its three pointers.
static inline wick_micro_layer wick_micro_bare_layer(const wick_micro_spec *spec) {
  wick_micro_layer layer = {.window = spec->window,
                            .input_zero = (int8_t)spec->input_zero,
                            .weight_zero = (int8_t)spec->weight_zero};
  if (spec->job != WICK_MICRO_CONV) layer.window.groups = 1;
  return layer;
}

static inline wick_q8_constants wick_micro_q8_constants(const wick_micro_spec *spec) {
  return (wick_q8_constants){
      spec->factor,     spec->input_factor,     spec->other_factor, spec->scale,
      spec->input_zero, spec->other_zero,       spec->output_zero,  spec->min,
      spec->max,        spec->least_difference, spec->is_int16};
}

typedef struct wick_micro_choice {
  // wick_NAME is defined in kernels/micro/NAME.c, and declared in kernels/micro/layers.h.
  const char *kernel;
  const char *epilogue;  // for the layer's field of that name, or NULL

  wick_micro_layer layer;  // the kernel's `params`, but for the three pointers

  size_t weight_bytes, constant_bytes;  // multiples of 4; the arrays are aligned to 4 bytes
  size_t scratch_bytes;
  int32_t pixel_step;  // bands are cheapest with a multiple of this many pixels
  bool is_in_place;    // one band of all rows may have its output at its input
} wick_micro_choice;

wick_micro_choice wick_micro_choose(const wick_micro_spec *spec, wick_micro_target target);

// Writes every byte of both arrays, for a little-endian target.
void wick_micro_pack(const wick_micro_spec *spec, wick_micro_target target, void *weights,
                     void *constants);

#endif
