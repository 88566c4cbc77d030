// For a back end whose kernel cannot honour one of a layer's attributes. Each function makes that
// a node before the layer, at the cursor, and does nothing if the layer has no such attribute.
#ifndef WICK_TRANSFORMS_SIMPLIFY_SPLIT_LAYERS_H
#define WICK_TRANSFORMS_SIMPLIFY_SPLIT_LAYERS_H

#include "ir/graph.h"

void wick_split_input_activation(wick_graph *graph, wick_node *layer);

// Padding of any mode but zeros, and with it the input's activation, which comes first.
void wick_split_edge_padding(wick_graph *graph, wick_node *layer);

// The widening of an input of a half type.
void wick_split_input_cast(wick_graph *graph, wick_node *layer);

// A sweep that replaces a layer that reads or writes a half type by one of float32 between casts.
wick_visit wick_split_casts;

// A sweep that takes out the activation and the padding, and a leaky ReLU after the layer.
wick_visit wick_split_layers;

#endif
