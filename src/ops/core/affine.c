#include "ops/core/affine.h"

#include "ops/core/map.h"
#include "ops/map/complex_math.h"

WICK_LOOP(affine_f32, float, (a * b + c))
WICK_LOOP(affine_f64, double, (a * b + c))

wick_status wick_scale_and_shift(const wick_call *call, const wick_tensor *out,
                                 const wick_tensor *input, const wick_tensor *scale,
                                 const wick_tensor *shift) {
  static const wick_map affine = {.inputs = 3, WICK_FLOAT_LOOPS(affine)};
  return wick_map_tensors(call, &affine, wick_dtype_compute(out->dtype), out,
                          (wick_tensor[]){*input, *scale, *shift});
}

WICK_LOOP(centered_f32, float, (a - ((const float *)chunk->in[3])[i]) * b + c)
WICK_LOOP(centered_f64, double, (a - ((const double *)chunk->in[3])[i]) * b + c)

wick_status wick_center_and_scale(const wick_call *call, const wick_tensor *out,
                                  const wick_tensor *input, const wick_tensor *mean,
                                  const wick_tensor *scale, const wick_tensor *shift) {
  static const wick_map centered = {.inputs = 4, WICK_FLOAT_LOOPS(centered)};
  return wick_map_tensors(call, &centered, wick_dtype_compute(out->dtype), out,
                          (wick_tensor[]){*input, *scale, *shift, *mean});
}

WICK_LOOP(affine_sum_f32, float, a + b)
WICK_LOOP(affine_sum_f64, double, a + b)
WICK_LOOP(affine_sum_i64, int64_t, (uint64_t)a + (uint64_t)b)
WICK_COMPLEX_LOOP(affine_sum_c128, wick_complex_add(a, b))

wick_status wick_add_into(const wick_call *call, const wick_tensor *to, const wick_tensor *from) {
  static const wick_map sum = {.inputs = 2, WICK_LOOPS_AND_COMPLEX(affine_sum)};
  return wick_map_tensors(call, &sum, to->dtype, to, (wick_tensor[]){*to, *from});
}
