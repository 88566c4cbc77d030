// An int8 or uint8 matrix times an int8 one, in int32, whose sums wrap as PyTorch's do.
#include "ops/core/rules.h"

static wick_status int_mm_shape(const wick_call *call) {
  const wick_tensor *a = wick_arg_tensor(call, 0), *b = wick_arg_tensor(call, 1);
  WICK_TRY(
      wick_require_dtype(call, a->dtype, WICK_DTYPE_BIT(WICK_INT8) | WICK_DTYPE_BIT(WICK_UINT8)));
  WICK_REQUIRE(call, b->dtype == WICK_INT8, "mat2 must be int8, not %s", wick_dtype_name(b->dtype));
  WICK_REQUIRE(call, a->rank == 2 && b->rank == 2 && a->sizes[1] == b->sizes[0],
               "shapes %s and %s cannot be multiplied", wick_shape(a).text, wick_shape(b).text);
  *wick_out(call, 0) =
      (wick_tensor){.dtype = WICK_INT32, .rank = 2, .sizes = {a->sizes[0], b->sizes[1]}};
  return WICK_OK;
}

// A mask of 0xFF reads `a` as unsigned.
static inline uint32_t dot_int8(const int8_t *a, int16_t mask, const int8_t *b, int64_t stride,
                                int64_t count) {
  uint32_t sum = 0;
  for (int64_t k = 0; k < count; k++) sum += (uint32_t)((int16_t)(a[k] & mask) * b[k * stride]);
  return sum;
}

static void int_mm_columns(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = context;
  const wick_tensor *a = wick_arg_tensor(call, 0), *b = wick_arg_tensor(call, 1);
  uint32_t *out = wick_out(call, 0)->data;
  int64_t depth = a->sizes[1], stride = b->strides[0];
  int16_t mask = a->dtype == WICK_UINT8 ? 0xFF : -1;
  for (int64_t n = begin; n < end; n++) {
    for (int64_t m = 0; m < a->sizes[0]; m++) {
      const int8_t *row = depth ? wick_at(a, m * a->strides[0]) : NULL;
      const int8_t *column = depth ? wick_at(b, n * b->strides[1]) : NULL;
      // A linear layer's weight has the first form, which compilers vectorize.
      out[m * b->sizes[1] + n] = stride == 1 ? dot_int8(row, mask, column, 1, depth)
                                             : dot_int8(row, mask, column, stride, depth);
    }
  }
}

static wick_status int_mm_run(const wick_call *call) {
  wick_parallel(&call->cpu->threads, wick_out(call, 0)->sizes[1],
                wick_numel(wick_arg_tensor(call, 0)) / 8, int_mm_columns, call);
  return WICK_OK;
}

const wick_op wick_op_int_mm = {.names = {"aten::_int_mm.out"},
                                .signature = "TT",
                                .layouts = "R",
                                .shape = int_mm_shape,
                                .run = int_mm_run};
