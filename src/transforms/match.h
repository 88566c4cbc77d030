// The questions that passes ask of a graph.
#ifndef WICK_TRANSFORMS_MATCH_H
#define WICK_TRANSFORMS_MATCH_H

#include "ir/graph.h"
#include "ops/map/vector.h"

// The node of this op whose first output `value` is, or NULL. `value` may be NULL.
wick_node *wick_made_by(const wick_graph *graph, const wick_ir_value *value, const wick_op *op);

// The same, if `value` has just one reader.
wick_node *wick_only_made_by(const wick_graph *graph, const wick_ir_value *value,
                             const wick_op *op);

// An argument of the node of this op that makes `value`, or NULL.
wick_ir_value *wick_arg_of(const wick_graph *graph, const wick_ir_value *value, const wick_op *op,
                           int index);

bool wick_is_f32(const wick_ir_value *value);

// Whether a value is a tensor whose arithmetic is float32: one of float32, float16 or bfloat16.
bool wick_is_float(const wick_ir_value *value);

// Whether both are such tensors, of one dtype.
bool wick_are_like_floats(const wick_ir_value *a, const wick_ir_value *b);

// What `value`, which may be NULL, is a cast of; or NULL.
wick_ir_value *wick_cast_source(const wick_graph *graph, const wick_ir_value *value);

// The half tensor that a float32 `value` is a cast of, and the float32 tensor that a half one is a
// cast of; or else `value`.
wick_ir_value *wick_skip_widening(const wick_graph *graph, wick_ir_value *value);
wick_ir_value *wick_skip_narrowing(const wick_graph *graph, wick_ir_value *value);

// Whether `value` is a constant number, or a constant tensor that repeats one real element.
bool wick_constant_number(const wick_ir_value *ir_value, double *value);
bool wick_is_number(const wick_ir_value *ir_value, double value);

// If `node` is `op` on a tensor and a constant number, in either order where the order does not
// matter, and the result is like that tensor: the tensor. Otherwise NULL. `node` may be NULL.
wick_ir_value *wick_with_number(const wick_graph *graph, const wick_node *node, const wick_op *op,
                                double *number);

// Whether a node, which may be NULL, is an addition with an alpha of 1.
bool wick_is_plain_sum(const wick_graph *graph, const wick_node *node);

// Whether a node's arguments from `first` on are constant. Its options are all but the first.
bool wick_has_constants_from(const wick_graph *graph, const wick_node *node, int first);
static inline bool wick_has_constant_options(const wick_graph *graph, const wick_node *node) {
  return wick_has_constants_from(graph, node, 1);
}

// Lists a node's arguments, and returns their count.
int wick_list_args(const wick_graph *graph, const wick_node *node, wick_ir_value **args);

// The vector function of one input that a node computes in every run, or WICK_UNARY_NONE.
wick_unary wick_constant_function(const wick_graph *graph, const wick_node *node);

// Reads a permute node's order.
void wick_permute_order(const wick_graph *graph, const wick_node *permute, int *order);

// What `value` is a permute of, and by which order; or else `value` itself, in its own order.
wick_ir_value *wick_skip_permute(const wick_graph *graph, wick_ir_value *value, int *order);

// Whether a node keeps its first argument's elements in their row-major order.
bool wick_is_reshape(const wick_node *node);

// The tensor of indices of an index_select, or of an index that has just one, and its dimension.
// Otherwise NULL.
wick_ir_value *wick_lone_index(const wick_graph *graph, const wick_node *node, int *dim);

// Adds a call like `node`, which has one output, with `input` for its first argument.
wick_ir_value *wick_repeat_on(wick_graph *graph, const wick_node *node, wick_ir_value *input);

// The same with another op, which takes the same arguments.
wick_ir_value *wick_repeat_as(wick_graph *graph, const wick_node *node, const wick_op *op,
                              wick_ir_value *input);

// Repeats on `input` the views that lead from `start` to `end`.
wick_ir_value *wick_repeat_views(wick_graph *graph, const wick_ir_value *end,
                                 const wick_ir_value *start, wick_ir_value *input);

// Whether a node clamps floats between two constants, and those, rounded to a half type as it does.
bool wick_clamp_bounds(const wick_graph *graph, const wick_node *node, double *min, double *max);

#endif
