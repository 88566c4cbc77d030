// The CPU's own passes. backends/cpu/backend.c has their order.
#ifndef WICK_BACKENDS_CPU_PASSES_PASSES_H
#define WICK_BACKENDS_CPU_PASSES_PASSES_H

#include "backends/cpu/layers/layers.h"
#include "backends/cpu/layers/quantize_rows.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"
#include "transforms/simplify/split_layers.h"

wick_visit wick_choose_clipped;
wick_visit wick_choose_planar;
wick_visit wick_choose_winograd;
wick_visit wick_fuse_horizontally;
wick_visit wick_fuse_inverted_residuals;
wick_visit wick_fuse_squeeze_excite;
wick_visit wick_lay_columns_flat;
wick_visit wick_lay_pools_last;
wick_visit wick_lower_layers;
wick_visit wick_merge_groups;
wick_visit wick_narrow_filters;
wick_visit wick_narrow_steps;
wick_visit wick_narrow_weights;
wick_visit wick_pair_convolutions;
wick_visit wick_pair_linears;
wick_visit wick_pad_convolutions;
wick_visit wick_remove_image_views;
wick_visit wick_split_convolution_gradients;
wick_visit wick_widen_layers;

wick_status wick_center_quantized(wick_graph *graph);
wick_status wick_fuse_token_quantization(wick_graph *graph);
wick_status wick_narrow_caches(wick_graph *graph);

// Gives a blockwise layer's input a step of its own that quantizes it, so that layers which read
// the same one can share it.
void wick_split_quantization(wick_graph *graph, wick_node *node, const wick_row_rule *rule);

// Whether a node, which may be NULL, is one linear layer of either kind.
bool wick_is_cpu_linear(const wick_node *node);

// Whether a node is a dense convolution that reads just one pixel for each that it writes, as
// it lies.
bool wick_is_pointwise(const wick_graph *graph, const wick_node *node);

// Appends the attributes of a node that is a layer or a group.
void wick_group_append(wick_layer_group *group, const wick_node *node);

// Adds a wick::inverted_residual of the layers of one such node, or of two in a row.
wick_ir_value *wick_add_inverted_residual(wick_graph *graph, const wick_node *first,
                                          const wick_node *second);

#endif
