// A pad of any mode with constant amounts, whichever operator holds it.
#ifndef WICK_TRANSFORMS_RECOGNIZE_PADS_H
#define WICK_TRANSFORMS_RECOGNIZE_PADS_H

#include "ir/graph.h"
#include "ops/shape/edge_pad.h"

typedef struct wick_padding {
  wick_pad_mode mode;
  int64_t before[WICK_MAX_RANK], after[WICK_MAX_RANK];  // for each dimension; none is negative
} wick_padding;

// Whether a node, which may be NULL, is one. A pad with a constant counts if that is `zero`.
bool wick_read_padding(const wick_graph *graph, const wick_node *node, double zero,
                       wick_padding *padding);

// Adds `inner`, which is applied first, to `padding`. False if no one pad does both.
bool wick_join_paddings(wick_padding *padding, const wick_padding *inner);

// Adds a wick::edge_pad, which takes in one that makes `x`.
wick_ir_value *wick_add_edge_pad(wick_graph *graph, wick_ir_value *x, wick_padding padding);

// The same for the first `length` entries of `dim`, the one dimension that is padded. A run in
// which a dynamic `x` has fewer fails, as an index of them would.
wick_ir_value *wick_add_edge_pad_of_first(wick_graph *graph, wick_ir_value *x, int dim,
                                          wick_ir_value *length, wick_padding padding);

#endif
