// What the passes know of the layers with packed weights.
#ifndef WICK_TRANSFORMS_RECOGNIZE_LAYERS_H
#define WICK_TRANSFORMS_RECOGNIZE_LAYERS_H

#include "ir/graph.h"
#include "ops/fused/layer.h"

// Whether a value can be packed: a float32 constant with elements.
bool wick_is_weight(const wick_ir_value *value);

// Whether a node is a single layer that can still take more into its epilogue.
bool wick_is_layer(const wick_node *node);
bool wick_is_linear_layer(const wick_node *node);

// Whether a node is a dense convolution layer that reads just one pixel for each that it writes.
bool wick_is_pointwise(const wick_graph *graph, const wick_node *node);

// Sets the arguments that all layers share, with an empty epilogue. `bias` may be NULL.
void wick_layer_args(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                     wick_ir_value *bias, wick_ir_value **args);

// Lists a convolution layer's arguments, or as many Nones if `layer` is NULL.
void wick_conv_args(wick_graph *graph, const wick_node *layer, wick_ir_value **args);

// A constant that broadcasts against `like` and varies only along `dim`, as a vector for that
// dimension. Otherwise NULL.
wick_ir_value *wick_as_channel_vector(wick_graph *graph, wick_ir_value *value,
                                      const wick_tensor *like, int dim);

// Whether a node is a float32 batch norm with constant parameters and one output.
bool wick_is_constant_batch_norm(const wick_graph *graph, const wick_node *node);

// Its scale and shift, as constants of this rank with the channels first.
bool wick_batch_norm_constants(wick_graph *graph, const wick_node *node, int rank,
                               wick_ir_value **scale, wick_ir_value **shift);

#endif
