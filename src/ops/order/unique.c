// The distinct elements, or the distinct slices along a dimension, then the place of each input
// among those, then how often each occurs. NaN equals nothing.
//   _unique2(input, sorted, inverse, counts) and unique_dim(input, dim, sorted, inverse, counts)
//   unique_consecutive(input, inverse, counts, dim), which merges only neighbours
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/reduce.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { VALUES, INVERSE, COUNTS };

// With no dimension given, each element is a slice.
typedef struct slices {
  wick_tensor starts, first;
  wick_tensor list;    // `starts`, with one dimension if that can be
  int64_t width;       // of a slice, in elements
  int dim;             // or -1
  wick_ranked *items;  // their sorted order, or NULL if they keep their own
} slices;

static bool sorts(const wick_call *call) { return call->step->op != &wick_op_unique_consecutive; }

static wick_status describe(const wick_call *call, slices *self) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int dim_arg = sorts(call) ? 1 : 3;
  self->dim = -1;
  self->items = NULL;
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_SORTABLE));
  if (call->step->op != &wick_op_unique && wick_arg_given(call, dim_arg))
    WICK_TRY(wick_check_dim(call, wick_arg_int(call, dim_arg), input->rank, &self->dim));
  wick_reduce_split(input, self->dim < 0 ? UINT32_MAX : 1u << self->dim, &self->first,
                    &self->starts);
  WICK_REQUIRE(call, self->dim < 0 || (input->rank > 0 && wick_numel(&self->first) > 0),
               "shape %s has no slices to compare along dimension %d", wick_shape(input).text,
               self->dim);
  self->list = wick_tensor_is_contiguous(&self->starts) ? wick_as_row(&self->starts) : self->starts;
  self->width = wick_numel(&self->first);
  return WICK_OK;
}

static int64_t unique_scratch(const wick_call *call) {
  slices self;
  if (!sorts(call) || describe(call, &self) != WICK_OK) return 0;
  return wick_rank_bytes(wick_numel(&self.starts), wick_numel(&self.starts));
}

static inline int64_t offset_in(const wick_tensor *t, int64_t index) {
  return t->rank == 1 ? index * t->strides[0] : index ? wick_offset_of(t, index) : 0;
}

static inline int64_t key_of(const slices *self, int64_t slice, int64_t element) {
  int64_t offset = offset_in(&self->list, slice) + offset_in(&self->first, element);
  return wick_key_at(&self->first, offset, self->first.dtype);
}

// Stable sorts by each element, from the last to the first, give the lexical order.
static wick_status arrange(const wick_call *call, slices *self) {
  WICK_TRY(describe(call, self));
  int64_t count = wick_numel(&self->starts);
  if (!sorts(call) || count == 0) return WICK_OK;
  wick_ranked *items = self->items = call->scratch;
  for (int64_t i = 0; i < count; i++) items[i].index = i;
  for (int64_t element = self->width; element-- > 0;) {
    for (int64_t i = 0; i < count; i++) items[i].key = key_of(self, items[i].index, element);
    wick_sort(items, count);
  }
  return WICK_OK;
}

static int64_t slice_at(const slices *self, int64_t place) {
  return self->items ? self->items[place].index : place;
}

// The last sort has left the keys of the slices' first elements.
static inline int64_t key_in_place(const slices *self, int64_t place, int64_t element) {
  return self->items && element == 0 ? self->items[place].key
                                     : key_of(self, slice_at(self, place), element);
}

static inline bool is_new(const slices *self, int64_t place) {
  bool differs = place == 0;
  for (int64_t i = 0; i < self->width && !differs; i++) {
    int64_t key = key_in_place(self, place, i);
    differs = key != key_in_place(self, place - 1, i) || wick_key_is_nan(key, self->first.dtype);
  }
  return differs;
}

static wick_status unique_shape(const wick_call *call) {
  slices self;
  WICK_TRY(arrange(call, &self));
  int64_t distinct = 0;
  for (int64_t i = 0, count = wick_numel(&self.starts); i < count; i++)
    distinct += is_new(&self, i);
  wick_tensor *values = wick_out(call, VALUES), *inverse = wick_out(call, INVERSE);
  *values = self.first;
  wick_tensor_insert_dim(values, (int)wick_max(self.dim, 0), distinct, 0);
  *inverse = *wick_out(call, COUNTS) = (wick_tensor){.dtype = WICK_INT64, .rank = 1};
  // With a dimension, PyTorch gives both whether they are asked for or not.
  int flags = sorts(call) ? 2 : 1;
  if (self.dim >= 0 || wick_arg_int(call, flags)) *inverse = self.starts;
  if (self.dim >= 0 || wick_arg_int(call, flags + 1)) wick_out(call, COUNTS)->sizes[0] = distinct;
  inverse->dtype = WICK_INT64;
  wick_tensor_lay_out(values, NULL);
  wick_tensor_lay_out(inverse, NULL);
  return WICK_OK;
}

static wick_status unique_run(const wick_call *call) {
  const wick_tensor *values = wick_out(call, VALUES), *inverse = wick_out(call, INVERSE),
                    *counts = wick_out(call, COUNTS);
  slices self;
  WICK_TRY(arrange(call, &self));
  int dim = (int)wick_max(self.dim, 0);
  wick_tensor to = *values, from = self.first;
  wick_tensor_remove_dim(&to, dim);
  wick_fill_real(call->cpu, counts, 0);
  bool inverts = wick_numel(inverse) > 0, tallies = wick_numel(counts) > 0;
  for (int64_t i = 0, count = wick_numel(&self.starts), last = -1; i < count; i++) {
    int64_t slice = slice_at(&self, i);
    if (is_new(&self, i)) {
      to.data = wick_at(values, ++last * values->strides[dim]);
      from.data = wick_at(&self.starts, offset_in(&self.list, slice));
      if (to.rank == 0) {
        wick_move_element(to.data, from.data, wick_item_size(&to));
      } else {
        wick_copy(call->cpu, &to, &from);
      }
    }
    if (inverts) ((int64_t *)inverse->data)[slice] = last;
    if (tallies) ((int64_t *)counts->data)[last]++;
  }
  return WICK_OK;
}

#define UNIQUE(letters)                                                                \
  .signature = (letters), .extra_outputs = 2, .shape_reads = 1, .shape = unique_shape, \
  .scratch_size = unique_scratch, .shape_scratch_size = unique_scratch, .run = unique_run

const wick_op wick_op_unique = {.names = {"aten::_unique2.out"}, UNIQUE("TBBB")};
const wick_op wick_op_unique_dim = {.names = {"aten::unique_dim.out"}, UNIQUE("TIBBB")};
const wick_op wick_op_unique_consecutive = {.names = {"aten::unique_consecutive.out"},
                                            UNIQUE("TBBi")};
