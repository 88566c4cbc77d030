#include "backends/backend.h"

#include "transforms/rewrites.h"
#include "transforms/simplify/split_layers.h"

static const wick_op *const lacks[] = {&wick_op_attention, &wick_op_embedding_byte_as,
                                       &wick_op_rms_norm,  &wick_op_rotary,
                                       &wick_op_sum_rows,  NULL};

static const wick_pass lowering[] = {{WICK_SWEEP(split_casts), .is_required = true},
                                     {WICK_SWEEP(split_layers), .is_required = true},
                                     {WICK_SWEEP(lower_batch_norms), .is_required = true},
                                     {WICK_PASS(place_layouts), .is_required = true},
                                     {WICK_SWEEP(eliminate_common_subexpressions)},
                                     {0}};

const wick_backend wick_mcu_backend = {lacks, lowering};
