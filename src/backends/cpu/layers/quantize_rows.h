// Quantizes the input of blockwise layers while running, with the arithmetic of the operator that
// the file names. Its scales and zero points each serve an equal share of the rows.
#ifndef WICK_BACKENDS_CPU_LAYERS_QUANTIZE_ROWS_H
#define WICK_BACKENDS_CPU_LAYERS_QUANTIZE_ROWS_H

#include "kernels/gemm/blockwise.h"
#include "ops/quantized/quantization.h"

// These arguments say how. wick::quantize_rows has them after its input, and then the layer's
// depth, bits, quantized value size and number of groups.
enum { WICK_ROWS_SCALES, WICK_ROWS_ZERO_POINTS, WICK_ROWS_RULE, WICK_ROWS_ARGS };
// The rule lists these fields of a wick_quantization.
enum { WICK_RULE_MIN, WICK_RULE_MAX, WICK_RULE_STORED, WICK_RULE_PER_TENSOR, WICK_RULE_ADDS_FIRST };

// What all rows share.
typedef struct wick_row_rule {
  wick_blockwise_format format;
  int item_size;
  int64_t min, max;
  wick_dtype stored;
  bool is_per_tensor, adds_then_rounds, rounds_doubles;
} wick_row_rule;

// What follows from one scale and zero point.
typedef struct wick_row_scale {
  wick_blockwise_rounding rounding;
  double inverse, before;
} wick_row_scale;

wick_row_scale wick_row_scale_of(const wick_row_rule *rule, double scale, double zero);

// `room` holds a row of floats, and may be `x`.
void wick_quantize_scaled_row(wick_isa isa, const wick_row_rule *rule, const wick_row_scale *scale,
                              const float *x, float *room, char *to);

// The rule of a call of wick::quantize_rows.
wick_row_rule wick_quantize_rows_rule(const wick_call *call);

// The shape rule of a call that quantizes its first argument so.
wick_status wick_quantized_rows_shape(const wick_call *call, const wick_row_rule *rule);

typedef struct wick_row_quantizer {
  wick_row_rule rule;
  wick_quantization how;
  wick_isa isa;
  int64_t rows_per_scale;
  wick_row_scale scale;  // for the rows before `row_end`, since the last one that was quantized
  int64_t row_end;
} wick_row_quantizer;

// Reads the arguments from `first_arg` into a quantizer whose rule has its format and quantized
// value size. It checks the scales and zero points if `checks_values`.
wick_status wick_row_quantizer_read(const wick_call *call, int first_arg, int64_t rows,
                                    bool checks_values, wick_row_quantizer *quantizer);

// A worker takes its rows in order, with its own copy of the quantizer. `room` holds a row of
// floats, and may be `x`.
void wick_quantize_row(wick_row_quantizer *quantizer, int64_t row, const float *x, float *room,
                       char *to);

#endif
