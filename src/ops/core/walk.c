#include "ops/core/walk.h"

#include <string.h>

#include "kernels/vector/cast.h"
#include "kernels/vector/transpose.h"

enum { NARROWEST_TILE = 5, SHORTEST_CAST = 32 };

static int64_t broadcast_stride(const wick_tensor *t, int dim, int rank) {
  int own = dim - (rank - t->rank);
  return own >= 0 && t->sizes[own] != 1 ? t->strides[own] * wick_item_size(t) : 0;
}

void wick_walk_init(wick_walk *walk, const wick_tensor *const *tensors, int count) {
  const wick_tensor *first = tensors[0];
  int order[WICK_MAX_RANK] = {0}, rank = 0;
  wick_tensor_order(first, order);
  for (int i = first->rank - 1; i >= 0; i--) {
    int dim = order[i];
    if (first->sizes[dim] == 1) continue;
    bool merges = rank > 0;
    for (int t = 0; t < count; t++) {
      walk->strides[t][rank] = broadcast_stride(tensors[t], dim, first->rank);
      merges =
          merges && walk->strides[t][rank] == walk->strides[t][rank - 1] * walk->sizes[rank - 1];
    }
    if (merges) {
      walk->sizes[rank - 1] *= first->sizes[dim];
    } else {
      walk->sizes[rank++] = first->sizes[dim];
    }
  }
  for (; rank < 2; rank++) {
    walk->sizes[rank] = 1;
    for (int t = 0; t < count; t++) walk->strides[t][rank] = 0;
  }
  for (int t = 0; t < count; t++) {
    walk->data[t] = tensors[t]->data;
    walk->dtypes[t] = tensors[t]->dtype;
  }
  walk->tensors = count;
  walk->rank = rank;
  walk->block_rows = 1;
  walk->block_columns = wick_max(walk->sizes[0], 1);
}

static void swap(int64_t *values, int a, int b) {
  int64_t kept = values[a];
  values[a] = values[b];
  values[b] = kept;
}

void wick_walk_swap_dims(wick_walk *walk, int a, int b) {
  swap(walk->sizes, a, b);
  for (int t = 0; t < walk->tensors; t++) swap(walk->strides[t], a, b);
}

void wick_walk_set_block(wick_walk *walk, int64_t elements) {
  walk->block_columns = wick_clamp(walk->sizes[0], 1, elements);
  walk->block_rows = wick_clamp(walk->sizes[1], 1, elements / walk->block_columns);
}

static int64_t block_step(const wick_walk *walk, int dim) {
  return dim == 0 ? walk->block_columns : dim == 1 ? walk->block_rows : 1;
}

int64_t wick_walk_block_count(const wick_walk *walk) {
  int64_t count = 1;
  for (int d = 0; d < walk->rank; d++) count *= wick_ceil_div(walk->sizes[d], block_step(walk, d));
  return count;
}

WICK_INLINE void locate(const wick_walk *walk, wick_walk_block *block) {
  block->columns = wick_min(walk->block_columns, walk->sizes[0] - block->at[0]);
  block->rows = wick_min(walk->block_rows, walk->sizes[1] - block->at[1]);
  for (int t = 0; t < walk->tensors; t++) {
    int64_t offset = 0;
    for (int d = 0; d < walk->rank; d++) offset += block->at[d] * walk->strides[t][d];
    block->data[t] = walk->data[t] + offset;
  }
}

wick_walk_block wick_walk_seek(const wick_walk *walk, int64_t index) {
  wick_walk_block block;
  block.index = index;
  for (int d = 0; d < walk->rank; d++) {
    int64_t steps = index ? wick_ceil_div(walk->sizes[d], block_step(walk, d)) : 1;
    block.at[d] = index % steps * block_step(walk, d);
    index /= steps;
  }
  locate(walk, &block);
  return block;
}

void wick_walk_next(const wick_walk *walk, wick_walk_block *block) {
  block->index++;
  for (int d = 0; d < walk->rank; d++) {
    block->at[d] += block_step(walk, d);
    if (block->at[d] < walk->sizes[d]) break;
    block->at[d] = 0;
  }
  locate(walk, block);
}

WICK_INLINE void move_items(wick_patch to, wick_patch from, size_t size) {
  for (int64_t row = 0; row < to.rows; row++) {
    char *y = to.data + row * to.row_stride;
    const char *x = from.data + row * from.row_stride;
    int64_t i = 0;
    for (; to.columns - i >= 4; i += 4, y += 4 * to.column_stride) {
      for (int j = 0; j < 4; j++)
        memcpy(y + j * to.column_stride, x + (i + j) * from.column_stride, size);
    }
    for (; i < to.columns; i++, y += to.column_stride) memcpy(y, x + i * from.column_stride, size);
  }
}

// The patch as one row, whose items are its rows.
static wick_patch rows_as_items(const wick_patch *patch) {
  return (wick_patch){patch->data, patch->dtype, 1, 0, patch->rows, patch->row_stride};
}

// Spares short rows a call each. Returns false if the patches are of another kind.
static bool move_patch(wick_isa isa, const wick_patch *to, const wick_patch *from) {
  int64_t size = wick_dtypes[to->dtype].size;
  if (from->column_stride == 0) return false;
  if (to->column_stride == size && from->column_stride == size) {
    switch (to->columns * size) {
      case 4: move_items(rows_as_items(to), rows_as_items(from), 4); return true;
      case 6: move_items(rows_as_items(to), rows_as_items(from), 6); return true;
      case 8: move_items(rows_as_items(to), rows_as_items(from), 8); return true;
      case 12: move_items(rows_as_items(to), rows_as_items(from), 12); return true;
      case 16: move_items(rows_as_items(to), rows_as_items(from), 16); return true;
      case 32: move_items(rows_as_items(to), rows_as_items(from), 32); return true;
      case 64: move_items(rows_as_items(to), rows_as_items(from), 64); return true;
      default: return false;
    }
  }
  if (to->column_stride == size && from->column_stride == -size && size <= 4 && to->columns >= 16) {
    for (int64_t i = 0; i < to->rows; i++)
      wick_reverse[isa](size, to->columns, from->data + i * from->row_stride,
                        to->data + i * to->row_stride);
    return true;
  }
  if ((size != 4 && size != 2) || to->columns < 8) return false;
  if (size == 2) move_items(*to, *from, 2);
  if (size == 4) move_items(*to, *from, 4);
  return true;
}

// Returns false unless a kernel suits the patches, which have one dtype.
static bool transpose_patch(wick_isa isa, wick_patch to, wick_patch from) {
  int64_t size = wick_dtypes[to.dtype].size;
  if (to.column_stride != size) to = wick_patch_transposed(to), from = wick_patch_transposed(from);
  if (to.column_stride != size || from.row_stride != size || from.column_stride <= size ||
      to.rows < NARROWEST_TILE || to.columns < 2)
    return false;
  if (to.dtype == WICK_FLOAT32) {
    wick_f32_transpose[isa](to.columns, to.rows, (const float *)from.data, from.column_stride / 4,
                            (float *)to.data, to.row_stride / 4);
  } else if (size == 2) {
    wick_narrow_transpose[isa](size, to.columns, to.rows, from.data, from.column_stride, to.data,
                               to.row_stride);
  }
  return to.dtype == WICK_FLOAT32 || size == 2;
}

// Casts want long dense runs. If only one patch is such a run, the other's elements are moved as
// they are to or from a stage that is. Returns false where that does not pay.
static bool cast_patch(wick_isa isa, wick_patch to, wick_patch from) {
  bool scatters = !wick_patch_is_dense(&to, to.dtype),
       gathers = !wick_patch_is_dense(&from, from.dtype);
  if (!scatters && !gathers) {
    wick_cast(isa, wick_dense_row(to.data, to.dtype), wick_dense_row(from.data, from.dtype),
              to.rows * to.columns);
    return true;
  }
  const wick_patch *loose = scatters ? &to : &from;
  wick_buffer stage[2];
  int64_t size = wick_dtypes[loose->dtype].size, left = to.rows;
  if (scatters == gathers || !(wick_is_half(to.dtype) || wick_is_half(from.dtype)) ||
      to.columns * size > (int64_t)sizeof stage ||
      (loose->column_stride == size && to.columns >= SHORTEST_CAST))
    return false;
  for (int64_t most = (int64_t)sizeof stage / (to.columns * size); left > 0; left -= to.rows) {
    to.rows = from.rows = wick_min(left, most);
    wick_patch staged = wick_dense_patch(stage, loose->dtype, &to);
    wick_patch_convert(isa, &staged, &from);
    wick_patch_convert(isa, &to, &staged);
    if (left == to.rows) break;
    to.data += to.rows * to.row_stride;
    from.data += to.rows * from.row_stride;
  }
  return true;
}

void wick_patch_convert(wick_isa isa, const wick_patch *to, const wick_patch *from) {
  if (!WICK_DEVICE && to->rows > 1 && to->columns > 0 &&
      (to->dtype == from->dtype ? transpose_patch : cast_patch)(isa, *to, *from))
    return;
  if (!WICK_DEVICE && to->dtype == from->dtype && move_patch(isa, to, from)) return;
  int64_t size = wick_dtypes[to->dtype].size;
  if (to->dtype == from->dtype && to->column_stride == size && from->column_stride == size &&
      to->columns >= 4) {
    if (!WICK_DEVICE && wick_patch_is_dense(to, to->dtype) &&
        wick_patch_is_dense(from, to->dtype)) {
      memcpy(to->data, from->data, (size_t)(to->rows * to->columns * size));
      return;
    }
    for (int64_t i = 0; i < to->rows; i++)
      memcpy(to->data + i * to->row_stride, from->data + i * from->row_stride,
             (size_t)(to->columns * size));
    return;
  }
  // Short rows are cheaper to cross than to follow.
  bool by_columns = to->columns < 8 && to->rows > to->columns;
  for (int64_t i = 0; i < (by_columns ? to->columns : to->rows); i++) {
    wick_row rows[2];
    for (int side = 0; side < 2; side++) {
      const wick_patch *patch = side ? from : to;
      rows[side] =
          by_columns
              ? (wick_row){patch->data + i * patch->column_stride, patch->row_stride, patch->dtype}
              : (wick_row){patch->data + i * patch->row_stride, patch->column_stride, patch->dtype};
    }
    wick_cast(isa, rows[0], rows[1], by_columns ? to->rows : to->columns);
  }
}

const void *wick_patch_load(wick_isa isa, const wick_patch *patch, wick_dtype via,
                            wick_dtype compute, wick_buffer *buffer) {
  wick_patch loaded = wick_dense_patch(buffer, compute, patch);
  if (via != compute && via != patch->dtype) {
    wick_buffer rounded;
    wick_patch staged = wick_dense_patch(&rounded, via, patch);
    wick_patch_convert(isa, &staged, patch);
    wick_patch_convert(isa, &loaded, &staged);
    return buffer;
  }
  if (wick_patch_is_dense(patch, compute)) return patch->data;
  wick_patch_convert(isa, &loaded, patch);
  return buffer;
}
