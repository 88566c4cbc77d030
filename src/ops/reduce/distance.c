// The p-norms of differences:
//   dist(a, b, p) of two whole tensors that broadcast,
//   cdist(a, b, p, mode) of each row of a with each row of b, in batches that broadcast,
//   pdist(a, p) of each row of a with each later one.
// embedding_renorm(table, indices, max_norm, p) scales the rows named down to that norm.
#include <math.h>

#include "kernels/vector/elementwise.h"
#include "kernels/vector/fold.h"
#include "kernels/vector/rows.h"
#include "kernels/vector/transpose.h"
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/walk.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { TILE = WICK_DISTANCE_COLUMNS, TILE_DEPTH = 64 };

static double norm_start(double p) { return p == -INFINITY ? INFINITY : 0; }

static double norm_add(const wick_call *call, double p, double total, double *lengths,
                       int64_t count) {
  if (p == 2 || p == 1) {
    for (int64_t i = 0; p == 2 && i < count; i++) lengths[i] *= lengths[i];
    wick_fold_kernel(call->cpu->isa, WICK_FOLD_SUM,
                     WICK_FLOAT64)(&(wick_fold){.x = lengths,
                                                .y = &total,
                                                .results = 1,
                                                .terms = count,
                                                .batches = 1,
                                                .accumulates = true});
    return total;
  }
  for (int64_t i = 0; i < count; i++) {
    double x = lengths[i];
    if (isinf(p)) {
      if (isnan(x) || (p > 0 ? x > total : x < total)) total = x;
    } else if (p == 0) {  // PyTorch counts a NaN in dist, and passes it on in the others
      total += isnan(x) && call->step->op != &wick_op_dist ? x : x != 0;
    } else {
      total += pow(x, p);
    }
  }
  return total;
}

static double norm_end(double p, double total) {
  return p == 2 ? sqrt(total) : p == 0 || p == 1 || isinf(p) ? total : pow(total, 1 / p);
}

// Adds the distances between two rows, whose elements are cast to `common` first.
static double add_row(const wick_call *call, double p, double total, wick_dtype common,
                      wick_patch a, wick_patch b) {
  bool is_complex = wick_dtype_is_complex(common);
  wick_dtype compute = is_complex ? WICK_COMPLEX128 : wick_dtype_compute(common);
  for (int64_t left = a.columns; left > 0; left -= a.columns) {
    wick_buffer loaded[2], differences;
    a.columns = b.columns = wick_min(left, WICK_CHUNK_BYTES / sizeof(double) >> is_complex);
    const void *first = wick_patch_load(call->cpu->isa, &a, common, compute, &loaded[0]),
               *second = wick_patch_load(call->cpu->isa, &b, common, compute, &loaded[1]);
    const double *x = first, *y = second;
    double *lengths = differences.f64;
    for (int64_t i = 0; compute == WICK_FLOAT32 && i < a.columns; i++)
      lengths[i] = fabs((double)((const float *)first)[i] - ((const float *)second)[i]);
    for (int64_t i = 0; compute != WICK_FLOAT32 && !is_complex && i < a.columns; i++)
      lengths[i] = fabs(x[i] - y[i]);
    for (int64_t i = 0; is_complex && i < a.columns; i++)
      lengths[i] = hypot(x[2 * i] - y[2 * i], x[2 * i + 1] - y[2 * i + 1]);
    total = norm_add(call, p, total, lengths, a.columns);
    if (left == a.columns) break;
    a.data += a.columns * a.column_stride;
    b.data += b.columns * b.column_stride;
  }
  return total;
}

// `first` becomes the first argument in the shape that both broadcast to.
static wick_status describe_dist(const wick_call *call, wick_tensor *first, wick_dtype *common) {
  WICK_TRY(wick_result_type(call, (wick_ids){call->step->args.at, 2}, common));
  *first = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_broadcast(call, first, wick_arg_tensor(call, 1)));
  WICK_REQUIRE(call, wick_tensor_fits(first), "shape %s is too large", wick_shape(first).text);
  *first = wick_tensor_expand(wick_arg_tensor(call, 0), first);
  return wick_require_dtype(call, *common, WICK_INEXACT);
}

static wick_status dist_shape(const wick_call *call) {
  wick_tensor first;
  wick_dtype common = WICK_FLOAT32;
  WICK_TRY(describe_dist(call, &first, &common));
  double p = wick_arg_real(call, 2);
  WICK_REQUIRE(call, wick_numel(&first) > 0 || (p >= 0 && isfinite(p)),
               "an empty tensor has no norm with p = %g", p);
  *wick_out(call, 0) = (wick_tensor){.dtype = wick_dtypes[common].component};
  return WICK_OK;
}

static wick_status dist_run(const wick_call *call) {
  wick_tensor first;
  wick_dtype common = WICK_FLOAT32;
  WICK_TRY(describe_dist(call, &first, &common));
  double p = wick_arg_real(call, 2), total = norm_start(p);
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){&first, wick_arg_tensor(call, 1)}, 2);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(row, &walk, 0, blocks) {
    total = add_row(call, p, total, common, wick_walk_patch(&walk, &row, 0),
                    wick_walk_patch(&walk, &row, 1));
  }
  wick_store_real(wick_out(call, 0), 0, norm_end(p, total));
  return WICK_OK;
}

const wick_op wick_op_dist = {
    .names = {"aten::dist.out"}, .signature = "TTS", .shape = dist_shape, .run = dist_run};

static wick_patch row_at(const wick_tensor *t, int64_t offset) {
  return (wick_patch){.data = wick_at(t, offset),
                      .dtype = t->dtype,
                      .rows = 1,
                      .columns = wick_size(t, -1),
                      .column_stride = wick_stride(t, -1) * wick_item_size(t)};
}

static void store_distance(const wick_call *call, double p, int64_t place, wick_patch a,
                           wick_patch b) {
  wick_store_real(wick_out(call, 0), place, norm_end(p, add_row(call, p, 0, a.dtype, a, b)));
}

static wick_status check_rows(const wick_call *call, const wick_tensor *t, int highest, double p) {
  WICK_TRY(wick_require_dtype(call, t->dtype, WICK_FLOATS));
  WICK_REQUIRE(call, p >= 0, "p is %g, but may not be negative", p);
  return wick_require_rank(call, t, "an input", 2, highest);
}

// Where the rows of argument `arg` start, as a tensor that broadcasts to the output.
static wick_tensor row_starts(const wick_call *call, int arg) {
  wick_tensor starts = *wick_arg_tensor(call, arg);
  starts.sizes[starts.rank - 1] = 1;
  if (arg == 1) wick_tensor_swap_dims(&starts, starts.rank - 2, starts.rank - 1);
  return starts;
}

static wick_status cdist_shape(const wick_call *call) {
  const wick_tensor *a = wick_arg_tensor(call, 0), *b = wick_arg_tensor(call, 1);
  WICK_TRY(check_rows(call, a, WICK_MAX_RANK, wick_arg_real(call, 2)));
  WICK_TRY(check_rows(call, b, WICK_MAX_RANK, 0));
  WICK_TRY(wick_require_same_dtype(call, a, b, "the other input"));
  WICK_REQUIRE(call, wick_size(a, -1) == wick_size(b, -1),
               "shapes %s and %s have rows of different lengths", wick_shape(a).text,
               wick_shape(b).text);
  wick_tensor *out = wick_out(call, 0), columns = row_starts(call, 1);
  *out = row_starts(call, 0);
  WICK_TRY(wick_broadcast(call, out, &columns));
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static void cross_distances(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  wick_tensor starts[2];
  for (int i = 0; i < 2; i++) {
    starts[i] = row_starts(call, i);
    starts[i] = wick_tensor_expand(&starts[i], wick_out(call, 0));
  }
  wick_cursor a = wick_cursor_at(&starts[0], begin), b = wick_cursor_at(&starts[1], begin);
  for (; begin < end; begin++, wick_cursor_next(&a), wick_cursor_next(&b)) {
    store_distance(call, wick_arg_real(call, 2), begin, row_at(wick_arg_tensor(call, 0), a.offset),
                   row_at(wick_arg_tensor(call, 1), b.offset));
  }
}

static wick_status pdist_shape(const wick_call *call) {
  const wick_tensor *a = wick_arg_tensor(call, 0);
  WICK_TRY(check_rows(call, a, 2, wick_arg_real(call, 1)));
  *wick_out(call, 0) =
      (wick_tensor){.dtype = a->dtype, .rank = 1, .sizes = {a->sizes[0] * (a->sizes[0] - 1) / 2}};
  return WICK_OK;
}

static void pair_distances(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *a = wick_arg_tensor(call, 0);
  for (int64_t i = 0, j = begin + 1; begin < end; begin++, j++) {
    while (j >= a->sizes[0]) j -= a->sizes[0] - 1 - ++i;
    store_distance(call, wick_arg_real(call, 1), begin, row_at(a, i * a->strides[0]),
                   row_at(a, j * a->strides[0]));
  }
}

static bool is_cdist(const wick_call *call) { return call->step->op == &wick_op_cdist; }

static double pair_power(const wick_call *call) { return wick_arg_real(call, 1 + is_cdist(call)); }

// The differences are squared as they are. A matrix product would lose those of near rows.
static bool goes_by_tiles(const wick_call *call) {
  return !WICK_DEVICE && wick_arg_tensor(call, 0)->dtype == WICK_FLOAT32 &&
         (pair_power(call) == 1 || pair_power(call) == 2);
}

typedef struct tile_scratch {
  float columns[TILE_DEPTH * TILE], totals[TILE * TILE], row[TILE_DEPTH];
} tile_scratch;

static int64_t distances_scratch(const wick_call *call) {
  return goes_by_tiles(call) ? wick_scratch_per_worker(call, sizeof(tile_scratch)) : 0;
}

// The distances from each row of `a` to each row of `b`, into `totals`.
static void measure_tile(const wick_call *call, wick_patch a, wick_patch b, tile_scratch *room) {
  wick_isa isa = call->cpu->isa;
  bool squares = pair_power(call) == 2;
  memset(room->totals, 0, (size_t)a.rows * TILE * sizeof(float));
  for (int64_t done = 0; done < a.columns; done += TILE_DEPTH) {
    int64_t depth = wick_min(a.columns - done, TILE_DEPTH);
    char *from = b.data + done * b.column_stride;
    if (b.rows < TILE) memset(room->columns, 0, (size_t)depth * TILE * sizeof(float));
    if (b.column_stride == sizeof(float)) {
      wick_f32_transpose[isa](b.rows, depth, (float *)from, b.row_stride / 4, room->columns, TILE);
    } else {
      wick_patch_convert(
          call->cpu->isa,
          &(wick_patch){(char *)room->columns, b.dtype, depth, TILE * sizeof(float), b.rows, 4},
          &(wick_patch){from, b.dtype, depth, b.column_stride, b.rows, b.row_stride});
    }
    for (int64_t i = 0; i < a.rows; i++) {
      wick_row x = {a.data + i * a.row_stride + done * a.column_stride, a.column_stride, a.dtype};
      bool is_dense = a.column_stride == sizeof(float);
      if (!is_dense) wick_convert(wick_dense_row(room->row, a.dtype), x, depth);
      wick_f32_add_distances[isa](squares, depth, is_dense ? x.data : room->row, room->columns,
                                  room->totals + i * TILE);
    }
  }
  if (squares) {
    wick_f32_activate[isa](
        &(wick_activation){.min = -INFINITY, .max = INFINITY, .function = WICK_UNARY_SQRT}, a.rows,
        b.rows, TILE, room->totals, room->totals);
  }
}

// Up to a tile of an argument's rows, from number `first` on.
static wick_patch tile_rows(const wick_call *call, int arg, int64_t batch, int64_t first) {
  const wick_tensor *t = wick_arg_tensor(call, arg), *out = wick_out(call, 0);
  int64_t offset = first * wick_stride(t, -2);
  if (batch > 0) {
    wick_tensor starts = row_starts(call, arg);
    starts = wick_tensor_expand(&starts, out);
    offset += wick_offset_of(&starts, batch * wick_size(out, -2) * wick_size(out, -1));
  }
  wick_patch rows = row_at(t, wick_size(t, -1) ? offset : 0);
  rows.rows = wick_min(wick_size(t, -2) - first, TILE);
  rows.row_stride = wick_stride(t, -2) * wick_item_size(t);
  return rows;
}

static int64_t row_count(const wick_call *call, bool is_second) {
  return wick_size(wick_arg_tensor(call, is_second && is_cdist(call)), -2);
}

static void measure_tiles(const void *job, int64_t begin, int64_t end, size_t worker) {
  const wick_call *call = job;
  tile_scratch *room = wick_worker_scratch(call, sizeof *room, worker);
  int64_t rows = row_count(call, false), columns = row_count(call, true);
  int64_t down = wick_ceil_div(rows, TILE), across = wick_ceil_div(columns, TILE);
  bool is_whole = is_cdist(call);  // pdist keeps what lies above the diagonal
  for (; begin < end; begin++) {
    int64_t batch = begin / across / down, top = begin / across % down * TILE,
            left = begin % across * TILE;
    if (!is_whole && left < top) continue;
    wick_patch a = tile_rows(call, 0, batch, top), b = tile_rows(call, is_whole, batch, left);
    measure_tile(call, a, b, room);
    for (int64_t i = top; i < top + a.rows; i++) {
      int64_t skipped = is_whole ? 0 : wick_max(i + 1 - left, 0);
      int64_t place = (batch * rows + i) * columns + left - (is_whole ? 0 : (i + 1) * (i + 2) / 2);
      if (skipped >= b.rows) continue;
      memcpy(wick_at(wick_out(call, 0), place + skipped), room->totals + (i - top) * TILE + skipped,
             (size_t)(b.rows - skipped) * sizeof(float));
    }
  }
}

static wick_status distances_run(const wick_call *call) {
  if (goes_by_tiles(call)) {
    int64_t rows = row_count(call, false), columns = row_count(call, true),
            batches = is_cdist(call) ? wick_numel(wick_out(call, 0)) / rows / columns : 1;
    return wick_run_parallel(
        call, batches * wick_ceil_div(rows, TILE) * wick_ceil_div(columns, TILE),
        wick_min(rows, TILE) * (40 + 4 * wick_size(wick_arg_tensor(call, 0), -1)), measure_tiles,
        call);
  }
  return wick_run_parallel(call, wick_numel(wick_out(call, 0)),
                           100 + 4 * wick_size(wick_arg_tensor(call, 0), -1),
                           is_cdist(call) ? cross_distances : pair_distances, call);
}

const wick_op wick_op_cdist = {.names = {"aten::_cdist_forward.out"},
                               .signature = "TTFi",
                               .shape = cdist_shape,
                               .scratch_size = distances_scratch,
                               .run = distances_run};
const wick_op wick_op_pdist = {.names = {"aten::_pdist_forward.out"},
                               .signature = "TF",
                               .shape = pdist_shape,
                               .scratch_size = distances_scratch,
                               .run = distances_run};

static wick_status renorm_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(check_rows(call, out, 2, 0));
  WICK_TRY(wick_require_indices(call, wick_arg_tensor(call, 1)));
  return wick_require_indexable(call, wick_arg_tensor(call, 1), 0, out->sizes[0]);
}

// The indices are sorted, so that each row is scaled once.
static int64_t renorm_scratch(const wick_call *call) {
  int64_t count = wick_numel(wick_arg_tensor(call, 1));
  return wick_rank_bytes(count, count);
}

static wick_status renorm_run(const wick_call *call) {
  const wick_tensor *indices = wick_arg_tensor(call, 1), *out = wick_out(call, 0);
  int64_t rows = out->sizes[0], count = wick_numel(indices);
  double largest = wick_arg_real(call, 2), p = wick_arg_real(call, 3), zero = 0;
  wick_patch origin = {.data = (char *)&zero, .dtype = out->dtype, .rows = 1};
  wick_ranked *sorted = call->scratch;
  WICK_TRY(wick_check_indices(call, indices, -rows, 0, rows));
  wick_rank(call->cpu->isa, indices, WICK_INT64, count, false, sorted);
  wick_copy_target(call);
  for (int64_t i = 0; i < count; i++) {
    if (i > 0 && sorted[i].key == sorted[i - 1].key) continue;
    int64_t at = (sorted[i].key + rows) % rows * out->strides[0];
    double norm = norm_end(p, add_row(call, p, norm_start(p), out->dtype, row_at(out, at), origin));
    for (int64_t left = out->sizes[1]; norm > largest && left > 0; left--, at += out->strides[1])
      wick_store_real(out, at, wick_load_real(out, at) * (largest / (norm + 1e-7)));
  }
  return WICK_OK;
}

const wick_op wick_op_embedding_renorm = {.names = {"aten::embedding_renorm.out"},
                                          .signature = "TTFF",
                                          .overwrites = 1,
                                          .updates_part = true,
                                          .shape = renorm_shape,
                                          .scratch_size = renorm_scratch,
                                          .run = renorm_run};
