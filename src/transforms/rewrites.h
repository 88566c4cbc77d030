// The transforms, and what they all use. transforms.c has their order. A back end may run them
// again in its own list.
#ifndef WICK_TRANSFORMS_REWRITES_H
#define WICK_TRANSFORMS_REWRITES_H

#include "ir/build.h"
#include "ir/pass.h"
#include "ops/ops.h"
#include "transforms/match.h"

// simplify/
wick_visit wick_drop_unused_outputs, wick_fold_all_but_weights, wick_fold_constants,
    wick_lower_batch_norms, wick_remove_copies;
wick_status wick_eliminate_common_subexpressions(wick_graph *graph);

// recognize/
wick_visit wick_fuse_elementwise, wick_fuse_epilogues, wick_recognize_activations,
    wick_recognize_attention, wick_recognize_convolutions, wick_recognize_gelu,
    wick_recognize_linears, wick_recognize_norms, wick_recognize_rotary,
    wick_recognize_rotary_pairs;

// quantize/
wick_visit wick_fuse_requantization, wick_keep_tables_quantized, wick_lower_quantization,
    wick_recognize_int8_matmuls;

#endif
