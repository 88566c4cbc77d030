// roll(input, shifts, dims) moves elements along dimensions, and around their ends.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status roll_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  int shifts = wick_arg_length(call, 1), dims = wick_arg_length(call, 2), dim = 0;
  *out = *wick_arg_tensor(call, 0);
  WICK_REQUIRE(call, shifts == wick_max(dims, 1), "%d shifts do not fit %d dimensions", shifts,
               dims);
  if (dims > 0) WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  for (int i = 0; i < dims; i++)
    WICK_TRY(wick_check_dim(call, wick_arg_int_at(call, 2, i), out->rank, &dim));
  int order[WICK_MAX_RANK];
  wick_tensor_order(out, order);
  wick_tensor_lay_out(out, dims > 0 ? order : NULL);
  return WICK_OK;
}

// Without dimensions it rolls the elements in row-major order, which may take a copy.
static int64_t roll_scratch(const wick_call *call) {
  return wick_arg_length(call, 2) == 0 ? wick_tensor_bytes(wick_out(call, 0)) : 0;
}

// Each rolled dimension, from `dim` on, splits the copy in two.
static void copy_rolled(const wick_call *call, const wick_tensor *to, const wick_tensor *from,
                        const int64_t *shifts, int dim) {
  while (dim < to->rank && shifts[dim] == 0) dim++;
  if (dim == to->rank) {
    wick_copy(call->cpu, to, from);
    return;
  }
  int64_t shift = shifts[dim], rest = to->sizes[dim] - shift;
  for (int side = 0; side < 2; side++) {
    wick_tensor part_to = wick_narrow(to, dim, side ? shift : 0, side ? rest : shift);
    wick_tensor part_from = wick_narrow(from, dim, side ? 0 : rest, side ? rest : shift);
    copy_rolled(call, &part_to, &part_from, shifts, dim + 1);
  }
}

static wick_status roll_run(const wick_call *call) {
  wick_tensor from = *wick_arg_tensor(call, 0), to = *wick_out(call, 0);
  bool is_flat = wick_arg_length(call, 2) == 0;
  if (is_flat && !wick_tensor_is_contiguous(&from)) {
    wick_tensor dense = to;
    dense.data = call->scratch;
    wick_copy(call->cpu, &dense, &from);
    from = dense;
  }
  if (is_flat) to = wick_as_row(&to), from = wick_as_row(&from);
  int64_t shifts[WICK_MAX_RANK] = {0};
  for (int i = 0; i < wick_arg_length(call, 1); i++) {
    int dim = is_flat ? 0 : wick_wrap_dim(wick_arg_int_at(call, 2, i), to.rank);
    int64_t size = wick_max(to.sizes[dim], 1);
    shifts[dim] = (shifts[dim] + wick_arg_int_at(call, 1, i) % size + size) % size;
  }
  copy_rolled(call, &to, &from, shifts, 0);
  return WICK_OK;
}

const wick_op wick_op_roll = {.names = {"aten::roll.out"},
                              .signature = "TLL",
                              .scratch_size = roll_scratch,
                              .shape = roll_shape,
                              .run = roll_run};
