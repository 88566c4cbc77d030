#include "backends/backend.h"

#include "backends/cpu/passes/passes.h"

// clang-format off
static const wick_pass lowering[] = {
    {WICK_PASS(center_quantized), .is_required = true},
    {WICK_SWEEP(split_convolution_gradients)},
    {WICK_SWEEP(recognize_variable_convolutions)},
    {WICK_SWEEP(lay_columns_flat)},
    {WICK_SWEEP(widen_layers), .is_required = true},
    {WICK_SWEEP(merge_groups)},
    {WICK_SWEEP(lower_layers), .is_required = true},
    {WICK_SWEEP(fuse_squeeze_excite)},
    {WICK_SWEEP(choose_clipped)},
    {WICK_SWEEP(narrow_filters)},
    {WICK_SWEEP(choose_winograd)},
    {WICK_SWEEP(remove_copies)},
    {WICK_SWEEP(fuse_inverted_residuals)},
    {WICK_SWEEP(choose_planar)},
    {WICK_SWEEP(pad_convolutions), .is_required = true},
    {WICK_SWEEP(narrow_weights)},
    {WICK_SWEEP(pair_convolutions)},
    {WICK_SWEEP(narrow_steps)},
    {WICK_SWEEP(lay_pools_last)},
    {WICK_PASS(fuse_token_quantization)},
    {WICK_SWEEP(remove_image_views)},
    {WICK_PASS(narrow_caches)},
    {WICK_SWEEP(lower_batch_norms)},
    {WICK_SWEEP(fuse_elementwise)},  // late, so that layers have taken what they can
    {WICK_PASS(place_layouts), .is_required = true},
    {WICK_PASS(merge_constants)},
    {WICK_SWEEP(eliminate_common_subexpressions)},
    {WICK_SWEEP(fuse_horizontally)},
    {WICK_SWEEP(pair_linears)},
    {0}};
// clang-format on

const wick_backend wick_cpu_backend = {(const wick_op *const[]){NULL}, lowering};
