// Max and average pooling with a window that slides over two or three axes.
#include "ops/nn/pool.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"

enum { INPUT, KERNEL, STRIDE, PADDING };
enum { MAX_DILATION = 4, MAX_ROUNDS_UP };
enum { AVERAGE_ROUNDS_UP = 4, AVERAGE_COUNTS_PADDING, AVERAGE_DIVISOR };

wick_status wick_pool_read_sliding(const wick_call *call, wick_pooling *pooling) {
  const wick_op *op = call->step->op;
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  int rank = op == &wick_op_max_pool3d || op == &wick_op_avg_pool3d ? 3 : 2;
  bool is_max = op->extra_outputs > 0 || op == &wick_op_q8_max_pool || op == &wick_op_half_max_pool;
  *pooling = (wick_pooling){.call = call,
                            .is_max = is_max,
                            .indexes_window = op == &wick_op_argmax_pool2d,
                            .counts_padding = !is_max && wick_arg_int(call, AVERAGE_COUNTS_PADDING),
                            .divisor = wick_arg_int_or(call, AVERAGE_DIVISOR, 0)};
  WICK_TRY(wick_pool_check(call, rank,
                           is_max ? WICK_NUMBERS : WICK_FLOATS | WICK_DTYPE_BIT(WICK_INT64)));
  wick_window_args args = {KERNEL, STRIDE, PADDING, is_max ? MAX_DILATION : -1};
  WICK_TRY(wick_window_read(call, args, rank, input, NULL, &pooling->window));
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    WICK_REQUIRE(call, pooling->indexes_window || axis->pad_before <= axis->kernel / 2,
                 "padding of %" PRId64 " is more than half the kernel of %" PRId64,
                 axis->pad_before, axis->kernel);
  }
  WICK_REQUIRE(call, wick_arg_int_or(call, AVERAGE_DIVISOR, 1) != 0, "the divisor is 0");
  wick_tensor out = *input;
  return wick_window_fit(call, wick_arg_int(call, is_max ? MAX_ROUNDS_UP : AVERAGE_ROUNDS_UP),
                         &pooling->window, &out);
}

#define MAX_POOL                                                  \
  .signature = "TLLLLB", .extra_outputs = 1, .drops_extra = true, \
  .writes_part = wick_writes_any_part, .widens = true, WICK_POOLS
#define AVERAGE_POOL \
  .signature = "TLLLBBi", .writes_part = wick_writes_any_part, .widens = true, WICK_POOLS

const wick_op wick_op_max_pool2d = {.names = {"aten::max_pool2d_with_indices.out"}, MAX_POOL};
const wick_op wick_op_max_pool3d = {.names = {"aten::max_pool3d_with_indices.out"}, MAX_POOL};
const wick_op wick_op_avg_pool2d = {.names = {"aten::avg_pool2d.out"}, AVERAGE_POOL};
const wick_op wick_op_avg_pool3d = {.names = {"aten::avg_pool3d.out"}, AVERAGE_POOL};

// XNNPACK's form, whose indices count within each window.
const wick_op wick_op_argmax_pool2d = {.names = {"wick::argmax_pool2d"}, MAX_POOL};

const wick_op wick_op_half_max_pool = {
    .names = {"wick::half_max_pool"}, .signature = "TLLLLB", WICK_POOLS_HALVES};
const wick_op wick_op_half_avg_pool = {
    .names = {"wick::half_avg_pool"}, .signature = "TLLLBBi", WICK_POOLS_HALVES};

const wick_op wick_op_q8_max_pool = {
    .names = {"wick::q8_max_pool"}, .signature = "TLLLLB", WICK_POOLS_Q8};
const wick_op wick_op_q8_avg_pool = {.names = {"wick::q8_avg_pool"},
                                     .signature = "TLLLBBi",
                                     .attribute_size = sizeof(wick_q8_attributes),
                                     WICK_POOLS_Q8};
