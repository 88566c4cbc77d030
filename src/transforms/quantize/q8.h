// What the passes know of quantized tensors, once lower_quantization.c has brought them to the
// operators of ops/q8/elementwise.h.
#ifndef WICK_TRANSFORMS_QUANTIZE_Q8_H
#define WICK_TRANSFORMS_QUANTIZE_Q8_H

#include "ir/graph.h"
#include "ops/q8/elementwise.h"
#include "transforms/recognize/layers.h"

static inline const wick_q8_attributes *wick_q8_of(const wick_node *node) {
  return node->step.attributes;
}

// Adds one of the element-wise operators, or a wick::q8_matmul. `addend` may be NULL.
wick_ir_value *wick_add_q8(wick_graph *graph, const wick_op *op, wick_ir_value *x,
                           wick_ir_value *addend, const wick_q8_attributes *attributes,
                           wick_dtype dtype);

// Bytes less a zero point, as int16.
wick_ir_value *wick_add_centered(wick_graph *graph, wick_ir_value *bytes, int32_t zero);

// Quantizes a float32 tensor as a wick::q8_quantize with these attributes would. Where that tensor
// comes from dequantized ones by operators that can run on quantized values, it does without the
// floats.
wick_ir_value *wick_add_quantize(wick_graph *graph, wick_ir_value *x, wick_q8_attributes quantize);

// The same by a table, if `x` is an element-wise function of one quantized tensor. Otherwise NULL.
wick_ir_value *wick_add_lookup(wick_graph *graph, wick_ir_value *x,
                               const wick_q8_attributes *quantize);

// The quantized tensor behind a dequantized one, which may be a constant, and the attributes of its
// wick::q8_dequantize. NULL for any other value.
wick_ir_value *wick_q8_source(wick_graph *graph, const wick_ir_value *real,
                              wick_q8_attributes *dequantize);

// If a node only picks elements of its first argument, by their place or their order: the op that
// does the same to quantized values. Otherwise NULL.
const wick_op *wick_q8_selector(const wick_graph *graph, const wick_node *node);

// What a quantize or a rescale makes of a number, less the result's zero point.
float wick_q8_round(const wick_q8_attributes *quantize, double x);

// A scale over that of a quantize's result, with the arithmetic of its rounding rule.
double wick_q8_scale_ratio(const wick_q8_attributes *quantize, double scale);

// Whether a node dequantizes a constant that a step may yet take as it is.
bool wick_dequantizes_weight(const wick_graph *graph, const wick_node *node);
bool wick_dequantizes_bias(const wick_graph *graph, const wick_node *node);

// What such a node gives, as a constant. Any other value is returned as it is.
wick_ir_value *wick_real_bias(wick_graph *graph, wick_ir_value *bias);

// An integer layer's arguments, if a product's input and its weight are both
// dequantized. The int8 weight has the shape of the float one.
typedef struct wick_integer_operands {
  wick_ir_value *input, *weight, *scale;
  int32_t input_zero, weight_zero;
  double largest_sum;
} wick_integer_operands;
bool wick_find_integer_operands(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                                int output_dim, wick_integer_operands *found);

// Makes a layer of those operands an integer one, if they were found. If the product's
// `bias`, which may be NULL, is quantized with the scale of the sums, the layer gets its integers.
void wick_use_integer_operands(wick_graph *graph, const wick_integer_operands *found,
                               const wick_ir_value *bias, wick_layer_parts *layer);

#endif
