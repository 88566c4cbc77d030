// The parameters of the kernels that kernels/micro_pack/micro_pack.h prepares.
#ifndef WICK_KERNELS_MICRO_LAYER_H
#define WICK_KERNELS_MICRO_LAYER_H

#include "kernels/micro/band.h"

// The instructions that the compiler's flags allow. The loops for them are GNU assembly.
#if defined(__GNUC__) && defined(__ARM_FEATURE_DSP) && defined(__thumb2__)
#define WICK_HAS_DSP 1
#else
#define WICK_HAS_DSP 0
#endif
#if defined(__GNUC__) && defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>
#define WICK_HAS_HELIUM 1
#define WICK_HAS_HELIUM_FLOAT (__ARM_FEATURE_MVE >> 1 & 1)
#else
#define WICK_HAS_HELIUM 0
#define WICK_HAS_HELIUM_FLOAT 0
#endif

// For the parts of an inner loop, which -Os would otherwise call.
#ifdef __GNUC__
#define MICRO_INLINE static inline __attribute__((always_inline))
#else
#define MICRO_INLINE static inline
#endif

// For a function that is all assembly, because its loop needs every register.
#define MICRO_ASSEMBLY static __attribute__((naked, noinline))
#define MICRO_UNUSED __attribute__((unused))

// A filter's way over an image. A linear layer has a width, filter and strides of 1, and its rows
// as the height, or 0 for any number. With such a window nothing pads the bottom.
typedef struct wick_micro_window {
  uint16_t in_height, in_width, in_channels, out_width, out_channels;
  uint16_t filter_height, filter_width, stride_y, stride_x, dilation_y, dilation_x;
  uint16_t pad_top, pad_left, groups;
} wick_micro_window;

// The factor multiplier * 2^(shift - 31), with a multiplier from 0 and a shift from -31 to 31.
typedef struct wick_fixed_factor {
  int32_t multiplier, shift;
} wick_fixed_factor;

// A block of an integer layer's sums, on its way to int8.
typedef struct wick_sums {
  const int32_t *at;
  int8_t *output;  // of the first sum
  int32_t pixels, channels, first_channel;
  int32_t pixel_stride, channel_stride;  // of the sums
  int32_t output_stride;                 // from pixel to pixel
} wick_sums;

// Adds the biases to sums and rounds them by one rule.
typedef void wick_epilogue_fn(const void *constants, const wick_sums *sums);

typedef struct wick_micro_layer {
  const void *weights;    // in the kernel's own layout; NULL means the band's `other`
  const void *constants;  // in the layout of `epilogue`, or if there is none, of the kernel
  wick_epilogue_fn *epilogue;
  wick_micro_window window;
  int8_t input_zero, weight_zero;
} wick_micro_layer;

static inline int32_t micro_min(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t micro_max(int32_t a, int32_t b) { return a > b ? a : b; }
static inline int32_t micro_clamp(int32_t x, int32_t low, int32_t high) {
  return micro_min(micro_max(x, low), high);
}
static inline int32_t micro_round_up(int32_t x, int32_t step) {
  return (x + step - 1) / step * step;
}

// The weights of one output channel.
static inline ptrdiff_t micro_depth(const wick_micro_window *window) {
  return (ptrdiff_t)window->filter_height * window->filter_width *
         (window->in_channels / window->groups);
}

// Whether each output pixel is made from the input pixel at its own place, if there is one.
static inline bool micro_is_pointwise(const wick_micro_window *window) {
  return (window->filter_height | window->filter_width | window->stride_y | window->stride_x) ==
             1 &&
         (window->pad_top | window->pad_left) == 0 && window->out_width == window->in_width;
}

static inline bool micro_has_row(const wick_micro_window *window, int32_t y) {
  return y >= 0 && (y < window->in_height || window->in_height == 0);
}

// The offset of an input pixel from a band's `input`, in elements.
static inline ptrdiff_t micro_offset(const wick_micro_window *window, const wick_band *band,
                                     int32_t y, int32_t x) {
  return ((ptrdiff_t)(y - band->input_row) * window->in_width + x) * window->in_channels;
}

#endif
