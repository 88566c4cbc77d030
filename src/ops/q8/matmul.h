// One block of wick::q8_matmul(a, b), the product of two quantized tensors with exact
// sums. Its attributes are those of wick::q8_mul, where b is the addend.
#ifndef WICK_OPS_Q8_MATMUL_H
#define WICK_OPS_Q8_MATMUL_H

#include "ops/core/op.h"

#define WICK_LONGEST_Q8_SUM (INT32_MAX / (255 * 255))

// The most columns of a block, and the scratch that it needs.
int64_t wick_q8_matmul_width(const wick_call *call);
int64_t wick_q8_matmul_bytes(const wick_call *call);

// The offsets are in elements of the two arguments and the output.
void wick_q8_matmul(const wick_call *call, int64_t a, int64_t b, int64_t c, int64_t rows,
                    int64_t columns, void *scratch);

#endif
