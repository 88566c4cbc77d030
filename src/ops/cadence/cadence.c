#include "ops/cadence/cadence.h"

#include "ops/core/rules.h"

enum {
  Q8 = (WICK_INTEGERS & ~WICK_DTYPE_BIT(WICK_INT64)) | WICK_DTYPE_BIT(WICK_UINT16),
  ANY = WICK_MAX_RANK,
};

// What taking a call apart relies on. The parts check the rest.
typedef struct requirements {
  uint32_t dtypes;
  int ranks[3][2];  // the lowest and highest of the first three arguments, where they are tensors
} requirements;

static const requirements needs[WICK_CADENCE_KIND_COUNT] = {
    [WICK_CADENCE_QUANTIZE] = {WICK_FLOATS, {{0, ANY}}},
    [WICK_CADENCE_DEQUANTIZE] = {Q8, {{0, ANY}}},
    [WICK_CADENCE_REQUANTIZE] = {Q8, {{0, ANY}, {0, 1}, {0, 1}}},
    [WICK_CADENCE_ADD] = {Q8, {{0, ANY}}},
    [WICK_CADENCE_MUL] = {Q8, {{0, ANY}}},
    [WICK_CADENCE_RELU] = {Q8, {{0, ANY}, {0, 1}}},
    [WICK_CADENCE_LAYER_NORM] = {Q8, {{1, ANY}, {0, 1}, {0, 1}}},
    [WICK_CADENCE_SOFTMAX] = {Q8, {{1, ANY}, {0, ANY}}},
    [WICK_CADENCE_EMBEDDING] = {Q8, {{2, 2}, {0, 2}, {0, 2}}},
    [WICK_CADENCE_WHERE] = {WICK_DTYPE_BIT(WICK_BOOL), {{0, ANY}}},
    [WICK_CADENCE_LINEAR] = {Q8, {{1, ANY}, {2, 2}, {1, 1}}},
    [WICK_CADENCE_PACKED_LINEAR] = {Q8, {{1, ANY}, {2, 2}, {1, 1}}},
    [WICK_CADENCE_MATMUL] = {Q8, {{2, ANY}, {0, 0}, {2, ANY}}},
    [WICK_CADENCE_CONV] = {Q8, {{3, 4}, {3, 4}, {1, 1}}},
    [WICK_CADENCE_CONV_CHANNELS_LAST] = {Q8, {{3, 4}, {2, 4}, {1, 1}}},
    [WICK_CADENCE_MAX_POOL] = {Q8 & ~WICK_DTYPE_BIT(WICK_INT32), {{3, 4}}},
    [WICK_CADENCE_MAX_POOL_CHANNELS_LAST] = {Q8 & ~WICK_DTYPE_BIT(WICK_INT32), {{4, 4}}},
    [WICK_CADENCE_IM2ROW] = {WICK_NUMBERS, {{3, 4}}},
    [WICK_CADENCE_TRANSPOSED_IM2ROW] = {WICK_NUMBERS, {{3, 4}}},
    [WICK_CADENCE_FLOAT_LINEAR] = {WICK_FLOATS, {{1, ANY}, {2, 2}, {0, 1}}},
    [WICK_CADENCE_FLOAT_CONV] = {WICK_FLOATS, {{3, 5}, {3, 5}, {1, 1}}},
    [WICK_CADENCE_FLOAT_TRANSPOSED_CONV] = {WICK_FLOATS, {{3, 5}, {3, 5}, {1, 1}}},
    [WICK_CADENCE_FLOAT_AVG_POOL] = {WICK_FLOATS, {{3, 4}}},
    [WICK_CADENCE_FLOAT_SOFTMAX] = {WICK_FLOATS, {{0, ANY}}},
};

// The output's shape is found from the parts.
static wick_status cadence_check(const wick_call *call) {
  static const char *const names[] = {"the input", "the second argument", "the third argument"};
  const requirements *need = &needs[((const wick_cadence_op *)call->step->op)->kind];
  WICK_TRY(wick_require_dtype(call, wick_arg_tensor(call, 0)->dtype, need->dtypes));
  for (int i = 0; i < 3; i++) {
    const wick_tensor *t = wick_arg_tensor_or_null(call, i);
    if (t) WICK_TRY(wick_require_rank(call, t, names[i], need->ranks[i][0], need->ranks[i][1]));
  }
  return WICK_OK;
}

const wick_cadence_op *wick_as_cadence_op(const wick_op *op) {
  return op->shape == cadence_check ? (const wick_cadence_op *)op : NULL;
}

#define CADENCE_OP(id, kind, letters, ...)                                      \
  const wick_cadence_op wick_op_cadence_##id = {                                \
      {.names = {__VA_ARGS__}, .signature = (letters), .shape = cadence_check}, \
      WICK_CADENCE_##kind};
#include "ops/cadence/ops.def"
#undef CADENCE_OP
