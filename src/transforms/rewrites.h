// Each pass is one sweep with one of these, or a function that does its own sweep.
#ifndef WICK_TRANSFORMS_REWRITES_H
#define WICK_TRANSFORMS_REWRITES_H

#include "ir/build.h"
#include "ops/ops.h"
#include "transforms/match.h"

wick_visit wick_choose_winograd, wick_drop_unused_outputs, wick_fold_constants,
    wick_recognize_attention, wick_fuse_inverted_residuals, wick_fuse_elementwise,
    wick_lower_batch_norms, wick_recognize_gelu, wick_recognize_norms, wick_recognize_rotary,
    wick_fuse_epilogues, wick_fuse_squeeze_excite, wick_recognize_convolutions,
    wick_recognize_linears, wick_pad_convolutions, wick_recognize_activations, wick_remove_copies;

wick_visit wick_fold_all_but_weights, wick_fuse_requantization, wick_keep_tables_quantized,
    wick_recognize_int8_matmuls, wick_lower_quantization;

wick_visit wick_recognize_rotary_pairs;

wick_status wick_fuse_token_quantization(wick_graph *graph);
wick_status wick_eliminate_common_subexpressions(wick_graph *graph);
wick_status wick_fuse_horizontally(wick_graph *graph);

// A sweep whose context is an empty wick_table with room for an entry for each node.
wick_status wick_sweep_with_table(wick_graph *graph, wick_visit *visit);

#endif
