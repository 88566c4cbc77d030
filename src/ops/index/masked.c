// The ops that pair the true places of a mask, in row-major order, with a list of values.
// masked_select(input, mask) reads them, and masked_scatter(input, mask, source) writes them.
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { INPUT, MASK, SOURCE };

// `shape` becomes the input, broadcast with the mask.
static wick_status broadcast_input(const wick_call *call, wick_tensor *shape) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *mask = wick_arg_tensor(call, MASK);
  WICK_REQUIRE(call, mask->dtype == WICK_BOOL, "the mask is %s, but must be bool",
               wick_dtype_name(mask->dtype));
  *shape = *input;
  WICK_TRY(wick_broadcast(call, shape, mask));
  WICK_REQUIRE(call, wick_tensor_fits(shape), "shape %s is too large", wick_shape(shape).text);
  *shape = wick_tensor_expand(input, shape);
  return WICK_OK;
}

static int64_t count_places(const wick_call *call, const wick_tensor *shape) {
  const wick_tensor *mask = wick_arg_tensor(call, MASK);
  return wick_count_nonzero(mask) * (wick_numel(shape) / wick_max(wick_numel(mask), 1));
}

static void move_masked(const wick_call *call, const wick_tensor *whole, const wick_tensor *list) {
  wick_tensor mask = wick_tensor_expand(wick_arg_tensor(call, MASK), whole);
  wick_cursor truth = wick_cursor_at(&mask, 0), place = wick_cursor_at(whole, 0),
              item = wick_cursor_at(list, 0);
  bool selects = call->step->op == &wick_op_masked_select;
  for (int64_t left = wick_numel(whole), room = wick_numel(list); left > 0 && room > 0;
       left--, wick_cursor_next(&truth), wick_cursor_next(&place)) {
    if (!((const uint8_t *)mask.data)[truth.offset]) continue;
    void *masked = wick_at(whole, place.offset), *listed = wick_cursor_take(&item);
    wick_move_element(selects ? listed : masked, selects ? masked : listed, wick_item_size(list));
    room--;
  }
}

static wick_status masked_select_shape(const wick_call *call) {
  wick_tensor input;
  WICK_TRY(broadcast_input(call, &input));
  *wick_out(call, 0) =
      (wick_tensor){.dtype = input.dtype, .rank = 1, .sizes = {count_places(call, &input)}};
  return WICK_OK;
}

static wick_status masked_select_run(const wick_call *call) {
  wick_tensor input;
  WICK_TRY(broadcast_input(call, &input));
  move_masked(call, &input, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_masked_select = {.names = {"aten::masked_select.out"},
                                       .signature = "TT",
                                       .shape_reads = 1 << MASK,
                                       .shape = masked_select_shape,
                                       .run = masked_select_run};

static wick_status masked_scatter_shape(const wick_call *call) {
  WICK_TRY(broadcast_input(call, wick_out(call, 0)));
  return wick_require_same_dtype(call, wick_out(call, 0), wick_arg_tensor(call, SOURCE),
                                 "the source");
}

static wick_status masked_scatter_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *source = wick_arg_tensor(call, SOURCE);
  int64_t count = count_places(call, out);
  WICK_REQUIRE(call, count <= wick_numel(source),
               "the mask picks %" PRId64 " elements, but the source has %" PRId64, count,
               wick_numel(source));
  wick_copy_target(call);
  move_masked(call, out, source);
  return WICK_OK;
}

const wick_op wick_op_masked_scatter = {.names = {"aten::masked_scatter.out"},
                                        .signature = "TTT",
                                        .overwrites = 1,
                                        .updates_part = true,
                                        .shape = masked_scatter_shape,
                                        .run = masked_scatter_run};
