// Binary searches. For each value:
//   searchsorted(sorted, values, out_int32, right, side, sorter) and
//   bucketize(values, sorted, out_int32, right) give its place in the sorted row,
//   isin(values, members, assume_unique, invert) tells whether it is a member.
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { OUT_INT32 = 2, RIGHT, SIDE, SORTER };
enum { INVERT = 3, SEARCH_CYCLES = 30 };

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

// One row of the sorted tensor.
typedef struct sorted_row {
  int64_t start, stride, length;
  const int64_t *order;  // or NULL
  int64_t order_stride;
  bool right;
} sorted_row;

// PyTorch's bisection, without branches, for several values in turn so that their loads overlap. A
// NaN on either side of a comparison sends it to the right.
WICK_INLINE void bisect(const search *self, bool are_floats, sorted_row row, int64_t first_value,
                        int64_t count, int64_t *restrict places) {
  int64_t keys[WICK_KEYS_AT_ONCE], spans[WICK_KEYS_AT_ONCE];
  const float *values = wick_at(&self->values, are_floats ? first_value : 0),
              *floats = self->among.data;
  if (!are_floats) wick_keys_from(&self->values, first_value, self->common, count, keys);
  for (int64_t i = 0; i < count; i++) places[i] = 0, spans[i] = row.length;
  for (int64_t left = row.length; left > 0; left >>= 1) {
    for (int64_t i = 0; i < count; i++) {
      int64_t half = spans[i] >> 1, at = wick_min(places[i] + half, row.length - 1);
      if (!are_floats && row.order) at = row.order[at * row.order_stride];
      at = row.start + at * row.stride;
      int64_t goes_right = spans[i] > 0;
      if (are_floats) {
        goes_right &= row.right ? !(floats[at] > values[i]) : !(floats[at] >= values[i]);
      } else {
        int64_t found = wick_key_at(&self->among, at, self->common);
        goes_right &= (found < keys[i]) | (row.right & (found == keys[i])) |
                      wick_key_is_nan(found, self->common);
      }
      places[i] += (half + 1) & -goes_right;
      spans[i] = (spans[i] - goes_right) >> 1;
    }
  }
}

static void find_places(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const search *self = job;
  const wick_tensor *out = wick_out(self->call, 0), *among = &self->among,
                    *sorter = wick_arg_tensor_or_null(self->call, SORTER);
  sorted_row row = {.stride = wick_stride(among, -1),
                    .length = wick_size(among, -1),
                    .order_stride = sorter ? wick_stride(sorter, -1) : 0,
                    .right = wick_arg_int(self->call, RIGHT) || side_is(self->call, "right")};
  bool are_floats = !sorter && self->values.dtype == WICK_FLOAT32 && among->dtype == WICK_FLOAT32 &&
                    wick_tensor_is_contiguous(&self->values);
  int64_t columns = among->rank > 1 ? wick_size(out, -1) : wick_numel(out);
  for (int64_t count = 0; begin < end; begin += count) {
    int64_t places[WICK_KEYS_AT_ONCE], first = begin / columns * row.length;
    count = wick_min(wick_min(end - begin, columns - begin % columns), WICK_KEYS_AT_ONCE);
    row.start = wick_offset_of(among, first);
    if (sorter && row.length) row.order = wick_at(sorter, wick_offset_of(sorter, first));
    if (are_floats) bisect(self, true, row, begin, count, places);
    if (!are_floats) bisect(self, false, row, begin, count, places);
    wick_convert(wick_dense_row(wick_at(out, begin), out->dtype),
                 wick_dense_row(places, WICK_INT64), count);
  }
}

static wick_status searchsorted_run(const wick_call *call) {
  const wick_tensor *sorter = wick_arg_tensor_or_null(call, SORTER);
  search self;
  WICK_TRY(describe(call, &self));
  if (sorter)
    WICK_TRY(wick_check_indices(call, sorter, 0, sorter->rank - 1, wick_size(sorter, -1)));
  if (wick_tensor_is_contiguous(&self.values)) self.values = wick_as_row(&self.values);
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
  while (count > 0 && wick_key_is_nan(members[count - 1].key, self->common)) count--;
  uint8_t *out = wick_out(self->call, 0)->data;
  for (; begin < end; begin += WICK_KEYS_AT_ONCE) {
    int64_t keys[WICK_KEYS_AT_ONCE], batch = wick_min(end - begin, WICK_KEYS_AT_ONCE);
    wick_keys_from(&self->values, begin, self->common, batch, keys);
    const wick_ranked *nearest[WICK_KEYS_AT_ONCE];
    for (int64_t i = 0; i < batch; i++) nearest[i] = members;
    for (int64_t left = count; left > 1; left -= left / 2) {
      for (int64_t i = 0; i < batch; i++)
        nearest[i] += left / 2 & -(int64_t)(nearest[i][left / 2].key <= keys[i]);
    }
    for (int64_t i = 0; i < batch; i++)
      out[begin + i] = (count > 0 && nearest[i]->key == keys[i]) != inverts;
  }
}

static wick_status isin_run(const wick_call *call) {
  search self;
  WICK_TRY(describe(call, &self));
  if (wick_numel(&self.among) == 1) {
    self.among.rank = 0;
    return wick_map_tensors(call, wick_arg_int(call, INVERT) ? &wick_op_ne.map : &wick_op_eq.map,
                            self.common, wick_out(call, 0),
                            (wick_tensor[]){self.values, self.among});
  }
  wick_rank(call->cpu->isa, &self.among, self.common, wick_numel(&self.among), false,
            call->scratch);
  if (wick_tensor_is_contiguous(&self.values)) self.values = wick_as_row(&self.values);
  return wick_run_parallel(call, wick_numel(&self.values), SEARCH_CYCLES, find_members, &self);
}

const wick_op wick_op_isin = {
    .names = {"aten::isin.Tensor_Tensor_out", "aten::isin.Tensor_Scalar_out",
              "aten::isin.Scalar_Tensor_out"},
    .signature = "AABB",
    .shape = isin_shape,
    .scratch_size = isin_scratch,
    .run = isin_run};
