// repeat(input, counts) tiles the input. Counts beyond its rank add dimensions in front.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_tensor one_tile(const wick_call *call) {
  wick_tensor tile = *wick_arg_tensor(call, 0);
  while (tile.rank < wick_arg_length(call, 1)) wick_tensor_insert_dim(&tile, 0, 1, 0);
  return tile;
}

static wick_status repeat_shape(const wick_call *call) {
  wick_tensor counts = {0}, *out = wick_out(call, 0);
  WICK_TRY(wick_read_sizes(call, 1, &counts));
  WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, 0), "the input", 0, counts.rank));
  *out = one_tile(call);
  for (int d = 0; d < out->rank; d++) {
    WICK_REQUIRE(call, counts.sizes[d] >= 0 && counts.sizes[d] <= WICK_MAX_SIZE,
                 "a dimension cannot be repeated %" PRId64 " times", counts.sizes[d]);
    out->sizes[d] *= counts.sizes[d];
  }
  return WICK_OK;
}

// Writes one tile, and then doubles what is written along each dimension in turn.
static wick_status repeat_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_tensor tile = one_tile(call), written = *out;
  for (int d = 0; d < out->rank; d++) {
    if (tile.sizes[d] > 1) written.sizes[d] = tile.sizes[d];  // a size of 1 broadcasts at once
  }
  wick_copy(call->cpu, &written, &tile);
  for (int d = out->rank - 1; d >= 0; d--) {
    while (written.sizes[d] < out->sizes[d]) {
      int64_t done = written.sizes[d], length = wick_min(done, out->sizes[d] - done);
      wick_tensor from = wick_narrow(&written, d, 0, length);
      wick_tensor to = wick_narrow(&written, d, done, length);
      wick_copy(call->cpu, &to, &from);
      written.sizes[d] += length;
    }
  }
  return WICK_OK;
}

const wick_op wick_op_repeat = {
    .names = {"aten::repeat.out"}, .signature = "TL", .shape = repeat_shape, .run = repeat_run};
