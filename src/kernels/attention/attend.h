// Attention for a tile of queries that share their keys. The tile meets the keys a block at a time,
// where they lie, and keeps a running softmax.
#ifndef WICK_KERNELS_ATTENTION_ATTEND_H
#define WICK_KERNELS_ATTENTION_ATTEND_H

#include "base/cpu.h"

#define WICK_TILE_QUERIES 64  // at most
#define WICK_FEW_QUERIES 8
#define WICK_BLOCK_KEYS 96

// A tile of many queries has them along the lanes: its matrices have a column for each query, and
// rows `stride` apart. A tile of few has a row for each query, `depth`, WICK_BLOCK_KEYS or `width`
// long, and those sizes are whole vectors.
typedef struct wick_attention_tile {
  int64_t queries, stride;
  int64_t depth, width;  // of a key and of a value
  const float *q;
  float scale;  // of each finished product, so that equal products stay equal
  float *scores;
  float *sums;  // of the weighted values, not yet divided by the weights' totals
  _Alignas(WICK_ALIGNMENT) float largest[WICK_TILE_QUERIES], totals[WICK_TILE_QUERIES];
} wick_attention_tile;

// A row for each key. For a tile of few queries, `step` is 1.
typedef struct wick_key_rows {
  const float *data;
  int64_t stride, step;
} wick_key_rows;

typedef struct wick_attention_block {
  int64_t keys;
  wick_key_rows k, v;
  const float *mask;  // NULL, or laid out as the scores and added to them
  bool is_first;      // the tile has no sums, largest scores or totals yet
} wick_attention_block;

typedef void wick_attend_fn(wick_attention_tile *tile, const wick_attention_block *block);

// y = (x - zero) * scale, for adjacent elements of float32, a half type or int8.
typedef void wick_widen_fn(wick_dtype dtype, const void *x, int64_t count, float zero, float scale,
                           float *y);

// The columns of a mask's row that lie above `bound`: the first, and one past the last. Returns
// whether the row is zero between them.
typedef bool wick_find_visible_fn(const float *mask, int64_t count, float bound, int64_t range[2]);

typedef struct wick_attention_kernel {
  wick_attend_fn *attend_few, *attend_many;
  wick_widen_fn *widen;
  wick_find_visible_fn *find_visible;
  int64_t lanes, tile_queries;
} wick_attention_kernel;

extern const wick_attention_kernel *const wick_f32_attend[WICK_ISA_COUNT];

#endif
