// Zeroes what lies above a diagonal, in each matrix of a batch.
#include <string.h>

#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status tril_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  wick_tensor_lay_out(out, NULL);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_REALS | WICK_COMPLEXES));
  return wick_require_rank(call, out, "the input", 2, WICK_MAX_RANK);
}

static void zero_rows(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *out = wick_out(call, 0);
  int64_t rows = wick_size(out, -2), columns = wick_size(out, -1);
  int64_t diagonal = wick_clamp(wick_arg_int(call, 1), -rows, columns);  // keeps the sum in range
  for (int64_t row = begin; row < end; row++) {
    int64_t kept = wick_clamp(row % rows + diagonal + 1, 0, columns);
    memset(wick_at(out, row * columns + kept), 0, (size_t)((columns - kept) * wick_item_size(out)));
  }
}

static wick_status tril_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t columns = wick_size(out, -1);
  wick_copy(call->cpu, out, wick_arg_tensor(call, 0));
  return wick_run_parallel(call, wick_numel(out) / columns, 20 + columns / 8, zero_rows, call);
}

const wick_op wick_op_tril = {
    .names = {"aten::tril.out"}, .signature = "TI", .shape = tril_shape, .run = tril_run};
