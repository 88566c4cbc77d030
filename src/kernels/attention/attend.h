// Attention for a tile of queries that share their keys. The tile meets the keys a block at a time,
// where they lie, and keeps a running softmax.
#ifndef WICK_KERNELS_ATTENTION_ATTEND_H
#define WICK_KERNELS_ATTENTION_ATTEND_H

#include "base/cpu.h"
#include "base/dtype.h"

#define WICK_TILE_QUERIES 64  // at most
#define WICK_FEW_QUERIES 8
#define WICK_BLOCK_KEYS 96

// A tile of many queries has them along the lanes: its matrices have a column for each query, and
// rows `stride` apart. A tile of few has a row for each query, `depth`, WICK_BLOCK_KEYS or `width`
// long, and those sizes are whole vectors.
typedef struct wick_attention_tile {
  int64_t queries, stride;
  int64_t depth, width;  // of a key and of a value
  // With these, each float of q and of the keys, or of the values, holds two bfloat16: neighbours
  // along the depth, or the same element of two keys. Only for a tile of many.
  bool pairs_keys, pairs_values;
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
  wick_dtype key_dtype;  // for a tile of few; each float of k may hold two halves
  bool is_first;         // the tile has no sums, largest scores or totals yet
  bool is_packed;        // its rows follow each other in the cache, so nothing is fetched ahead
} wick_attention_block;

// What may be done to a score s before the softmax, with an operand x.
typedef enum wick_score_operation {
  WICK_SCORE_ADD,
  WICK_SCORE_SUB,
  WICK_SCORE_MUL,
  WICK_SCORE_DIV,
  WICK_SCORE_MAX,
  WICK_SCORE_FILL_IF,      // x is 1 where s becomes `fill`, and otherwise 0
  WICK_SCORE_FILL_UNLESS,  // the reverse
  WICK_SCORE_TANH,         // x is not used
} wick_score_operation;

// Its operands are laid out as the scores, but with rows `stride` apart. With a `step` of 0, and
// not 1, a row has only one.
typedef struct wick_score_term {
  wick_score_operation operation;
  float fill;
  const float *data;
  int64_t stride, step;
} wick_score_term;

// A block is met in three stages: `score`, `adjust` for each term, and `accumulate`.
typedef void wick_attend_fn(wick_attention_tile *tile, const wick_attention_block *block);
typedef void wick_adjust_fn(float *scores, int64_t stride, int64_t rows, int64_t columns,
                            const wick_score_term *term);

// Between a row for each of a tile's queries, anywhere, and a matrix with a column for each. A
// scattered row is multiplied by its factor, of which there are `stride`.
typedef void wick_gather_rows_fn(const wick_attention_tile *tile, const float *const *rows,
                                 int64_t length, float *matrix);
typedef void wick_scatter_rows_fn(const wick_attention_tile *tile, const float *matrix,
                                  const float *factors, int64_t length, float *const *rows);

// Rows of adjacent elements of float32 or a half type.
typedef struct wick_stored_rows {
  const void *data;
  wick_dtype dtype;
  int64_t count, size, stride;
} wick_stored_rows;

// Copies them as floats, and pads each with zeros to `length`, within its last vector.
typedef void wick_pack_rows_fn(const wick_stored_rows *rows, int64_t length, float *y);

// Copies bfloat16 in pairs, within each row or from two rows. An odd last one is paired with 0.
typedef void wick_pair_fn(const wick_stored_rows *rows, float *y);

// y = (x - zero) * scale, for adjacent elements of float32 or int8.
typedef void wick_widen_fn(wick_dtype dtype, const void *x, int64_t count, float zero, float scale,
                           float *y);

// The columns of a mask's row that lie above `bound`: the first, and one past the last. Returns
// whether the row is zero between them.
typedef bool wick_find_visible_fn(const float *mask, int64_t count, float bound, int64_t range[2]);

typedef struct wick_attention_kernel {
  wick_attend_fn *score_few, *score_many, *accumulate_few, *accumulate_many;
  wick_adjust_fn *adjust;
  wick_gather_rows_fn *gather_rows;
  wick_scatter_rows_fn *scatter_rows;
  wick_pack_rows_fn *pack_rows;
  wick_pair_fn *pair_columns, *pair_rows;  // NULL, or they need WICK_CPU_BF16_DOT
  wick_widen_fn *widen;
  wick_find_visible_fn *find_visible;
  int64_t lanes, tile_queries;
} wick_attention_kernel;

extern const wick_attention_kernel *const wick_f32_attend[WICK_ISA_COUNT];

#endif
