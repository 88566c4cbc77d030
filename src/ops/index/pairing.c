#include "ops/index/pairing.h"

#include <string.h>

#include "base/halves.h"
#include "kernels/simd/names.h"
#include "kernels/vector/elementwise.h"
#include "ops/core/copy.h"
#include "ops/core/walk.h"

enum { PLAIN, INDEX, INDEXED };
enum { GATHER_BLOCK = 8192, SHORTEST_SLICE = 8, LONGEST_OWNED_SLICE = 2048 };
enum { ROWS_AHEAD = 16, BYTES_AHEAD = 512 };
enum { NARROWEST_SHARE = 64 };  // elements, so that workers seldom write to one cache line

wick_pairing wick_indexing_pairing(const wick_tensor *whole, const wick_indexing *indexing,
                                   const int64_t *offsets, const wick_tensor *plain) {
  wick_pairing pairing = {.plain = *plain,
                          .index = indexing->positions,
                          .indexed = indexing->outer,
                          .stride = 1,
                          .limit = wick_tensor_span(whole) / wick_item_size(whole)};
  wick_tensor *index = &pairing.index, *indexed = &pairing.indexed;
  index->data = (void *)offsets;
  for (int d = 0; !offsets && d < whole->rank; d++) {
    if (!indexing->indices[d]) continue;
    *index = *indexing->indices[d];
    pairing.stride = whole->strides[d];
    pairing.limit = whole->sizes[d];
  }
  indexed->data = whole->data;
  for (int d = 0; d < index->rank; d++)
    wick_tensor_insert_dim(indexed, indexed->rank, index->sizes[d], 0);
  for (int d = 0; d < indexing->outer.rank; d++)
    wick_tensor_insert_dim(index, d, indexing->outer.sizes[d], 0);
  for (int d = 0; d < indexing->inner.rank; d++) {
    wick_tensor_insert_dim(indexed, indexed->rank, indexing->inner.sizes[d],
                           indexing->inner.strides[d]);
    wick_tensor_insert_dim(index, index->rank, indexing->inner.sizes[d], 0);
  }
  return pairing;
}

// A block of the three tensors. Loops take it by value, so that their stores cannot change it.
typedef struct pairs {
  char *data[3];
  int64_t row_strides[3], column_strides[3], rows, columns;
  int64_t scale;      // bytes for each unit of an index
  int64_t low, high;  // slices at other indices are left to other workers
  wick_dtype dtype, index_dtype;
} pairs;

// The walk has the three tensors from number `first` on.
static pairs pairs_of(const wick_pairing *pairing, const wick_walk *walk,
                      const wick_walk_block *block, int first) {
  pairs self = {.rows = block->rows,
                .columns = block->columns,
                .scale = pairing->stride * wick_item_size(&pairing->indexed),
                .high = pairing->limit,
                .dtype = pairing->indexed.dtype,
                .index_dtype = pairing->index.dtype};
  for (int t = PLAIN; t <= INDEXED; t++) {
    self.data[t] = block->data[first + t];
    self.column_strides[t] = walk->strides[first + t][0];
    self.row_strides[t] = walk->strides[first + t][1];
  }
  return self;
}

WICK_INLINE char *element_of(const pairs *self, int tensor, int64_t row, int64_t column) {
  return self->data[tensor] + row * self->row_strides[tensor] +
         column * self->column_strides[tensor];
}

WICK_INLINE int64_t index_of(const pairs *self, int64_t row, int64_t column) {
  return wick_load_index(element_of(self, INDEX, row, column), self->index_dtype);
}

// Asks for the start of a later row's slice, whose place the hardware cannot foresee.
WICK_INLINE void prefetch_slice(const pairs *self, int64_t row, int64_t bytes) {
  if (WICK_DEVICE || (row += ROWS_AHEAD) >= self->rows) return;
  int64_t at = index_of(self, row, 0);
  if (at < self->low || at >= self->high) return;
  const char *slice = element_of(self, INDEXED, row, 0) + at * self->scale;
  for (int64_t i = 0; i < wick_min(bytes, BYTES_AHEAD); i += WICK_ALIGNMENT) PREFETCH(slice + i);
}

// Runs `statement` for the addresses `plain` and `indexed` of each pair.
#define EACH_PAIR(self, statement)                                   \
  for (int64_t row = 0; row < (self).rows; row++) {                  \
    for (int64_t column = 0; column < (self).columns; column++) {    \
      char *plain = element_of(&(self), PLAIN, row, column),         \
           *indexed = element_of(&(self), INDEXED, row, column) +    \
                      index_of(&(self), row, column) * (self).scale; \
      statement;                                                     \
    }                                                                \
  }

WICK_INLINE void move_sized_pairs(pairs self, bool gathers, size_t size) {
  if (gathers) {
    EACH_PAIR(self, memcpy(plain, indexed, size))
  } else {
    EACH_PAIR(self, memcpy(indexed, plain, size))
  }
}

static void move_each_pair(const pairs *self, bool gathers) {
  switch (wick_dtypes[self->dtype].size) {
    case 1: move_sized_pairs(*self, gathers, 1); break;
    case 2: move_sized_pairs(*self, gathers, 2); break;
    case 4: move_sized_pairs(*self, gathers, 4); break;
    case 8: move_sized_pairs(*self, gathers, 8); break;
    default: move_sized_pairs(*self, gathers, 16);
  }
}

// Each row is a dense slice. Two moves of `piece` bytes cover it, unless that is 0.
WICK_INLINE void move_sized_slices(pairs self, bool gathers, size_t bytes, size_t piece) {
  for (int64_t row = 0; row < self.rows; row++) {
    if (piece == 0) prefetch_slice(&self, row, (int64_t)bytes);
    int64_t at = index_of(&self, row, 0);
    if (at < self.low || at >= self.high) continue;
    char *plain = element_of(&self, PLAIN, row, 0),
         *indexed = element_of(&self, INDEXED, row, 0) + at * self.scale;
    char *to = gathers ? plain : indexed, *from = gathers ? indexed : plain;
    memcpy(to, from, piece ? piece : bytes);
    if (piece) memcpy(to + bytes - piece, from + bytes - piece, piece);
  }
}

static void move_slices(const pairs *self, bool gathers) {
  size_t bytes = (size_t)self->columns * wick_dtypes[self->dtype].size;
  if (WICK_DEVICE || bytes < 4 || bytes > 128) {
    move_sized_slices(*self, gathers, bytes, 0);
  } else if (bytes <= 8) {
    move_sized_slices(*self, gathers, bytes, 4);
  } else if (bytes <= 16) {
    move_sized_slices(*self, gathers, bytes, 8);
  } else if (bytes <= 32) {
    move_sized_slices(*self, gathers, bytes, 16);
  } else if (bytes <= 64) {
    move_sized_slices(*self, gathers, bytes, 32);
  } else {
    move_sized_slices(*self, gathers, bytes, 64);
  }
}

static bool has_dense_slices(const pairs *self) {
  int64_t size = wick_dtypes[self->dtype].size;
  return self->column_strides[INDEX] == 0 && self->column_strides[PLAIN] == size &&
         self->column_strides[INDEXED] == size;
}

static void move_pairs(const pairs *self, bool gathers) {
  (has_dense_slices(self) ? move_slices : move_each_pair)(self, gathers);
}

typedef struct gather_job {
  const wick_pairing *pairing;
  wick_walk walk;
} gather_job;

static void gather_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const gather_job *job = context;
  WICK_FOR_BLOCKS(block, &job->walk, begin, end) {
    pairs self = pairs_of(job->pairing, &job->walk, &block, 0);
    move_pairs(&self, true);
  }
}

void wick_gather(const wick_call *call, const wick_pairing *pairing) {
  gather_job job;
  job.pairing = pairing;
  wick_walk *walk = &job.walk;
  wick_walk_init(walk, (const wick_tensor *[]){&pairing->plain, &pairing->index, &pairing->indexed},
                 3);
  wick_walk_set_block(walk, GATHER_BLOCK);
  int64_t row_cycles = walk->strides[INDEX][0] ? 2 * walk->block_columns : walk->block_columns / 4;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(walk),
                walk->block_rows * (8 + row_cycles), gather_blocks, &job);
}

#define JOIN_EACH(type, join, how) \
  EACH_PAIR(self, *(type *)indexed = join(how, *(type *)indexed, *(type *)plain))

static void join_halves(wick_dtype half, wick_combiner how, uint16_t *to, const uint16_t *from) {
  *to = wick_half_encode(
      half, wick_join_f32(how, wick_half_decode(half, *to), wick_half_decode(half, *from)));
}

static void join_each(pairs self, wick_combiner how) {
  bool adds_integers = !WICK_DEVICE && how == WICK_COMBINE_ADD &&
                       wick_dtype_category(self.dtype) == WICK_CATEGORY_INTEGER;
  int size = wick_dtypes[self.dtype].size;
  if (self.dtype == WICK_FLOAT32 && how == WICK_COMBINE_ADD) {
    JOIN_EACH(float, wick_join_f32, WICK_COMBINE_ADD)
  } else if (self.dtype == WICK_FLOAT32) {
    JOIN_EACH(float, wick_join_f32, how)
  } else if (!WICK_DEVICE && wick_is_half(self.dtype)) {
    EACH_PAIR(self, join_halves(self.dtype, how, (uint16_t *)indexed, (uint16_t *)plain))
  } else if (self.dtype == WICK_FLOAT64) {
    JOIN_EACH(double, wick_join_f64, how)
  } else if (self.dtype == WICK_INT64) {
    JOIN_EACH(int64_t, wick_join_i64, how)
  } else if (adds_integers && size == 1) {
    EACH_PAIR(self, *(uint8_t *)indexed += *(uint8_t *)plain)
  } else if (adds_integers && size == 2) {
    EACH_PAIR(self, *(uint16_t *)indexed += *(uint16_t *)plain)
  } else if (adds_integers && size == 4) {
    EACH_PAIR(self, *(uint32_t *)indexed += *(uint32_t *)plain)
  } else {
    EACH_PAIR(self, wick_combine(how, wick_dense_row(indexed, self.dtype),
                                 wick_dense_row(plain, self.dtype), 1))
  }
}

static void join_slices(const pairs *self, wick_combiner how, wick_isa isa) {
  static const wick_binary operations[] = {[WICK_COMBINE_ADD] = WICK_BINARY_ADD,
                                           [WICK_COMBINE_MULTIPLY] = WICK_BINARY_MUL,
                                           [WICK_COMBINE_DIVIDE] = WICK_BINARY_DIV,
                                           [WICK_COMBINE_MAXIMUM] = WICK_BINARY_MAX,
                                           [WICK_COMBINE_MINIMUM] = WICK_BINARY_MIN};
  bool has_kernel = !WICK_DEVICE && self->dtype == WICK_FLOAT32 && has_dense_slices(self);
  for (int64_t row = 0; row < self->rows; row++) {
    if (has_kernel) prefetch_slice(self, row, self->columns * (int64_t)sizeof(float));
    int64_t at = index_of(self, row, 0);
    if (at < self->low || at >= self->high) continue;
    wick_row from = {element_of(self, PLAIN, row, 0), self->column_strides[PLAIN], self->dtype},
             to = {element_of(self, INDEXED, row, 0) + at * self->scale,
                   self->column_strides[INDEXED], self->dtype};
    if (has_kernel) {
      wick_f32_binary[isa](operations[how], self->columns, to.data, from.data, to.data);
    } else {
      wick_combine(how, to, from, self->columns);
    }
  }
}

// No two workers write to one element, so equal indices keep their order. Each takes a stretch of a
// dimension that no index spans, or where that would cut short slices, a range of the indices.
typedef struct scatter_job {
  const wick_pairing *pairing;
  wick_combiner how;
  wick_isa isa;
  int split_dim;  // or -1
  int64_t share;  // of that dimension, or of the indices
} scatter_job;

// The first tensor only orders the walk, which follows `plain` unless that could reorder indices.
static void start_scatter(wick_walk *walk, const wick_pairing *pairing) {
  wick_tensor order = pairing->plain;
  int spanned = 0;
  for (int d = 0; d < order.rank; d++)
    spanned += order.sizes[d] > 1 && !pairing->indexed.strides[d];
  if (spanned > 1) wick_tensor_lay_out(&order, NULL);
  wick_walk_init(
      walk, (const wick_tensor *[]){&order, &pairing->plain, &pairing->index, &pairing->indexed},
      4);
  for (int d = 0; d < walk->rank; d++) walk->strides[0][d] = 0;
  walk->block_rows = walk->sizes[1];
}

static void scatter_shares(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const scatter_job *job = context;
  wick_pairing part = *job->pairing;
  int dim = job->split_dim;
  int64_t start = begin * job->share;
  if (dim >= 0) {
    int64_t length = wick_min(end * job->share, part.plain.sizes[dim]) - start;
    part.plain = wick_narrow(&part.plain, dim, start, length);
    part.index = wick_narrow(&part.index, dim, start, length);
    part.indexed = wick_narrow(&part.indexed, dim, start, length);
  }
  wick_walk walk;
  start_scatter(&walk, &part);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(block, &walk, 0, blocks) {
    pairs self = pairs_of(&part, &walk, &block, 1);
    if (dim < 0) self.low = start, self.high = end * job->share;
    if (job->how == WICK_COMBINE_ASSIGN) {
      move_pairs(&self, false);
    } else if (!self.column_strides[INDEX] && self.column_strides[INDEXED] &&
               self.columns >= SHORTEST_SLICE) {
      join_slices(&self, job->how, job->isa);
    } else {
      join_each(self, job->how);
    }
  }
}

// Whether many dense slices go to one table, and are too short to be worth cutting.
static bool splits_by_index(const wick_pairing *pairing) {
  wick_walk walk;
  start_scatter(&walk, pairing);
  wick_walk_block block = wick_walk_seek(&walk, 0);
  pairs first = pairs_of(pairing, &walk, &block, 1);
  return walk.rank == 2 && has_dense_slices(&first) && first.row_strides[INDEXED] == 0 &&
         first.rows >= NARROWEST_SHARE && first.columns >= SHORTEST_SLICE &&
         first.columns <= LONGEST_OWNED_SLICE;
}

void wick_scatter(const wick_call *call, const wick_pairing *pairing, wick_combiner how) {
  scatter_job job = {pairing, how, call->cpu->isa, -1, pairing->limit};
  const wick_tensor *target = &pairing->indexed;
  int64_t count = wick_numel(target), cycles = 2 * count, shares = 1, widest = 0;
  for (int d = 0; d < target->rank; d++) {
    if (target->sizes[d] == 1 || target->strides[d] <= widest) continue;
    widest = target->strides[d];
    job.split_dim = d;
    job.share = wick_ceil_div(NARROWEST_SHARE, widest);
    shares = wick_ceil_div(target->sizes[d], job.share);
  }
  if (!WICK_DEVICE && widest == 1 && splits_by_index(pairing)) {
    // Each share reads all indices, so there are only as many as cancelling needs.
    shares = wick_workers(call) * (1 + (count >> 24));
    job.split_dim = -1;
    job.share = wick_ceil_div(pairing->limit, shares);
    cycles = count / 2;
  }
  wick_parallel(&call->cpu->threads, shares, cycles / shares, scatter_shares, &job);
}
