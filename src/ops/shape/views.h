// The views between which some operators copy, for every back end.
#ifndef WICK_OPS_SHAPE_VIEWS_H
#define WICK_OPS_SHAPE_VIEWS_H

#include "ops/core/op.h"

// The input of a flip, with negative strides.
wick_status wick_flipped(const wick_call *call, wick_tensor *from);

// The output and the input of a pixel shuffle or unshuffle, in one shape.
void wick_shuffled(const wick_call *call, wick_tensor *to, wick_tensor *from);

// The part of the output that slice_scatter and its like assign.
wick_status wick_scattered_part(const wick_call *call, wick_view *part);

#endif
