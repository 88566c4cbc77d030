// The ops that take one index for each element, along one dimension. For dimension 0:
//   gather(input, dim, index):          out[i][j] = input[index[i][j]][j]
//   scatter(input, dim, index, source): the input, with out[index[i][j]][j] = source[i][j]
//   scatter_reduce(input, dim, index, source, reduction, include_self): combines in place of =
//   index_reduce: the same with index[i]
#include "ops/core/copy.h"
#include "ops/index/pairing.h"
#include "ops/ops.h"

enum { INPUT, DIM, INDEX, SOURCE, REDUCTION, INCLUDE_SELF };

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

static wick_pairing pair_with(const wick_call *call, const wick_tensor *indexed,
                              const wick_tensor *index, const wick_tensor *plain) {
  int dim = indexed_dim(call);
  wick_pairing pairing = {.plain = plain->rank ? *plain : wick_tensor_expand(plain, index),
                          .index = *index,
                          .indexed = at_least_1d(indexed)};
  pairing.stride = pairing.indexed.strides[dim];
  pairing.limit = pairing.indexed.sizes[dim];
  pairing.indexed.strides[dim] = 0;
  for (int d = 0; d < index->rank; d++)
    pairing.plain.sizes[d] = pairing.indexed.sizes[d] = index->sizes[d];
  return pairing;
}

static void scatter_into(const wick_call *call, wick_combiner how, const wick_tensor *to,
                         const wick_tensor *index, const wick_tensor *source) {
  wick_pairing pairing = pair_with(call, to, index, source);
  wick_scatter(call, &pairing, how);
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
  wick_pairing pairing = pair_with(call, wick_arg_tensor(call, INPUT), &index, wick_out(call, 0));
  wick_gather(call, &pairing);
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
    scatter_into(call, WICK_COMBINE_ASSIGN, to, index,
                 how >= WICK_COMBINE_MAXIMUM ? source : &identity);
  }
  scatter_into(call, how, to, index, source);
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
const wick_op wick_op_scatter_add = {.names = {"aten::scatter_add.out"},
                                     .widens = true,
                                     .takes_narrow = WICK_INTEGERS,
                                     SCATTER("TITT")};
const wick_op wick_op_scatter_with_reduction = {
    .names = {"aten::scatter.reduce_out", "aten::scatter.value_reduce_out"},
    .widens = true,
    SCATTER("TITAN")};
const wick_op wick_op_scatter_reduce = {
    .names = {"aten::scatter_reduce.two_out"}, .widens = true, SCATTER("TITTNB")};
const wick_op wick_op_index_reduce = {
    .names = {"aten::index_reduce.out"}, .widens = true, SCATTER("TITTNB")};
