// glu(input, dim) is the first half of a dimension times the sigmoid of the second.
#include <math.h>

#include "kernels/vector/elementwise.h"
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/ops.h"

static void glu_f32(wick_chunk *chunk) {
  wick_isa isa = chunk->call->cpu->isa;
  wick_f32_activate[isa](&(wick_activation){-INFINITY, INFINITY, .function = WICK_UNARY_SIGMOID}, 1,
                         chunk->count, 0, chunk->in[1], chunk->out);
  wick_f32_binary[isa](WICK_BINARY_MUL, chunk->count, chunk->in[0], chunk->out, chunk->out);
}
WICK_LOOP(glu_f64, double, a / (1 + exp(-b)))

static wick_status glu_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  int dim = 0;
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  WICK_REQUIRE(call, out->sizes[dim] % 2 == 0, "dimension %d of %s cannot be halved", dim,
               wick_shape(out).text);
  out->sizes[dim] /= 2;
  return WICK_OK;
}

static wick_status glu_run(const wick_call *call) {
  static const wick_map glu = {.inputs = 2, .passes = 2, WICK_FLOAT_LOOPS(glu)};
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  int64_t half = out->sizes[dim];
  wick_tensor halves[] = {wick_narrow(input, dim, 0, half), wick_narrow(input, dim, half, half)};
  return wick_map_tensors(call, &glu, out->dtype, out, halves);
}

const wick_op wick_op_glu = {
    .names = {"aten::glu.out"}, .signature = "TI", .shape = glu_shape, .run = glu_run};
