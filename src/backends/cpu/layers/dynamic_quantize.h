// wick::dynamic_quantize does the work of wick::quantize_rows where each row chooses its own scale
// and zero point. It may first multiply the row by a gate, or normalize it, so that a row is read
// once and stays in the nearest cache.
#ifndef WICK_BACKENDS_CPU_LAYERS_DYNAMIC_QUANTIZE_H
#define WICK_BACKENDS_CPU_LAYERS_DYNAMIC_QUANTIZE_H

#include "backends/cpu/layers/quantize_rows.h"
#include "ops/quantized/choose.h"

enum {
  WICK_TOKENS_INPUT,
  WICK_TOKENS_GLU,     // None, or factors of the input's shape
  WICK_TOKENS_WEIGHT,  // None, or constants of the norm
  WICK_TOKENS_BIAS,
  WICK_TOKENS_ARGS
};

// Its attributes.
typedef struct wick_token_params {
  wick_row_rule rule;
  wick_choice choice;
  uint16_t normalizes, is_rms;
  float epsilon;
} wick_token_params;

extern const wick_op wick_op_dynamic_quantize;

// The norm's weight and then its bias, as packed rows of float32: 0, 1 or 2 of them.
int64_t wick_token_vector_count(const wick_call *call);
const float *wick_token_vectors(const wick_call *call);

#endif
