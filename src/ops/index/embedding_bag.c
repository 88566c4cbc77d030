// The sum, mean or maximum of each bag of a table's rows. `offsets` says where each bag starts
// among the indices. The three further outputs serve training: each index's bag, each bag's size,
// and the rows that gave the maxima.
#include "kernels/vector/cast.h"
#include "kernels/vector/rows.h"
#include "ops/core/copy.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { TABLE, INDICES, OFFSETS, SCALE_GRAD, MODE, SPARSE, WEIGHTS, INCLUDE_LAST, PADDING };
enum { SUM, MEAN, MAX };
enum { RESULT, BAG_OF_INDEX, BAG_SIZE, MAX_INDICES };
enum { COLUMNS_AT_ONCE = 128, ROWS_AT_ONCE = 64, WIDEST_HALF_ROW = 4096 };

static wick_status check_arguments(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE),
                    *indices = wick_arg_tensor(call, INDICES),
                    *weights = wick_arg_tensor_or_null(call, WEIGHTS);
  int64_t mode = wick_arg_int(call, MODE);
  WICK_TRY(wick_require_dtype(call, table->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, table, "the table", 2, 2));
  for (int i = INDICES; i <= OFFSETS; i++) {
    const char *what = i == INDICES ? "the tensor of indices" : "the tensor of offsets";
    WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, i), what, 1, 1));
    WICK_TRY(wick_require_indices(call, wick_arg_tensor(call, i)));
  }
  WICK_REQUIRE(call, mode >= SUM && mode <= MAX, "the mode is %" PRId64 ", but must be 0, 1 or 2",
               mode);
  WICK_REQUIRE(call, !weights || mode == SUM, "only a sum takes weights");
  WICK_REQUIRE(call, !weights || wick_same_shape(weights, indices),
               "weights of shape %s do not fit indices of shape %s", wick_shape(weights).text,
               wick_shape(indices).text);
  return wick_require_same_dtype(call, table, weights, "the tensor of weights");
}

// The further outputs have the shapes that the exporter gives them.
static wick_status bag_shape(const wick_call *call) {
  WICK_TRY(check_arguments(call));
  const wick_tensor *table = wick_arg_tensor(call, TABLE),
                    *offsets = wick_arg_tensor(call, OFFSETS);
  int64_t mode = wick_arg_int(call, MODE),
          bags = offsets->sizes[0] - (wick_arg_int(call, INCLUDE_LAST) != 0);
  WICK_REQUIRE(call, bags >= 0, "the last offset is missing");
  wick_tensor list = {.dtype = offsets->dtype, .rank = 1, .sizes = {bags, table->sizes[1]}};
  for (int i = RESULT; i <= MAX_INDICES; i++) *wick_out(call, i) = list;
  wick_out(call, RESULT)->dtype = table->dtype;
  wick_out(call, RESULT)->rank = 2;
  bool is_plain_sum = mode == SUM && wick_arg_int(call, PADDING) < 0 &&
                      (table->dtype == WICK_FLOAT32 || table->dtype == WICK_FLOAT16);
  wick_out(call, BAG_OF_INDEX)->sizes[0] =
      is_plain_sum ? 0 : wick_arg_tensor(call, INDICES)->sizes[0];
  if (call->step->op == &wick_op_embedding_bag_forward)
    wick_out(call, BAG_SIZE)->sizes[0] = offsets->sizes[0];
  if (mode == MAX) wick_out(call, MAX_INDICES)->rank = 2;
  return WICK_OK;
}

static void store_index(const wick_call *call, int output, int64_t place, int64_t value) {
  const wick_tensor *out = wick_out(call, output);
  if (place < (out->rank == 1 ? out->sizes[0] : wick_numel(out)))
    wick_store_index(wick_at(out, place), out->dtype, value);
}

static inline int64_t bag_start(const wick_call *call, int64_t bag) {
  const wick_tensor *offsets = wick_arg_tensor(call, OFFSETS);
  return bag < offsets->sizes[0] ? wick_index_at(offsets, bag)
                                 : wick_arg_tensor(call, INDICES)->sizes[0];
}

// Returns the size of the bag, without its padding.
static int64_t reduce_columns(const wick_call *call, int64_t bag, int64_t first, int64_t count) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE), *out = wick_out(call, RESULT);
  int64_t mode = wick_arg_int(call, MODE), size = 0, place = bag * table->sizes[1] + first;
  double total[COLUMNS_AT_ONCE] = {0}, row[COLUMNS_AT_ONCE];
  for (int64_t i = bag_start(call, bag), end = bag_start(call, bag + 1); i < end; i++) {
    int64_t index = wick_index_at(wick_arg_tensor(call, INDICES), i);
    if (first == 0) store_index(call, BAG_OF_INDEX, i, bag);
    if (index == wick_arg_int(call, PADDING)) continue;
    wick_convert(wick_dense_row(row, WICK_FLOAT64),
                 (wick_row){wick_at(table, index * table->strides[0] + first * table->strides[1]),
                            table->strides[1] * wick_item_size(table), table->dtype},
                 count);
    double weight = wick_arg_element_or(call, WEIGHTS, i, 1);
    for (int64_t c = 0; mode != MAX && c < count; c++) total[c] += weight * row[c];
    for (int64_t c = 0; mode == MAX && c < count; c++) {
      if (size > 0 && !(row[c] > total[c])) continue;
      total[c] = row[c];
      store_index(call, MAX_INDICES, place + c, index);
    }
    size++;
  }
  for (int64_t c = 0; mode == MEAN && size > 0 && c < count; c++) total[c] /= (double)size;
  wick_convert(wick_dense_row(wick_at(out, place), out->dtype), wick_dense_row(total, WICK_FLOAT64),
               count);
  return size;
}

static void reduce_bags(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  int64_t columns = wick_out(call, RESULT)->sizes[1];
  for (int64_t bag = begin; bag < end; bag++) {
    for (int64_t first = 0; first < columns; first += COLUMNS_AT_ONCE) {
      store_index(call, BAG_SIZE, bag,
                  reduce_columns(call, bag, first, wick_min(columns - first, COLUMNS_AT_ONCE)));
    }
  }
}

// Sums and means of dense rows, in float32. A long bag is summed in stretches, which keeps it
// accurate.
static void add_bags(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *table = wick_arg_tensor(call, TABLE),
                    *indices = wick_arg_tensor(call, INDICES),
                    *weights = wick_arg_tensor_or_null(call, WEIGHTS),
                    *sizes = wick_out(call, BAG_SIZE);
  const wick_tensor offsets = *wick_arg_tensor(call, OFFSETS);
  wick_f32_add_rows_fn *add_rows = wick_f32_add_rows[call->cpu->isa];
  const char *places = indices->data;
  wick_dtype index_dtype = indices->dtype;
  const void *rows[ROWS_AT_ONCE];
  const char *first_row = table->data;
  float factors[ROWS_AT_ONCE], wide[WIDEST_HALF_ROW];
  bool is_half = wick_is_half(table->dtype);
  wick_row_list list = {.columns = table->sizes[1],
                        .rows = rows,
                        .dtype = table->dtype,
                        .weights = weights ? factors : NULL};
  int64_t padding = wick_arg_int(call, PADDING),
          row_stride = table->strides[0] * wick_item_size(table),
          step = indices->strides[0] * wick_item_size(indices), i = bag_start(call, begin);
  bool is_mean = wick_arg_int(call, MODE) == MEAN,
       names_bags = wick_out(call, BAG_OF_INDEX)->sizes[0] > 0;
  for (int64_t bag = begin; bag < end; bag++) {
    void *y = wick_at(wick_out(call, RESULT), bag * list.columns);
    int64_t size = 0, stop = bag + 1 < offsets.sizes[0] ? wick_index_at(&offsets, bag + 1)
                                                        : indices->sizes[0];
    for (int64_t j = i; names_bags && j < stop; j++) store_index(call, BAG_OF_INDEX, j, bag);
    do {
      int64_t count = 0;
      for (int64_t limit = wick_min(stop, i + ROWS_AT_ONCE); i < limit; i++) {
        int64_t index = wick_load_index(places + i * step, index_dtype);
        if (weights)
          factors[count] = is_half ? (float)wick_load_real(weights, i * weights->strides[0])
                                   : ((const float *)weights->data)[i * weights->strides[0]];
        rows[count] = first_row + index * row_stride;
        count += index != padding;
      }
      list.count = count;
      list.accumulates = size > 0;
      size += count;
      list.divisor = is_mean && i == stop ? (float)size : 0;
      add_rows(&list, is_half ? wide : y);
    } while (i < stop);
    if (is_half) wick_halves[call->cpu->isa]->narrow(table->dtype, list.columns, wide, y);
    wick_store_index(wick_at(sizes, bag), sizes->dtype, size);
  }
}

static wick_status bag_run(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE),
                    *indices = wick_arg_tensor(call, INDICES);
  int64_t bags = wick_out(call, RESULT)->sizes[0], count = indices->sizes[0];
  WICK_TRY(wick_check_indices(call, indices, 0, 0, table->sizes[0]));
  for (int64_t bag = 0, before = 0; bags > 0 && bag <= bags; bag++) {
    int64_t start = bag_start(call, bag);
    WICK_REQUIRE(call, start >= before && start <= (bag ? count : 0),
                 "offset %" PRId64 " is %" PRId64 ", but must lie from %" PRId64 " to %" PRId64,
                 bag, start, before, bag ? count : 0);
    before = start;
  }
  for (int i = BAG_OF_INDEX; i <= MAX_INDICES; i++) wick_fill_real(call->cpu, wick_out(call, i), 0);
  int64_t columns = table->sizes[1];
  bool has_kernel = !WICK_DEVICE &&
                    (table->dtype == WICK_FLOAT32 ||
                     (wick_is_half(table->dtype) && columns <= WIDEST_HALF_ROW)) &&
                    columns > 0 && (table->strides[1] == 1 || columns == 1) &&
                    wick_arg_int(call, MODE) != MAX;
  return wick_run_parallel(
      call, bags,
      wick_size_mul(1 + count / wick_max(bags, 1), has_kernel ? 8 + columns / 4 : 50 + columns),
      has_kernel ? add_bags : reduce_bags, call);
}

#define BAG .signature = "TTTBIBtBI", .extra_outputs = 3, .shape = bag_shape, .run = bag_run

const wick_op wick_op_embedding_bag = {.names = {"aten::_embedding_bag.out"}, BAG};
const wick_op wick_op_embedding_bag_forward = {.names = {"aten::_embedding_bag_forward_only.out"},
                                               BAG};
