// The ops that take one index for each element, along one dimension. For dimension 0:
//   gather(input, dim, index):          out[i][j] = input[index[i][j]][j]
//   scatter(input, dim, index, source): the input, with out[index[i][j]][j] = source[i][j]
//   scatter_reduce(input, dim, index, source, reduction, include_self): combines in place of =
//   index_reduce: the same with index[i]
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/walk.h"
#include "ops/index/combine.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { INPUT, DIM, INDEX, SOURCE, REDUCTION, INCLUDE_SELF };
enum { NARROWEST_SHARE = 64 };  // elements, so that workers seldom write to one cache line

// PyTorch treats a 0-dim tensor here as one of shape [1].
static wick_tensor at_least_1d(const wick_tensor *t) {
  wick_tensor result = *t;
  if (t->rank == 0) wick_tensor_insert_dim(&result, 0, 1, 1);
  return result;
}

static int indexed_dim(const wick_call *call) {
  return wick_wrap_dim(wick_arg_int(call, DIM), wick_arg_tensor(call, INPUT)->rank);
}

// `other` may be smaller than the index only along `free_dim`.
static wick_status check_fit(const wick_call *call, const wick_tensor *other, const char *what,
                             int free_dim) {
  wick_tensor index = at_least_1d(wick_arg_tensor(call, INDEX)), target = at_least_1d(other);
  if (wick_numel(&index) == 0) return WICK_OK;
  WICK_TRY(wick_require_indices(call, &index));
  bool fits = index.rank == target.rank;
  for (int d = 0; fits && d < target.rank; d++)
    fits = d == free_dim || index.sizes[d] <= target.sizes[d];
  WICK_REQUIRE(call, fits, "an index of shape %s does not fit %s of shape %s",
               wick_shape(&index).text, what, wick_shape(&target).text);
  return free_dim < 0 ? WICK_OK
                      : wick_require_indexable(call, &index, free_dim, target.sizes[free_dim]);
}

static wick_status check_index(const wick_call *call) {
  int dim = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, DIM), wick_arg_tensor(call, INPUT)->rank, &dim));
  return check_fit(call, wick_arg_tensor(call, INPUT), "an input", dim);
}

// Pairs each element of `plain` with the one of `indexed` that its index names.
typedef struct pairing {
  wick_tensor plain, index, indexed;  // all of the index's shape
  int64_t stride_bytes;               // of the indexed dimension
  bool gathers;
  wick_combiner how;
  int split_dim;  // workers take stretches of it, in multiples of `share`
  int64_t share;
} pairing;

static void pair_row(const pairing *self, const wick_walk *walk, const wick_walk_block *row) {
  wick_dtype dtype = self->plain.dtype;
  int64_t size = wick_dtypes[dtype].size;
  int64_t run = walk->strides[1][0] == 0 && walk->strides[2][0] != 0 ? row->columns : 1;
  for (int64_t i = 0; i < row->columns; i += run) {
    int64_t at = wick_load_index(row->data[1] + i * walk->strides[1][0], self->index.dtype);
    wick_row plain = {row->data[0] + i * walk->strides[0][0], walk->strides[0][0], dtype};
    wick_row indexed = {row->data[2] + i * walk->strides[2][0] + at * self->stride_bytes,
                        walk->strides[2][0], dtype};
    wick_row to = self->gathers ? plain : indexed, from = self->gathers ? indexed : plain;
    if (run == 1 && self->how == WICK_COMBINE_ASSIGN) {
      wick_move_element(to.data, from.data, size);
    } else {
      wick_combine(self->how, to, from, run);
    }
  }
}

static void pair_shares(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const pairing *self = job;
  int dim = self->split_dim;
  int64_t start = begin * self->share,
          length = wick_min(end * self->share, self->index.sizes[dim]) - start;
  wick_tensor plain = wick_narrow(&self->plain, dim, start, length),
              index = wick_narrow(&self->index, dim, start, length),
              indexed = wick_narrow(&self->indexed, dim, start, length);
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){&plain, &index, &indexed}, 3);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(row, &walk, 0, blocks) pair_row(self, &walk, &row);
}

// A scatter is never split along its indexed dimension, so equal indices keep their order.
static void pair_all(const wick_call *call, wick_combiner how, const wick_tensor *indexed,
                     const wick_tensor *index, const wick_tensor *plain) {
  int dim = indexed_dim(call);
  pairing job = {.plain = plain->rank ? *plain : wick_tensor_expand(plain, index),
                 .index = *index,
                 .indexed = at_least_1d(indexed),
                 .gathers = call->step->op == &wick_op_gather,
                 .how = how,
                 .split_dim = dim,
                 .share = index->sizes[dim]};
  job.stride_bytes = job.indexed.strides[dim] * wick_item_size(indexed);
  job.indexed.strides[dim] = 0;
  const wick_tensor *written = job.gathers ? &job.plain : &job.indexed;
  int64_t shares = 1, widest = 0;
  for (int d = 0; d < index->rank; d++) {
    job.plain.sizes[d] = job.indexed.sizes[d] = index->sizes[d];
    if (index->sizes[d] == 1 || written->strides[d] <= widest) continue;
    widest = written->strides[d];
    job.split_dim = d;
    job.share = wick_ceil_div(NARROWEST_SHARE, widest);
    shares = wick_ceil_div(index->sizes[d], job.share);
  }
  wick_parallel(&call->cpu->threads, shares, 4 * wick_numel(index) / shares, pair_shares, &job);
}

static wick_status check_indices(const wick_call *call) {
  int dim = indexed_dim(call);
  return wick_check_indices(call, wick_arg_tensor(call, INDEX), 0, dim,
                            at_least_1d(wick_arg_tensor(call, INPUT)).sizes[dim]);
}

static wick_status gather_shape(const wick_call *call) {
  *wick_out(call, 0) = *wick_arg_tensor(call, INDEX);
  wick_out(call, 0)->dtype = wick_arg_tensor(call, INPUT)->dtype;
  return check_index(call);
}

static wick_status gather_run(const wick_call *call) {
  wick_tensor index = at_least_1d(wick_arg_tensor(call, INDEX));
  WICK_TRY(check_indices(call));
  pair_all(call, WICK_COMBINE_ASSIGN, wick_arg_tensor(call, INPUT), &index, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_gather = {
    .names = {"aten::gather.out"}, .signature = "TITB", .shape = gather_shape, .run = gather_run};

static wick_status read_reducer(const wick_call *call, const wick_reducer **reducer) {
  static const wick_reducer assign = {.how = WICK_COMBINE_ASSIGN, .dtypes = UINT32_MAX},
                            add = {.how = WICK_COMBINE_ADD, .dtypes = WICK_REALS | WICK_COMPLEXES};
  *reducer = call->step->op == &wick_op_scatter_add ? &add : &assign;
  return wick_arg_given(call, REDUCTION) ? wick_read_reducer(call, REDUCTION, reducer) : WICK_OK;
}

// The source is the input but for the length of the indexed dimension, which is the index's.
static wick_status check_slices(const wick_call *call) {
  const wick_tensor *index = wick_arg_tensor(call, INDEX);
  wick_tensor wanted = at_least_1d(wick_out(call, 0)),
              source = at_least_1d(wick_arg_tensor(call, SOURCE));
  int dim = 0;
  WICK_TRY(wick_require_dtype(call, wanted.dtype, WICK_NUMBERS));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, DIM), wanted.rank, &dim));
  WICK_TRY(wick_require_rank(call, index, "the index", 0, 1));
  WICK_TRY(wick_require_indexable(call, index, dim, wanted.sizes[dim]));
  wanted.sizes[dim] = wick_numel(index);
  WICK_REQUIRE(call, wick_same_shape(&source, &wanted), "the source has shape %s, but needs %s",
               wick_shape(&source).text, wick_shape(&wanted).text);
  return wick_require_indices(call, index);
}

static wick_status scatter_shape(const wick_call *call) {
  const wick_tensor *source = wick_arg_tensor_or_null(call, SOURCE);
  const wick_reducer *reducer = NULL;
  wick_tensor *out = wick_out(call, 0);
  wick_element value;
  *out = *wick_arg_tensor(call, INPUT);
  WICK_TRY(read_reducer(call, &reducer));
  WICK_TRY(wick_require_dtype(call, out->dtype, reducer->dtypes));
  WICK_TRY(wick_require_same_dtype(call, out, source, "the source"));
  if (call->step->op == &wick_op_index_reduce) return check_slices(call);
  WICK_TRY(source ? check_fit(call, source, "a source", -1)
                  : wick_cast_scalar(call, SOURCE, out->dtype, &value));
  return check_index(call);
}

// A mean counts what each element receives.
static int64_t scatter_scratch(const wick_call *call) {
  const wick_reducer *reducer = NULL;
  return read_reducer(call, &reducer) == WICK_OK && reducer->is_mean
             ? wick_tensor_bytes(wick_out(call, 0))
             : 0;
}

static wick_tensor constant(double value, wick_dtype dtype, wick_element *room) {
  wick_tensor t = {.data = room, .dtype = dtype};
  wick_store_real(&t, 0, value);
  return t;
}

static void reduce_into(const wick_call *call, wick_combiner how, const wick_tensor *to,
                        const wick_tensor *index, const wick_tensor *source) {
  if (!wick_arg_int_or(call, INCLUDE_SELF, true)) {
    wick_element room;
    wick_tensor identity = constant(how == WICK_COMBINE_MULTIPLY, to->dtype, &room);
    // An extremum may start from any of its candidates.
    pair_all(call, WICK_COMBINE_ASSIGN, to, index,
             how >= WICK_COMBINE_MAXIMUM ? source : &identity);
  }
  pair_all(call, how, to, index, source);
}

static void divide_by_counts(const wick_call *call, const wick_tensor *index) {
  const wick_tensor *out = wick_out(call, 0);
  wick_element room;
  wick_tensor counts = *out, one = constant(1, out->dtype, &room);
  counts.data = call->scratch;
  wick_fill(call->cpu, &counts, &room);
  reduce_into(call, WICK_COMBINE_ADD, &counts, index, &one);
  wick_combine(WICK_COMBINE_DIVIDE, wick_dense_row(out->data, out->dtype),
               wick_dense_row(counts.data, out->dtype), wick_numel(out));
}

static wick_status scatter_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *given = wick_arg_tensor_or_null(call, SOURCE);
  wick_element value;
  wick_tensor source = given ? *given : (wick_tensor){.data = &value, .dtype = out->dtype},
              index = at_least_1d(wick_arg_tensor(call, INDEX));
  if (!given) WICK_TRY(wick_cast_scalar(call, SOURCE, out->dtype, &value));
  WICK_TRY(check_indices(call));
  wick_copy_target(call);
  if (call->step->op == &wick_op_index_reduce && source.rank > 1) {
    while (index.rank < source.rank - indexed_dim(call))
      wick_tensor_insert_dim(&index, index.rank, 1, 0);
    index = wick_tensor_expand(&index, &source);
  }
  if (wick_numel(&index) == 0) return WICK_OK;
  const wick_reducer *reducer = NULL;
  WICK_TRY(read_reducer(call, &reducer));
  reduce_into(call, reducer->how, out, &index, &source);
  if (reducer->is_mean) divide_by_counts(call, &index);
  return WICK_OK;
}

#define SCATTER(letters)                                                                 \
  .signature = (letters), .overwrites = 1, .updates_part = true, .shape = scatter_shape, \
  .scratch_size = scatter_scratch, .run = scatter_run

const wick_op wick_op_scatter = {.names = {"aten::scatter.src_out", "aten::scatter.value_out"},
                                 SCATTER("TITA")};
const wick_op wick_op_scatter_add = {
    .names = {"aten::scatter_add.out"}, .widens = true, SCATTER("TITT")};
const wick_op wick_op_scatter_with_reduction = {
    .names = {"aten::scatter.reduce_out", "aten::scatter.value_reduce_out"},
    .widens = true,
    SCATTER("TITAN")};
const wick_op wick_op_scatter_reduce = {
    .names = {"aten::scatter_reduce.two_out"}, .widens = true, SCATTER("TITTNB")};
const wick_op wick_op_index_reduce = {
    .names = {"aten::index_reduce.out"}, .widens = true, SCATTER("TITTNB")};
