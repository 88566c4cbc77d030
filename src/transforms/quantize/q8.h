// What the passes know of quantized tensors, once lower_quantization.c has brought them to the
// steps of ops/q8/elementwise.h.
#ifndef WICK_TRANSFORMS_QUANTIZE_Q8_H
#define WICK_TRANSFORMS_QUANTIZE_Q8_H

#include "ir/graph.h"
#include "ops/q8/elementwise.h"

// The dtype of the machine's integer product. An int16 has no zero point.
wick_dtype wick_level_dtype(const wick_graph *graph);

wick_level_step wick_node_level_step(const wick_graph *graph, const wick_node *node);

wick_edge *wick_level_numbers(wick_graph *graph, const wick_level_step *step);

// `addend` may be NULL.
wick_edge *wick_add_level_step(wick_graph *graph, const wick_op *op, wick_edge *x,
                               wick_edge *addend, const wick_level_step *step, wick_dtype dtype);

// Quantizes a float32 tensor as a wick::quantize with these numbers would. Where that tensor comes
// from dequantized ones by operators that can run on levels, it does without the floats.
wick_edge *wick_add_quantize(wick_graph *graph, wick_edge *x, wick_level_step step);

// The same by a table, if `x` is an element-wise function of one quantized tensor. Otherwise NULL.
wick_edge *wick_add_lookup(wick_graph *graph, wick_edge *x, const wick_level_step *quantize);

// The levels of a dequantized tensor, which may be a constant, and the numbers of its
// wick::dequantize. NULL for any other edge.
wick_edge *wick_levels_of(wick_graph *graph, const wick_edge *real, wick_level_step *dequantize);

// If a node only picks elements of its first argument, by their place or their order: the op that
// does the same to levels. Otherwise NULL.
const wick_op *wick_level_selector(const wick_graph *graph, const wick_node *node);

// The level that such a step gives a number.
double wick_level_of(const wick_level_step *quantize, double x);

// A scale over that of such a step's result, with the arithmetic of its rounding rule.
double wick_in_levels(const wick_level_step *quantize, double scale);

// Whether a node dequantizes a constant that a step may yet take as it is.
bool wick_dequantizes_weight(const wick_graph *graph, const wick_node *node);
bool wick_dequantizes_bias(const wick_graph *graph, const wick_node *node);

// What such a node gives, as a constant. Any other edge is returned as it is.
wick_edge *wick_real_bias(wick_graph *graph, wick_edge *bias);

// An integer layer's arguments, if a product's input and its weight are both
// dequantized. The int8 weight has the shape of the float one.
typedef struct wick_integer_operands {
  wick_edge *input, *weight, *scale, *levels;
  double zero;  // of the input
  double largest_sum;
} wick_integer_operands;
bool wick_find_integer_operands(wick_graph *graph, wick_edge *input, wick_edge *weight,
                                int output_dim, wick_integer_operands *found);

// Gives a layer's arguments their scale and levels, if those were found. If the product's `bias`,
// which may be NULL, is quantized with the scale of the sums, the layer gets its integers.
void wick_use_integer_operands(wick_graph *graph, const wick_integer_operands *found,
                               const wick_edge *bias, wick_edge **args);

#endif
