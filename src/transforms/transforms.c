#include "transforms/transforms.h"

#include "transforms/rewrites.h"
#include "transforms/symbols.h"

// clang-format off
const wick_pass wick_transforms[] = {
    {.name = "import", .is_required = true},  // does nothing, so that tools can name the start
    {WICK_SWEEP(drop_unused_outputs)},
    {WICK_SWEEP(remove_copies)},
    {WICK_PASS(eliminate_common_subexpressions)},
    {WICK_SWEEP(recognize_int8_matmuls)},
    {WICK_SWEEP(fold_all_but_weights)},
    {WICK_SWEEP(lower_quantization)},
    {WICK_SWEEP(remove_copies)},
    {WICK_SWEEP(recognize_activations)},
    {WICK_SWEEP(recognize_gelu)},
    {WICK_SWEEP(recognize_norms), .makes = &wick_op_rms_norm},
    {WICK_SWEEP(recognize_rotary), .makes = &wick_op_rotary},
    {WICK_SWEEP(infer_symbols)},
    {WICK_SWEEP(recognize_rotary_pairs), .makes = &wick_op_rotary},
    {WICK_SWEEP(recognize_attention), .makes = &wick_op_attention},
    {WICK_SWEEP(recognize_linears)},
    {WICK_SWEEP(recognize_convolutions)},
    {WICK_SWEEP(keep_tables_quantized), .makes = &wick_op_embedding_byte_as},
    // Weights that no integer layer took are dequantized once, here.
    {WICK_SWEEP(fold_constants)},
    {WICK_SWEEP(recognize_linears)},
    {WICK_SWEEP(recognize_convolutions)},
    {WICK_SWEEP(fuse_epilogues)},
    {WICK_SWEEP(fuse_requantization)},
    {WICK_SWEEP(remove_copies)},
    {0}};
// clang-format on
