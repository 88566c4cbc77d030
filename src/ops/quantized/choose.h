// How dynamic quantization finds a scale and a zero point for a range of real values.
#ifndef WICK_OPS_QUANTIZED_CHOOSE_H
#define WICK_OPS_QUANTIZED_CHOOSE_H

#include "ops/quantized/quantization.h"

typedef enum wick_mapping {
  WICK_ASYMMETRIC,
  WICK_SYMMETRIC,
  WICK_SYMMETRIC_NO_CLIPPING,
  WICK_FROM_NEARER_END,  // asymmetric, and the zero point is reckoned from the end with less error
} wick_mapping;

typedef struct wick_choice {
  wick_mapping mapping;
  float min, max;  // of the integers
  float least_scale;
  // PyTorch rounds each operation to these: before the scale meets its floor, and from then on.
  wick_dtype range_dtype, scale_dtype;
} wick_choice;

// Reads a call of a choose_qparams operator, whose outputs are the scales and zero points of
// `quantization`. It cannot fail once the shape rule has passed.
wick_status wick_choice_read(const wick_call *call, wick_choice *choice,
                             wick_quantization *quantization);

// The range includes 0.
float wick_choose_scale(const wick_choice *choice, float low, float high);
float wick_choose_zero_point(const wick_choice *choice, float low, float high, float scale);

#endif
