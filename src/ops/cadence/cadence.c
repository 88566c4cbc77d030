#include "ops/cadence/cadence.h"

#include "ops/core/rules.h"

enum {
  Q8 = (WICK_INTEGERS & ~WICK_DTYPE_BIT(WICK_INT64)) | WICK_DTYPE_BIT(WICK_UINT16),
  ANY = WICK_MAX_RANK,
};

// The columns of kinds.def.
typedef struct requirements {
  uint32_t dtypes;
  int ranks[3][2];
} requirements;

static const requirements needs[] = {
#define CADENCE_KIND(kind, expander, dtypes, ...) {dtypes, {__VA_ARGS__}},
#include "ops/cadence/kinds.def"
#undef CADENCE_KIND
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
