// The built-in operators.
#ifndef WICK_OPS_OPS_H
#define WICK_OPS_OPS_H

#include "ops/core/op.h"

#define FILE_OP(name) extern const wick_op wick_op_##name;
#include "ops/ops.def"
#undef FILE_OP

// These trust their arguments, so only importers and passes may use them, and no file can name
// them.
extern const wick_op wick_op_argmax_pool2d, wick_op_attention, wick_op_edge_pad,
    wick_op_elementwise, wick_op_embedding_int4, wick_op_flatten_batch, wick_op_layout,
    wick_op_matmul, wick_op_pad_channels_last, wick_op_prelu, wick_op_rms_norm, wick_op_rotary,
    wick_op_sum_rows, wick_op_unpack_int4;

// All that a file may name, and then NULL.
extern const wick_op *const wick_all_ops[];

// The first op of `ops` with this name, or NULL. `*found_name` is then the op's own copy of it.
const wick_op *wick_op_find(const wick_op *const *ops, const char *name, const char **found_name);

#endif
