// Padding by reflecting the input, repeating its edge or wrapping around. The list gives (before,
// after) from the last dimension backwards, and a negative amount crops.
#include "ops/shape/edge_pad.h"

#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

wick_pad_mode wick_edge_pad_mode(const wick_call *call) {
  const wick_op *op = call->step->op;
  return op == &wick_op_reflection_pad    ? WICK_PAD_REFLECT
         : op == &wick_op_replication_pad ? WICK_PAD_REPLICATE
                                          : (wick_pad_mode)wick_arg_int(call, 2);
}

static wick_status edge_pad_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  *out = *input;
  for (int i = 0; i < wick_arg_length(call, 1); i++) {
    int dim = out->rank - 1 - i / 2;
    int64_t amount = wick_arg_int_at(call, 1, i), size = input->sizes[dim];
    WICK_REQUIRE(call,
                 (size > 0 && amount >= -WICK_MAX_SIZE &&
                  amount <= wick_pad_limit(wick_edge_pad_mode(call), size)) ||
                     (amount == 0 && call->step->op == &wick_op_edge_pad),
                 "padding of %" PRId64 " does not fit dimension %d of %s", amount, dim,
                 wick_shape(input).text);
    out->sizes[dim] += amount;
  }
  return WICK_OK;
}

static wick_status aten_pad_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int length = wick_arg_length(call, 1);
  WICK_REQUIRE(call, length == 2 || length == 4 || length == 6,
               "it has %d amounts of padding, but needs 2, 4 or 6", length);
  WICK_TRY(wick_require_rank(call, input, "the input", length / 2 + 1, length / 2 + 2));
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_ANY_DTYPE & ~WICK_BOOLS));
  return edge_pad_shape(call);
}

// Each padded dimension has three parts, and each part is a view of the input with a stride of its
// own. The first `pairs` pairs of amounts are still to be applied. Unless the middle is cropped,
// the sides are copied from it, with its inner dimensions padded already.
static void copy_parts(const wick_call *call, int pairs, const wick_tensor *to,
                       const wick_tensor *from) {
  if (pairs == 0) {
    wick_copy(call->cpu, to, from);
    return;
  }
  int dim = to->rank - pairs--;
  int64_t before = wick_arg_int_at(call, 1, 2 * pairs), size = from->sizes[dim];
  int64_t bounds[] = {0, wick_clamp(before, 0, to->sizes[dim]),
                      wick_clamp(before + size, 0, to->sizes[dim]), to->sizes[dim]};
  wick_tensor middle = wick_narrow(to, dim, bounds[1], bounds[2] - bounds[1]);
  for (int turn = 1; turn <= 3; turn++) {
    int part = turn % 3;
    int64_t length = bounds[part + 1] - bounds[part], start = bounds[part] - before;
    if (length == 0) continue;
    wick_pad_mode mode = wick_edge_pad_mode(call);
    bool repeats = part != 1 && middle.sizes[dim] == size;
    wick_tensor target = wick_narrow(to, dim, bounds[part], length);
    wick_tensor source =
        wick_narrow(repeats ? &middle : from, dim, wick_pad_source(mode, start, size), length);
    if (part != 1 && mode != WICK_PAD_CIRCULAR)
      source.strides[dim] *= mode == WICK_PAD_REFLECT ? -1 : 0;
    copy_parts(call, repeats ? 0 : pairs, &target, &source);
  }
}

static wick_status edge_pad_run(const wick_call *call) {
  copy_parts(call, wick_arg_length(call, 1) / 2, wick_out(call, 0), wick_arg_tensor(call, 0));
  return WICK_OK;
}

#define EDGE_PAD(name)                                                                      \
  const wick_op wick_op_##name = {                                                          \
      .names = {"aten::" #name "1d.out", "aten::" #name "2d.out", "aten::" #name "3d.out"}, \
      .signature = "TL",                                                                    \
      .shape = aten_pad_shape,                                                              \
      .run = edge_pad_run}

EDGE_PAD(reflection_pad);
EDGE_PAD(replication_pad);

// Of any rank and dtype. Its last argument is a wick_pad_mode other than zeros.
const wick_op wick_op_edge_pad = {
    .names = {"wick::edge_pad"}, .signature = "TLI", .shape = edge_pad_shape, .run = edge_pad_run};
