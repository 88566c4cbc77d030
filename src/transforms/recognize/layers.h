// What the transforms share about layers: finding them, and putting new ones together.
#ifndef WICK_TRANSFORMS_RECOGNIZE_LAYERS_H
#define WICK_TRANSFORMS_RECOGNIZE_LAYERS_H

#include "ir/graph.h"
#include "ops/fused/layer.h"

// Whether a value can be packed: a constant of floats, with elements.
bool wick_is_weight(const wick_ir_value *value);

// Whether a node, which may be NULL, is wick::conv_layer or wick::linear_layer.
bool wick_is_layer(const wick_node *node);

// Whether a constant of floats or of integers holds no infinity or NaN.
bool wick_has_finite_elements(const wick_ir_value *constant);

// On both sides of an axis together. A back end may hold the padding in memory.
static inline int64_t wick_most_layer_padding(int64_t size) {
  return wick_min(4 * size + 1024, WICK_MAX_SIZE - size);
}

// A layer that is not in the graph yet.
typedef struct wick_layer_parts {
  wick_ir_value *args[WICK_LAYER_ARGS];
  wick_layer_params params;
} wick_layer_parts;

// Those of a float layer of the weight's dtype, without a window or an epilogue. `bias` may be
// NULL.
wick_layer_parts wick_layer_begin(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                                  wick_ir_value *bias);
wick_layer_parts wick_layer_parts_of(const wick_graph *graph, const wick_node *layer);
wick_ir_value *wick_add_layer(wick_graph *graph, const wick_op *op, const wick_layer_parts *layer);

// A sweep for a back end that can pack weights while it runs: float32 convolutions whose weight or
// bias is not constant become layers too. No transform may follow it.
wick_visit wick_recognize_variable_convolutions;

// A constant that broadcasts against `like` and varies only along `dim`, as a vector for that
// dimension. Otherwise NULL.
wick_ir_value *wick_as_channel_vector(wick_graph *graph, wick_ir_value *value,
                                      const wick_tensor *like, int dim);

// Whether a node is a batch norm of floats with constant parameters and one output.
bool wick_is_constant_batch_norm(const wick_graph *graph, const wick_node *node);

// Its scale and shift, as constants of this rank with the channels first.
bool wick_batch_norm_constants(wick_graph *graph, const wick_node *node, int rank,
                               wick_ir_value **scale, wick_ir_value **shift);

#endif
