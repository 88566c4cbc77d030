#include "ops/core/reduce.h"

#include <math.h>
#include <string.h>

#include "ops/core/copy.h"
#include "ops/core/walk.h"
#include "ops/map/complex_math.h"

enum { ACROSS_BYTES = 16384 };  // of the rows that one fold reads
enum {
  FOLDS_PER_PARTIAL = 64,
  BLOCK_TERMS = 16384,
  FEW_RESULTS = 16,
  FEWEST_TERMS_ALONG = 5,
  MANY_TERMS = 256
};

wick_status wick_reduce_dims(const wick_call *call, int arg, bool empty_is_none, uint32_t *dims) {
  WICK_TRY(wick_check_dims(call, arg, wick_arg_tensor(call, 0)->rank, dims));
  if (*dims == 0 && !(empty_is_none && wick_arg_given(call, arg))) *dims = UINT32_MAX;
  return WICK_OK;
}

void wick_reduce_shape(const wick_tensor *input, uint32_t dims, bool keeps_dims, wick_tensor *out) {
  wick_dtype dtype = out->dtype;
  *out = *input;
  out->dtype = dtype;
  for (int d = input->rank - 1; d >= 0; d--) {
    if (!(dims >> d & 1)) continue;
    out->sizes[d] = 1;
    if (!keeps_dims) wick_tensor_remove_dim(out, d);
  }
}

void wick_reduce_split(const wick_tensor *t, uint32_t dims, wick_tensor *kept,
                       wick_tensor *reduced) {
  *kept = *reduced = *t;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a rank is not negative
  for (int d = t->rank - 1; d >= 0; d--) wick_tensor_remove_dim(dims >> d & 1 ? kept : reduced, d);
}

static void fold_complex(const wick_fold *fold, bool multiplies) {
  wick_complex *y = fold->y;
  int64_t term_stride = fold->across ? fold->stride : 1;
  for (int64_t batch = 0; batch < fold->batches; batch++) {
    for (int64_t i = 0; i < fold->results; i++) {
      const wick_complex *x = (const wick_complex *)fold->x + batch * fold->batch_stride +
                              i * (fold->across ? 1 : fold->stride);
      wick_complex total = fold->accumulates ? *y : *x;
      for (int64_t t = !fold->accumulates; t < fold->terms; t++) {
        total = multiplies ? wick_complex_mul(total, x[t * term_stride])
                           : wick_complex_add(total, x[t * term_stride]);
      }
      *y++ = total;
    }
  }
}

static void fold_complex_sum(const wick_fold *fold) { fold_complex(fold, false); }
static void fold_complex_product(const wick_fold *fold) { fold_complex(fold, true); }

// A block of `kept` is some results, and a block of `reduced` the terms that one fold gives each.
typedef struct reduce_job {
  wick_walk kept;     // the input, the output and the places
  wick_walk reduced;  // the input
  wick_fold_fn *fold, *find_places;
  wick_isa isa;
  wick_dtype via, compute;
  int64_t count;  // of terms
  bool across, reads_in_place, is_mean, gives_values;
} reduce_job;

// Folds the terms of one block of `reduced`. `results` are the first terms.
static void fold_block(const reduce_job *job, wick_fold_fn *kernel, wick_fold *fold,
                       const wick_patch *results, const wick_walk_block *terms) {
  char *data = results->data + (terms->data[0] - job->reduced.data[0]);
  int64_t term_stride = job->reduced.strides[0][0];
  wick_buffer loaded;
  fold->terms = terms->columns;
  fold->first = terms->at[0];
  fold->x = data;
  if (!job->reads_in_place) {
    wick_patch patch =
        job->across
            ? (wick_patch){data,        results->dtype,   terms->columns,
                           term_stride, results->columns, results->column_stride}
            : (wick_patch){data,           results->dtype, results->columns, results->column_stride,
                           terms->columns, term_stride};
    fold->x = wick_patch_load(job->isa, &patch, job->via, job->compute, &loaded);
    fold->stride = patch.columns;
  }
  kernel(fold);
}

// With `targets`, it finds their places.
static void fold_results(const reduce_job *job, const wick_patch *results, const float *targets,
                         void *totals) {
  int64_t size = wick_dtypes[job->compute].size, folds = wick_walk_block_count(&job->reduced);
  wick_buffer partial;
  wick_fold fold = {
      .y = totals,
      .results = results->columns,
      .stride = (job->across ? job->reduced.strides[0][0] : results->column_stride) / size,
      .batches = results->rows,
      .batch_stride = results->row_stride / size,
      .across = job->across,
      .targets = targets};
  WICK_FOR_BLOCKS(terms, &job->reduced, 0, folds) {
    bool is_partial = !targets && terms.index >= FOLDS_PER_PARTIAL;
    fold.y = is_partial ? &partial : totals;
    fold.accumulates = (is_partial ? terms.index % FOLDS_PER_PARTIAL : terms.index) > 0;
    fold_block(job, targets ? job->find_places : job->fold, &fold, results, &terms);
    if (!is_partial || ((terms.index + 1) % FOLDS_PER_PARTIAL && terms.index + 1 < folds)) continue;
    job->fold(&(wick_fold){.x = &partial,
                           .y = totals,
                           .results = results->rows * results->columns,
                           .terms = 1,
                           .batches = 1,
                           .across = true,
                           .accumulates = true});
  }
}

// NOLINTBEGIN(clang-analyzer-core.*): there is always a first fold, which sets every result
static void finish_totals(const reduce_job *job, void *totals, int64_t count) {
  if (job->compute == WICK_BOOL) {
    for (int64_t i = 0; i < count; i++) ((uint8_t *)totals)[i] = ((uint8_t *)totals)[i] != 0;
  } else if (job->is_mean && job->compute == WICK_FLOAT32) {
    for (int64_t i = 0; i < count; i++) ((float *)totals)[i] /= (float)job->count;
  } else if (job->is_mean) {
    if (job->compute == WICK_COMPLEX128) count *= 2;
    for (int64_t i = 0; i < count; i++) ((double *)totals)[i] /= (double)job->count;
  }
}

static float load_term(const reduce_job *job, const char *first, int64_t place) {
  const char *term = first + place * job->reduced.strides[0][0];
  if (job->via == WICK_FLOAT32) return *(const float *)term;
  float value = 0;
  wick_convert(wick_dense_row(&value, WICK_FLOAT32), wick_dense_row(term, job->via), 1);
  return value;
}

// No comparison finds a NaN, or tells the two zeros apart.
static void give_places(const reduce_job *job, const wick_patch *results, float *extremes,
                        const wick_patch *out) {
  wick_buffer places;
  fold_results(job, results, extremes, &places);
  for (int64_t row = 0, at = 0; row < results->rows; row++) {
    for (int64_t i = 0; i < results->columns; i++, at++) {
      // An extreme that was flushed to zero has no place.
      int64_t place = places.f32[at] < INFINITY ? (int64_t)places.f32[at] : 0;
      if (!(fabsf(extremes[at]) > 0)) {
        const char *first = results->data + row * results->row_stride + i * results->column_stride;
        if (isnan(extremes[at])) {
          for (place = 0; place < job->count - 1 && !isnan(load_term(job, first, place));) place++;
        }
        extremes[at] = load_term(job, first, place);
      }
      *(int64_t *)(out->data + row * out->row_stride + i * out->column_stride) = place;
    }
  }
}
// NOLINTEND(clang-analyzer-core.*)

static void reduce_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const reduce_job *job = context;
  WICK_FOR_BLOCKS(block, &job->kept, begin, end) {
    wick_patch results = wick_walk_patch(&job->kept, &block, 0),
               out = wick_walk_patch(&job->kept, &block, 1);
    wick_buffer buffer;
    bool writes_in_place = wick_patch_is_dense(&out, job->compute);
    wick_patch totals =
        wick_dense_patch(writes_in_place ? out.data : (void *)&buffer, job->compute, &out);
    fold_results(job, &results, NULL, totals.data);
    finish_totals(job, totals.data, block.rows * block.columns);
    if (!WICK_DEVICE && job->find_places) {
      wick_patch places = wick_walk_patch(&job->kept, &block, 2);
      give_places(job, &results, (float *)totals.data, &places);
    }
    if (job->gives_values && !writes_in_place) wick_patch_convert(job->isa, &out, &totals);
  }
}

// A fold adds so few terms to each of its totals that they stay accurate, and reads so few distant
// rows at once that the prefetcher follows them.
static int64_t terms_per_fold(const reduce_job *job) {
  if (job->across)
    return wick_clamp(ACROSS_BYTES / wick_max(job->reduced.strides[0][0], 1), 16, 128);
  if (wick_dtype_category(job->compute) < WICK_CATEGORY_FLOAT) return BLOCK_TERMS;
  return job->isa == WICK_ISA_SCALAR || job->compute == WICK_COMPLEX128 ? 256 : 2048;
}

static void run_job(const wick_call *call, reduce_job *job) {
  job->isa = call->cpu->isa;
  wick_walk *kept = &job->kept, *reduced = &job->reduced;
  int64_t size = wick_dtypes[job->compute].size, room = WICK_CHUNK_BYTES / size;
  int64_t term_stride = reduced->strides[0][0];
  job->across = kept->sizes[0] > 1 && (kept->strides[0][0] < term_stride || job->count == 1);
  if (!job->across && kept->sizes[0] < wick_min(kept->sizes[1], FEW_RESULTS))
    wick_walk_swap_dims(kept, 0, 1);
  job->reads_in_place = kept->dtypes[0] == job->compute && job->via == job->compute &&
                        (job->across ? kept->strides[0][0] : term_stride) == size;
  // So few terms are quicker to set side by side than to fold in vectors of their own.
  if (!job->across && job->count < FEWEST_TERMS_ALONG) job->reads_in_place = false;
  if (!job->reads_in_place && job->count < FEW_RESULTS) job->across = true;
  int64_t wanted = wick_clamp(BLOCK_TERMS / job->count, 1, room);
  kept->block_columns = wick_min(kept->sizes[0], job->across ? room : wanted);
  reduced->block_columns = terms_per_fold(job);
  if (job->reads_in_place) {
    kept->block_rows = wick_clamp(wanted / kept->block_columns, 1, kept->sizes[1]);
    // Here the blocks do not change the order of any sum, so they may suit the workers.
    if (job->across && job->count >= MANY_TERMS &&
        wick_walk_block_count(kept) < wick_workers(call)) {
      int64_t share = wick_ceil_div(kept->sizes[0], wick_workers(call));
      kept->block_columns =
          wick_min(kept->block_columns, wick_round_up(share, WICK_ALIGNMENT / size));
    }
  } else {
    if (!job->across)
      kept->block_columns = wick_clamp(room / reduced->sizes[0], 1, kept->block_columns);
    reduced->block_columns = room / kept->block_columns;
  }
  wick_parallel(&call->cpu->threads, wick_walk_block_count(kept),
                100 + job->count * kept->block_rows * kept->block_columns / 8, reduce_blocks, job);
}

// An output without the reduced dimensions.
static wick_tensor kept_part(const wick_tensor *out, uint32_t dims, int rank) {
  wick_tensor results, ones;
  wick_reduce_split(out, out->rank == rank ? 0 : dims, &results, &ones);
  return results;
}

void wick_reduce(const wick_call *call, wick_reduction reduction, const wick_tensor *input,
                 uint32_t dims, const wick_tensor *out) {
  wick_tensor kept, reduced;
  wick_reduce_split(input, dims, &kept, &reduced);
  wick_tensor results = kept_part(out, dims, kept.rank);
  bool multiplies = reduction.op == WICK_FOLD_PRODUCT;
  reduce_job job = {.via = out->dtype,
                    .compute = out->dtype,
                    .count = wick_numel(&reduced),
                    .is_mean = reduction.is_mean,
                    .gives_values = true};
  if (job.count == 0) {
    wick_complex result =
        reduction.is_mean ? (wick_complex){NAN, NAN} : (wick_complex){multiplies, 0};
    wick_copy(call->cpu, out, &(wick_tensor){.data = &result, .dtype = WICK_COMPLEX128});
    return;
  }
  if (wick_dtype_is_complex(out->dtype)) {
    job.compute = WICK_COMPLEX128;
    job.fold = multiplies ? fold_complex_product : fold_complex_sum;
  } else {
    if (!wick_fold_kernel(call->cpu->isa, reduction.op, job.compute))
      job.compute = wick_dtype_compute(out->dtype);
    job.fold = wick_fold_kernel(call->cpu->isa, reduction.op, job.compute);
  }
  wick_walk_init(&job.kept, (const wick_tensor *[]){&kept, &results}, 2);
  wick_walk_init(&job.reduced, (const wick_tensor *[]){&reduced}, 1);
  run_job(call, &job);
}

bool wick_reduce_places(const wick_call *call, wick_fold_op op, const wick_tensor *input,
                        uint32_t dims, const wick_tensor *values, const wick_tensor *places) {
  wick_tensor kept, reduced;
  wick_reduce_split(input, dims, &kept, &reduced);
  int64_t count = wick_numel(&reduced);
  bool fits_float = input->dtype == WICK_FLOAT32 || wick_item_size(input) <= 2;
  if (WICK_DEVICE || !fits_float || count > 1 << 24 ||
      (reduced.rank > 1 && !wick_tensor_is_contiguous(&reduced)))
    return false;
  wick_tensor outs[] = {kept_part(values ? values : places, dims, kept.rank),
                        kept_part(places, dims, kept.rank)};
  reduce_job job = {.fold = wick_fold_kernel(call->cpu->isa, op, WICK_FLOAT32),
                    .find_places = wick_fold_kernel(call->cpu->isa, WICK_FOLD_PLACE, WICK_FLOAT32),
                    .via = input->dtype,
                    .compute = WICK_FLOAT32,
                    .count = count,
                    .gives_values = values != NULL};
  wick_walk_init(&job.kept, (const wick_tensor *[]){&kept, &outs[0], &outs[1]}, 3);
  wick_walk_init(&job.reduced, (const wick_tensor *[]){&reduced}, 1);
  run_job(call, &job);
  return true;
}
