// Steps through several tensors of one shape together, a two-dimensional block at a time.
#ifndef WICK_OPS_CORE_WALK_H
#define WICK_OPS_CORE_WALK_H

#include "base/convert.h"
#include "base/cpu.h"
#include "base/tensor.h"

#define WICK_WALK_TENSORS 9

// Dimensions are sorted by the first tensor's strides, innermost first, and merged where all the
// tensors allow. There are at least two: 0 runs along a block's rows, and 1 from row to row.
typedef struct wick_walk {
  int tensors, rank;
  int64_t sizes[WICK_MAX_RANK];
  int64_t strides[WICK_WALK_TENSORS][WICK_MAX_RANK];  // in bytes
  char *data[WICK_WALK_TENSORS];
  wick_dtype dtypes[WICK_WALK_TENSORS];
  int64_t block_rows, block_columns;  // the caller may change these; at first a block is one row
} wick_walk;

typedef struct wick_walk_block {
  int64_t index, rows, columns;
  char *data[WICK_WALK_TENSORS];
  int64_t at[WICK_MAX_RANK];
} wick_walk_block;

// The other tensors broadcast to the first.
void wick_walk_init(wick_walk *walk, const wick_tensor *const *tensors, int count);

void wick_walk_swap_dims(wick_walk *walk, int a, int b);

// Makes blocks of about `elements` elements, of whole rows if those are short.
void wick_walk_set_block(wick_walk *walk, int64_t elements);

int64_t wick_walk_block_count(const wick_walk *walk);
wick_walk_block wick_walk_seek(const wick_walk *walk, int64_t index);
void wick_walk_next(const wick_walk *walk, wick_walk_block *block);

// A loop over the blocks from `begin` to before `end`, which is evaluated for each.
#define WICK_FOR_BLOCKS(block, walk, begin, end)                                   \
  for (wick_walk_block block = wick_walk_seek(walk, begin); (block).index < (end); \
       wick_walk_next(walk, &(block)))

// One tensor's part of a block.
typedef struct wick_patch {
  char *data;
  wick_dtype dtype;
  int64_t rows, row_stride, columns, column_stride;  // in bytes
} wick_patch;

static inline wick_patch wick_walk_patch(const wick_walk *walk, const wick_walk_block *block,
                                         int tensor) {
  return (wick_patch){.data = block->data[tensor],
                      .dtype = walk->dtypes[tensor],
                      .rows = block->rows,
                      .row_stride = walk->strides[tensor][1],
                      .columns = block->columns,
                      .column_stride = walk->strides[tensor][0]};
}

static inline wick_patch wick_dense_patch(void *data, wick_dtype dtype, const wick_patch *like) {
  int64_t size = wick_dtypes[dtype].size;
  return (wick_patch){data, dtype, like->rows, like->columns * size, like->columns, size};
}

// Whether a loop over `dtype` can use the patch where it lies.
static inline bool wick_patch_is_dense(const wick_patch *patch, wick_dtype dtype) {
  int64_t size = wick_dtypes[dtype].size;
  return patch->dtype == dtype && (patch->columns == 1 || patch->column_stride == size) &&
         (patch->rows == 1 || patch->row_stride == patch->columns * size);
}

static inline wick_patch wick_patch_transposed(wick_patch p) {
  return (wick_patch){p.data, p.dtype, p.columns, p.column_stride, p.rows, p.row_stride};
}

void wick_patch_convert(wick_isa isa, const wick_patch *to, const wick_patch *from);

// Room for a chunk in any compute type.
#define WICK_CHUNK_BYTES 2048
typedef union wick_buffer {
  _Alignas(WICK_ALIGNMENT) float f32[WICK_CHUNK_BYTES / sizeof(float)];
  double f64[WICK_CHUNK_BYTES / sizeof(double)];
  int64_t i64[WICK_CHUNK_BYTES / sizeof(int64_t)];
  wick_complex c128[WICK_CHUNK_BYTES / sizeof(wick_complex)];
} wick_buffer;

// Gives the patch's elements, cast to `via` and then to `compute`, as a dense array: in place if
// they already are one, else in `buffer`.
const void *wick_patch_load(wick_isa isa, const wick_patch *patch, wick_dtype via,
                            wick_dtype compute, wick_buffer *buffer);

#endif
