#include "ops/index/indexing.h"

#include "ops/core/cursor.h"
#include "ops/core/walk.h"

static void append_dim(wick_tensor *to, const wick_tensor *from, int dim) {
  wick_tensor_insert_dim(to, to->rank, from->sizes[dim], from->strides[dim]);
}

static int covered_dims(const wick_tensor *index) {
  return index && wick_is_mask(index) ? index->rank : 1;
}

wick_status wick_indexing_read(const wick_call *call, int arg, const wick_tensor *source,
                               wick_indexing *indexing) {
  for (int i = 0, dim = 0; i < wick_arg_length(call, arg); i++) {
    const wick_tensor *index = wick_operand_tensor(wick_arg_item(call, arg, i));
    bool is_mask = index && wick_is_mask(index);
    WICK_REQUIRE(call, dim + covered_dims(index) <= source->rank,
                 "%d indices are too many for a tensor of rank %d", dim + covered_dims(index),
                 source->rank);
    if (is_mask) WICK_TRY(wick_require_rank(call, index, "a mask", 1, WICK_MAX_RANK));
    for (int d = 0; d < covered_dims(index); d++, dim++) {
      WICK_REQUIRE(call, !is_mask || index->sizes[d] == source->sizes[dim],
                   "a mask of shape %s does not fit shape %s from dimension %d",
                   wick_shape(index).text, wick_shape(source).text, dim - d);
      indexing->indices[dim] = index;
    }
    indexing->has_mask |= is_mask;
  }
  indexing->wraps = true;
  return WICK_OK;
}

int64_t wick_count_nonzero(const wick_tensor *t) {
  if (wick_numel(t) == 0) return 0;
  int64_t count = 0;
  wick_walk walk;
  wick_walk_init(&walk, &t, 1);
  wick_walk_set_block(&walk, WICK_CHUNK_BYTES);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(block, &walk, 0, blocks) {
    wick_buffer buffer;
    wick_patch patch = wick_walk_patch(&walk, &block, 0);
    const uint8_t *truths = wick_patch_load(WICK_ISA_SCALAR, &patch, WICK_BOOL, WICK_BOOL, &buffer);
    for (int64_t i = 0; i < block.rows * block.columns; i++) count += truths[i] != 0;
  }
  return count;
}

wick_status wick_require_indices(const wick_call *call, const wick_tensor *index) {
  WICK_REQUIRE(call, WICK_INDICES & WICK_DTYPE_BIT(index->dtype),
               "the indices are %s, but must be int64 or int32", wick_dtype_name(index->dtype));
  return WICK_OK;
}

wick_status wick_require_indexable(const wick_call *call, const wick_tensor *index, int dim,
                                   int64_t size) {
  WICK_REQUIRE(call, size > 0 || wick_numel(index) == 0,
               "any index is out of range for dimension %d of size 0", dim);
  return WICK_OK;
}

// A mask stands for the list of the places where it is true.
static wick_status add_positions(const wick_call *call, wick_indexing *indexing,
                                 const wick_tensor *index) {
  if (!indexing->has_mask || !wick_is_mask(index)) {
    WICK_TRY(wick_require_indices(call, index));
    return wick_broadcast(call, &indexing->positions, index);
  }
  wick_tensor list = {.rank = 1, .sizes = {indexing->skips_masks ? 1 : wick_count_nonzero(index)}};
  return wick_broadcast(call, &indexing->positions, &list);
}

wick_status wick_indexing_shape(const wick_call *call, const wick_tensor *source,
                                wick_indexing *indexing, wick_tensor *result) {
  int first = -1, end = 0, count = 0;
  indexing->outer = indexing->inner = (wick_tensor){.dtype = source->dtype};
  indexing->positions = (wick_tensor){.dtype = WICK_INT64};
  for (int d = 0; d < source->rank; d++) {
    const wick_tensor *index = indexing->indices[d];
    if (!index || d < end) continue;
    WICK_TRY(add_positions(call, indexing, index));
    if (first < 0) first = d;
    end = d + covered_dims(index);
    count += covered_dims(index);
  }
  WICK_REQUIRE(call,
               source->rank - count + indexing->positions.rank <= WICK_MAX_RANK &&
                   wick_tensor_fits(&indexing->positions),
               "the result would be too large");
  wick_tensor_lay_out(&indexing->positions, NULL);
  // Indices that do not stand side by side put their dimensions first.
  int outer_rank = end - first == count ? first : 0;
  for (int d = 0; d < source->rank; d++) {
    if (!indexing->indices[d]) {
      append_dim(d < outer_rank ? &indexing->outer : &indexing->inner, source, d);
    } else if (!indexing->has_mask) {
      WICK_TRY(wick_require_indexable(call, &indexing->positions, d, source->sizes[d]));
    }
  }
  const wick_tensor *parts[] = {&indexing->outer, &indexing->positions, &indexing->inner};
  result->rank = 0;
  for (size_t i = 0; i < WICK_COUNT(parts); i++) {
    for (int d = 0; d < parts[i]->rank; d++) result->sizes[result->rank++] = parts[i]->sizes[d];
  }
  return WICK_OK;
}

static wick_status index_failure(const wick_call *call, int64_t index, int dim, int64_t size) {
  return WICK_FAIL(call->error, WICK_BAD_ARGUMENT,
                   "index %" PRId64 " is out of range for dimension %d of size %" PRId64, index,
                   dim, size);
}

// Whether dense indices all lie in a range. It has no branch, so that it is vectorised.
static bool are_within(const int64_t *indices, int64_t count, int64_t lowest, int64_t size) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; i++)
    signs |=
        ((uint64_t)indices[i] - (uint64_t)lowest) | ((uint64_t)size - 1 - (uint64_t)indices[i]);
  return !(signs >> 63);
}

wick_status wick_check_indices(const wick_call *call, const wick_tensor *index, int64_t lowest,
                               int dim, int64_t size) {
  if (wick_numel(index) == 0) return WICK_OK;
  wick_tensor distinct = *index;
  for (int d = 0; d < distinct.rank; d++) {
    if (distinct.strides[d] == 0) distinct.sizes[d] = 1;
  }
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){&distinct}, 1);
  int64_t blocks = wick_walk_block_count(&walk);
  WICK_FOR_BLOCKS(row, &walk, 0, blocks) {
    if (!WICK_DEVICE && index->dtype == WICK_INT64 && walk.strides[0][0] == sizeof(int64_t) &&
        are_within((const int64_t *)row.data[0], row.columns, lowest, size))
      continue;
    for (int64_t i = 0; i < row.columns; i++) {
      int64_t at = wick_load_index(row.data[0] + i * walk.strides[0][0], index->dtype);
      if (at < lowest || at >= size) return index_failure(call, at, dim, size);
    }
  }
  return WICK_OK;
}

static wick_status add_indices(const wick_call *call, const wick_tensor *source, int dim,
                               const wick_indexing *indexing, const wick_tensor *table) {
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){table, indexing->indices[dim]}, 2);
  int64_t size = source->sizes[dim], lowest = indexing->wraps ? -size : 0;
  int64_t blocks = wick_walk_block_count(&walk), step = walk.strides[1][0];
  int64_t stride = source->strides[dim];
  wick_dtype dtype = walk.dtypes[1];
  WICK_FOR_BLOCKS(row, &walk, 0, blocks) {
    int64_t *offsets = (int64_t *)row.data[0];
    const char *indices = row.data[1];
    for (int64_t i = 0, count = row.columns; i < count; i++) {
      int64_t index = wick_load_index(indices + i * step, dtype);
      if (index < lowest || index >= size) return index_failure(call, index, dim, size);
      offsets[i] += (index + (size & -(int64_t)(index < 0))) * stride;
    }
  }
  return WICK_OK;
}

// The true places run along the table's last dimension, or a lone one fills the table.
static void add_mask(const wick_tensor *source, int dim, const wick_tensor *mask,
                     const wick_tensor *table) {
  int64_t *offsets = table->data, total = wick_numel(table), count = wick_count_nonzero(mask);
  wick_cursor place = wick_cursor_at(mask, 0);
  for (int64_t found = 0, left = wick_numel(mask); found < count && left > 0;
       left--, wick_cursor_next(&place)) {
    if (!((const uint8_t *)mask->data)[place.offset]) continue;
    int64_t offset = 0;
    for (int d = 0; d < mask->rank; d++) offset += place.at[d] * source->strides[dim + d];
    for (int64_t i = found++; i < total; i += count) offsets[i] += offset;
  }
}

wick_status wick_indexing_offsets(const wick_call *call, const wick_tensor *source,
                                  const wick_indexing *indexing, int64_t *offsets) {
  wick_tensor table = indexing->positions;
  if (wick_numel(&table) == 0) return WICK_OK;
  table.data = memset(offsets, 0, (size_t)wick_tensor_bytes(&table));
  for (int d = 0; d < source->rank; d += covered_dims(indexing->indices[d])) {
    const wick_tensor *index = indexing->indices[d];
    if (index && wick_is_mask(index)) {
      add_mask(source, d, index, &table);
    } else if (index) {
      WICK_TRY(add_indices(call, source, d, indexing, &table));
    }
  }
  return WICK_OK;
}
