// segment_reduce(data, reduction, lengths, indices, offsets, axis, unsafe, initial) reduces
// consecutive stretches of an axis. Each place before the axis has its own lengths or offsets.
#include <math.h>

#include "kernels/vector/fold.h"
#include "ops/core/cursor.h"
#include "ops/core/walk.h"
#include "ops/index/combine.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { DATA, REDUCTION, LENGTHS, INDICES, OFFSETS, AXIS, UNSAFE, INITIAL };
enum { COLUMNS_AT_ONCE = WICK_CHUNK_BYTES / sizeof(double) };

static const wick_tensor *bounds_of(const wick_call *call) {
  return wick_arg_tensor_or_null(call, wick_arg_given(call, OFFSETS) ? OFFSETS : LENGTHS);
}

static wick_status segment_shape(const wick_call *call) {
  const wick_tensor *bounds = bounds_of(call);
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, DATA);
  const wick_reducer *reducer = NULL;
  int axis = 0;
  WICK_TRY(wick_read_reducer(call, REDUCTION, &reducer));
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, AXIS), out->rank, &axis));
  WICK_REQUIRE(call, bounds && !wick_arg_given(call, INDICES), "it needs lengths or offsets");
  WICK_TRY(wick_require_indices(call, bounds));
  bool fits = bounds->rank == axis + 1;
  for (int d = 0; fits && d < axis; d++) fits = bounds->sizes[d] == out->sizes[d];
  WICK_REQUIRE(call, fits, "segments of shape %s do not fit dimension %d of %s",
               wick_shape(bounds).text, axis, wick_shape(out).text);
  out->sizes[axis] = bounds->sizes[axis] - wick_arg_given(call, OFFSETS);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

// `rows` has the axis first. Writes a result for each of its other places, from `place` on.
static void reduce_segment(const wick_call *call, const wick_reducer *reducer,
                           const wick_tensor *rows, int64_t start, int64_t length, int64_t place) {
  wick_tensor row = *rows;
  wick_tensor_remove_dim(&row, 0);
  double identity = reducer->how == WICK_COMBINE_MAXIMUM   ? -INFINITY
                    : reducer->how == WICK_COMBINE_MINIMUM ? INFINITY
                    : reducer->is_mean && length == 0      ? NAN
                                                      : (float)(reducer->how != WICK_COMBINE_ADD);
  wick_fold_fn *kernel = wick_fold_kernel(call->cpu->isa,
                                          reducer->how == WICK_COMBINE_MAXIMUM   ? WICK_FOLD_MAX
                                          : reducer->how == WICK_COMBINE_MINIMUM ? WICK_FOLD_MIN
                                          : reducer->how == WICK_COMBINE_ADD     ? WICK_FOLD_SUM
                                                                             : WICK_FOLD_PRODUCT,
                                          WICK_FLOAT64);
  const wick_tensor *out = wick_out(call, 0);
  int64_t size = wick_item_size(rows), last = row.rank ? wick_size(&row, -1) : 1;
  wick_patch patch = {.dtype = rows->dtype,
                      .row_stride = rows->strides[0] * size,
                      .column_stride = row.rank ? wick_stride(&row, -1) * size : 0};
  for (int64_t first = 0, width = wick_numel(&row); first < width; first += patch.columns) {
    wick_buffer totals, loaded;
    patch.columns = wick_min(last - first % last, COLUMNS_AT_ONCE);
    double initial = wick_arg_real_or(call, INITIAL, identity);
    for (int64_t i = 0; i < patch.columns; i++) totals.f64[i] = initial;
    for (int64_t done = 0; done < length; done += patch.rows) {
      patch.rows = wick_min(length - done, COLUMNS_AT_ONCE / patch.columns);
      patch.data = wick_at(rows, wick_offset_of(&row, first) + (start + done) * rows->strides[0]);
      kernel(&(wick_fold){
          .x = wick_patch_load(call->cpu->isa, &patch, WICK_FLOAT64, WICK_FLOAT64, &loaded),
          .y = &totals,
          .results = patch.columns,
          .terms = patch.rows,
          .stride = patch.columns,
          .batches = 1,
          .across = patch.columns > 1,
          .accumulates = true});
    }
    for (int64_t i = 0; reducer->is_mean && length > 0 && i < patch.columns; i++)
      totals.f64[i] /= (double)length;
    wick_convert(wick_dense_row(wick_at(out, place + first), out->dtype),
                 wick_dense_row(&totals, WICK_FLOAT64), patch.columns);
  }
}

static wick_status segment_run(const wick_call *call) {
  const wick_tensor *bounds = bounds_of(call), *out = wick_out(call, 0);
  const wick_reducer *reducer = NULL;
  WICK_TRY(wick_read_reducer(call, REDUCTION, &reducer));
  wick_tensor outer = *wick_arg_tensor(call, DATA), rows = outer;
  outer.rank = bounds->rank - 1;
  for (int d = 0; d < outer.rank; d++) wick_tensor_remove_dim(&rows, 0);
  int64_t size = rows.sizes[0], segments = out->sizes[outer.rank],
          width = wick_numel(out) / wick_numel(&outer) / segments;
  bool has_offsets = wick_arg_given(call, OFFSETS);
  wick_cursor bound = wick_cursor_at(bounds, 0);
  for (int64_t i = 0; i < wick_numel(&outer); i++) {
    rows.data = wick_at(&outer, wick_offset_of(&outer, i));
    int64_t start = has_offsets ? wick_load_index(wick_cursor_take(&bound), bounds->dtype) : 0;
    for (int64_t segment = 0; segment < segments; segment++) {
      int64_t given = wick_load_index(wick_cursor_take(&bound), bounds->dtype),
              origin = has_offsets ? start : 0;
      WICK_REQUIRE(call, start >= 0 && given >= origin && given - origin <= size - start,
                   "segment %" PRId64 ", with %" PRId64 " after a start of %" PRId64
                   ", does not fit a size of %" PRId64,
                   segment, given, start, size);
      reduce_segment(call, reducer, &rows, start, given - origin, (i * segments + segment) * width);
      start += given - origin;
    }
    WICK_REQUIRE(call, has_offsets || wick_arg_int(call, UNSAFE) || start == size,
                 "the lengths add up to %" PRId64 ", but must to %" PRId64, start, size);
  }
  return WICK_OK;
}

const wick_op wick_op_segment_reduce = {.names = {"aten::segment_reduce.out"},
                                        .signature = "TNtttIBs",
                                        .shape = segment_shape,
                                        .run = segment_run};
