// Quantizes the input of blockwise layers while running, with the arithmetic of the operator that
// the file names. Its scales and zero points each serve an equal share of the rows.
#ifndef WICK_BACKENDS_CPU_LAYERS_QUANTIZE_ROWS_H
#define WICK_BACKENDS_CPU_LAYERS_QUANTIZE_ROWS_H

#include "ops/fused/layer.h"
#include "ops/quantized/quantization.h"

extern const wick_op wick_op_quantize_rows;

// Its arguments.
enum { WICK_ROWS_INPUT, WICK_ROWS_SCALES, WICK_ROWS_ZERO_POINTS };

// Its attributes: what all rows share.
typedef struct wick_row_rule {
  wick_blockwise_format format;  // of the weights that they meet: only the groups and the bits
  wick_input_rounding rounding;
  wick_dtype stored;  // int8 or uint8
  int32_t item_size;
} wick_row_rule;

// The rule for a layer that quantizes its input.
wick_row_rule wick_layer_row_rule(const wick_layer *layer);

// What follows from one scale and zero point.
typedef struct wick_row_scale {
  wick_blockwise_rounding rounding;
  double inverse, before, zero;
} wick_row_scale;

wick_row_scale wick_row_scale_of(const wick_row_rule *rule, double scale, double zero);

// `room` holds a row of floats, and may be `x`.
void wick_quantize_scaled_row(wick_isa isa, const wick_row_rule *rule, const wick_row_scale *scale,
                              const float *x, float *room, char *to);

// A row of a dense tensor as floats: where it lies, or in `room` if it has a half type.
const float *wick_row_of_floats(wick_isa isa, const wick_tensor *t, int64_t row, float *room);

// The shape rule of a call that quantizes its first argument, and whose attributes begin with a
// rule.
wick_status wick_quantized_rows_shape(const wick_call *call);

typedef struct wick_row_quantizer {
  wick_row_rule rule;
  wick_quantization how;
  wick_isa isa;
  int64_t rows_per_scale;
  wick_row_scale scale;  // for the rows before `row_end`, since the last one that was quantized
  int64_t row_end;
} wick_row_quantizer;

// Reads the scales and, after them, the zero points into a quantizer that has its rule. It checks
// their elements if `checks_values`.
wick_status wick_row_quantizer_read(const wick_call *call, int scales_arg, int64_t rows,
                                    bool checks_values, wick_row_quantizer *quantizer);

// A worker takes its rows in order, with its own copy of the quantizer. `room` holds a row of
// floats, and may be `x`.
void wick_quantize_row(wick_row_quantizer *quantizer, int64_t row, const float *x, float *room,
                       char *to);

#endif
