#include "ops/core/affine.h"

#include "kernels/vector/elementwise.h"
#include "ops/core/map.h"
#include "ops/map/complex_math.h"

WICK_LOOP(affine_f32, float, (a * b + c))
WICK_LOOP(affine_f64, double, (a * b + c))
WICK_LOOP(centered_f32, float, (a - ((const float *)chunk->in[3])[i]) * b + c)
WICK_LOOP(centered_f64, double, (a - ((const double *)chunk->in[3])[i]) * b + c)

wick_status wick_center_and_scale(const wick_call *call, const wick_tensor *out,
                                  const wick_tensor *input, const wick_tensor *mean,
                                  const wick_tensor *scale, const wick_tensor *shift) {
  static const wick_map affine = {.inputs = 3, WICK_FLOAT_LOOPS(affine)};
  static const wick_map centered = {.inputs = 4, WICK_FLOAT_LOOPS(centered)};
  return wick_map_tensors(call, mean ? &centered : &affine, wick_dtype_compute(out->dtype), out,
                          (wick_tensor[]){*input, *scale, *shift, mean ? *mean : *input});
}

static void plain_sum_f32(wick_chunk *chunk) {
  wick_f32_binary[chunk->call->cpu->isa](WICK_BINARY_ADD, chunk->count, chunk->in[0], chunk->in[1],
                                         chunk->out);
}
WICK_LOOP(plain_sum_f64, double, a + b)
WICK_LOOP(plain_sum_i64, int64_t, (uint64_t)a + (uint64_t)b)
WICK_COMPLEX_LOOP(plain_sum_c128, wick_complex_add(a, b))

const wick_map wick_plain_sum = {.inputs = 2, WICK_LOOPS_AND_COMPLEX(plain_sum)};
