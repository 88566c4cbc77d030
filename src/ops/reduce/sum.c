// Sums, means and products: (input, dims, keepdim, dtype), or (input, dtype) over all dimensions.
#include "kernels/vector/elementwise.h"
#include "ops/core/reduce.h"
#include "ops/map/complex_math.h"
#include "ops/ops.h"

static void total_f32(wick_chunk *chunk) {
  wick_f32_binary[chunk->call->cpu->isa](WICK_BINARY_ADD, chunk->count, chunk->in[0], chunk->in[1],
                                         chunk->out);
}
WICK_LOOP(total_f64, double, a + b)
WICK_LOOP(total_i64, int64_t, (uint64_t)a + (uint64_t)b)
WICK_COMPLEX_LOOP(total_c128, wick_complex_add(a, b))

static bool is_mean(const wick_call *call) {
  return call->step->op == &wick_op_mean || call->step->op == &wick_op_mean_all;
}

static wick_status read_dims(const wick_call *call, uint32_t *dims) {
  *dims = UINT32_MAX;
  return call->step->args.count == 2 ? WICK_OK : wick_reduce_dims(call, 1, false, dims);
}

static wick_status sum_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  bool counts = !is_mean(call) && wick_dtype_category(input->dtype) < WICK_CATEGORY_FLOAT;
  out->dtype = counts ? WICK_INT64 : input->dtype;
  WICK_TRY(wick_read_dtype(call, call->step->args.count - 1, &out->dtype));
  wick_reduce_shape(input, dims, wick_arg_int_or(call, 2, false), out);
  return wick_require_dtype(call, out->dtype,
                            WICK_COMPLEXES | (is_mean(call) ? WICK_FLOATS : WICK_REALS));
}

static wick_status sum_run(const wick_call *call) {
  wick_reduction sum = {.combine = {total_f32, total_f64, total_i64, total_c128},
                        .is_mean = is_mean(call)};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  wick_reduce(call, &sum, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_sum = {
    .names = {"aten::sum.IntList_out"}, .signature = "TlBi", .shape = sum_shape, .run = sum_run};
const wick_op wick_op_mean = {
    .names = {"aten::mean.out"}, .signature = "TlBi", .shape = sum_shape, .run = sum_run};
const wick_op wick_op_mean_all = {
    .names = {"aten::mean.dtype_out"}, .signature = "Ti", .shape = sum_shape, .run = sum_run};

static wick_status prod_run(const wick_call *call) {
  wick_reduction product = {.combine = wick_op_mul.map.loops, .identity = 1};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  // The loops of mul choose their kernel by the op.
  wick_call combining = wick_call_as(call, &wick_op_mul, call->step->args, &(wick_step){0});
  wick_reduce(&combining, &product, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_prod = {
    .names = {"aten::prod.int_out"}, .signature = "TIBi", .shape = sum_shape, .run = prod_run};
const wick_op wick_op_prod_all = {
    .names = {"aten::prod.out"}, .signature = "Ti", .shape = sum_shape, .run = prod_run};
