// Binary searches. For each value:
//   searchsorted(sorted, values, out_int32, right, side, sorter) and
//   bucketize(values, sorted, out_int32, right) give its place in the sorted row,
//   isin(values, members, assume_unique, invert) tells whether it is a member.
#include "ops/core/cursor.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { OUT_INT32 = 2, RIGHT, SIDE, SORTER };
enum { INVERT = 3, SEARCH_CYCLES = 100 };

typedef struct search {
  const wick_call *call;
  wick_tensor values, among;
  wick_dtype common;
} search;

static wick_status describe(const wick_call *call, search *self) {
  int values = call->step->op == &wick_op_searchsorted;
  *self = (search){call, wick_as_tensor(wick_arg(call, values)),
                   wick_as_tensor(wick_arg(call, 1 - values)), WICK_FLOAT32};
  WICK_TRY(wick_result_type(call, (wick_ids){call->step->args.at, 2}, &self->common));
  return wick_require_dtype(call, self->common, WICK_NUMBERS);
}

static void shape_like_values(const search *self, wick_dtype dtype) {
  wick_tensor *out = wick_out(self->call, 0);
  *out = self->values;
  out->dtype = dtype;
  wick_tensor_lay_out(out, NULL);
}

static bool side_is(const wick_call *call, const char *side) {
  return wick_arg_given(call, SIDE) && strcmp(wick_arg(call, SIDE)->string, side) == 0;
}

static wick_status searchsorted_shape(const wick_call *call) {
  const wick_tensor *sorter = wick_arg_tensor_or_null(call, SORTER);
  search self;
  WICK_TRY(describe(call, &self));
  WICK_TRY(wick_require_rank(call, &self.among, "the sorted tensor", 1,
                             call->step->op == &wick_op_bucketize ? 1 : WICK_MAX_RANK));
  wick_tensor rows = self.values;
  if (rows.rank > 0) rows.sizes[rows.rank - 1] = wick_size(&self.among, -1);
  WICK_REQUIRE(call, self.among.rank == 1 || wick_same_shape(&rows, &self.among),
               "sorted rows of shape %s do not fit values of shape %s",
               wick_shape(&self.among).text, wick_shape(&self.values).text);
  WICK_REQUIRE(call,
               !sorter || (sorter->dtype == WICK_INT64 && wick_same_shape(sorter, &self.among)),
               "the sorter is %s %s, but must be int64 %s", wick_dtype_name(sorter->dtype),
               wick_shape(sorter).text, wick_shape(&self.among).text);
  WICK_REQUIRE(call,
               !wick_arg_given(call, SIDE) || side_is(call, "right") ||
                   (side_is(call, "left") && !wick_arg_int(call, RIGHT)),
               "the side is \"%.40s\", but must be left or right and agree with `right`",
               wick_arg(call, SIDE)->string);
  shape_like_values(&self, wick_arg_int(call, OUT_INT32) ? WICK_INT32 : WICK_INT64);
  return WICK_OK;
}

// As in PyTorch, a NaN on either side of a comparison sends the search to the right.
static int64_t find_place(const search *self, int64_t row, int64_t key, bool right) {
  const wick_tensor *among = &self->among, *sorter = wick_arg_tensor_or_null(self->call, SORTER);
  int64_t low = 0, high = wick_size(among, -1), start = wick_offset_of(among, row * high);
  const int64_t *order =
      sorter && high ? wick_at(sorter, wick_offset_of(sorter, row * high)) : NULL;
  while (low < high) {
    int64_t middle = low + (high - low) / 2,
            at = order ? order[middle * wick_stride(sorter, -1)] : middle;
    int64_t found = wick_key_at(among, start + at * wick_stride(among, -1), self->common);
    if (found < key || (right && found == key) || wick_key_is_nan(found, self->common)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void find_places(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const search *self = job;
  const wick_tensor *out = wick_out(self->call, 0);
  bool right = wick_arg_int(self->call, RIGHT) || side_is(self->call, "right");
  wick_cursor value = wick_cursor_at(&self->values, begin);
  for (int64_t i = begin; i < end; i++, wick_cursor_next(&value)) {
    int64_t place = find_place(self, self->among.rank > 1 ? i / wick_size(out, -1) : 0,
                               wick_key_at(&self->values, value.offset, self->common), right);
    wick_store_index(wick_at(out, i), out->dtype, place);
  }
}

static wick_status searchsorted_run(const wick_call *call) {
  const wick_tensor *sorter = wick_arg_tensor_or_null(call, SORTER);
  search self;
  WICK_TRY(describe(call, &self));
  if (sorter)
    WICK_TRY(wick_check_indices(call, sorter, 0, sorter->rank - 1, wick_size(sorter, -1)));
  return wick_run_parallel(call, wick_numel(&self.values), SEARCH_CYCLES, find_places, &self);
}

#define SEARCH(letters) .signature = (letters), .shape = searchsorted_shape, .run = searchsorted_run

const wick_op wick_op_searchsorted = {
    .names = {"aten::searchsorted.Tensor_out", "aten::searchsorted.Scalar_out"}, SEARCH("TABBnt")};
const wick_op wick_op_bucketize = {
    .names = {"aten::bucketize.Tensor_out", "aten::bucketize.Scalar_out"}, SEARCH("ATBB")};

static wick_status isin_shape(const wick_call *call) {
  search self;
  WICK_TRY(describe(call, &self));
  WICK_TRY(wick_require_dtype(call, self.values.dtype, WICK_ANY_DTYPE & ~WICK_BOOLS));
  WICK_TRY(wick_require_dtype(call, self.among.dtype, WICK_ANY_DTYPE & ~WICK_BOOLS));
  shape_like_values(&self, WICK_BOOL);
  return WICK_OK;
}

static int64_t isin_scratch(const wick_call *call) {
  wick_tensor members = wick_as_tensor(wick_arg(call, 1));
  return wick_rank_bytes(wick_numel(&members), wick_numel(&members));
}

static void find_members(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const search *self = job;
  const wick_ranked *members = self->call->scratch;
  int64_t count = wick_numel(&self->among);
  bool inverts = wick_arg_int(self->call, INVERT);
  wick_cursor value = wick_cursor_at(&self->values, begin);
  for (int64_t i = begin; i < end; i++, wick_cursor_next(&value)) {
    int64_t key = wick_key_at(&self->values, value.offset, self->common), at = 0;
    for (int64_t left = count; left > 1; left -= left / 2)
      at += members[at + left / 2].key <= key ? left / 2 : 0;
    bool is_member = count > 0 && members[at].key == key && !wick_key_is_nan(key, self->common);
    ((uint8_t *)wick_out(self->call, 0)->data)[i] = is_member != inverts;
  }
}

static wick_status isin_run(const wick_call *call) {
  search self;
  WICK_TRY(describe(call, &self));
  wick_rank(&self.among, self.common, wick_numel(&self.among), false, call->scratch);
  return wick_run_parallel(call, wick_numel(&self.values), SEARCH_CYCLES, find_members, &self);
}

const wick_op wick_op_isin = {
    .names = {"aten::isin.Tensor_Tensor_out", "aten::isin.Tensor_Scalar_out",
              "aten::isin.Scalar_Tensor_out"},
    .signature = "AABB",
    .shape = isin_shape,
    .scratch_size = isin_scratch,
    .run = isin_run};
