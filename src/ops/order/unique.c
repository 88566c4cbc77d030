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
enum { BATCH = WICK_KEYS_AT_ONCE - 1 };  // with the place before it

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
static void load_slice_keys(const slices *self, int64_t first, int64_t count, int64_t element,
                            int64_t *keys) {
  if (self->items) {
    for (int64_t i = 0; i < count; i++) {
      const wick_ranked *item = &self->items[first + i];
      keys[i] = element == 0 ? item->key : key_of(self, item->index, element);
    }
    return;
  }
  wick_tensor list = self->list;
  list.data = wick_at(&list, offset_in(&self->first, element));
  wick_keys_from(&list, first, list.dtype, count, keys);
}

// Marks which of a batch of places, from `first` on, begin a run of equal slices. Returns the
// size of the batch.
static int64_t mark_runs(const slices *self, int64_t first, uint8_t is_new[BATCH]) {
  int64_t count = wick_min(wick_numel(&self->starts) - first, BATCH), keys[BATCH + 1] = {0};
  int64_t behind = first > 0;
  bool has_nans = wick_key_is_nan(INT64_MAX, self->first.dtype);
  memset(is_new, 0, BATCH);
  is_new[0] = !behind;
  for (int64_t element = 0; element < self->width; element++) {
    load_slice_keys(self, first - behind, count + behind, element, keys + 1 - behind);
    for (int64_t i = 0; i < count; i++)
      is_new[i] |= (keys[i + 1] != keys[i]) | (has_nans & (keys[i + 1] == INT64_MAX));
  }
  return count;
}

static wick_status unique_shape(const wick_call *call) {
  slices self;
  WICK_TRY(arrange(call, &self));
  int64_t distinct = 0;
  for (int64_t first = 0; first < wick_numel(&self.starts); first += BATCH) {
    uint8_t is_new[BATCH];
    mark_runs(&self, first, is_new);
    for (int i = 0; i < BATCH; i++) distinct += is_new[i];
  }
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
  int64_t *places = wick_numel(inverse) > 0 ? inverse->data : NULL,
          *tallies = wick_numel(counts) > 0 ? counts->data : NULL, size = wick_item_size(values);
  for (int64_t first = 0, runs = 0; first < wick_numel(&self.starts); first += BATCH) {
    uint8_t is_new[BATCH];
    int64_t heads[BATCH], found = 0;  // the first slices of the runs that begin in this batch
    for (int64_t i = 0, count = mark_runs(&self, first, is_new); i < count; i++) {
      int64_t slice = heads[found] = slice_at(&self, first + i);
      found += is_new[i];
      if (places) places[slice] = runs + found - 1;
      if (tallies) tallies[runs + found - 1]++;
    }
    for (int64_t i = 0; i < found; i++, runs++) {
      to.data = (char *)values->data + runs * values->strides[dim] * size;
      from.data = (char *)self.starts.data + offset_in(&self.list, heads[i]) * size;
      if (to.rank == 0) {
        wick_move_element(to.data, from.data, size);
      } else {
        wick_copy(call->cpu, &to, &from);
      }
    }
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
