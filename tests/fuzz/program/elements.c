#include "program/elements.h"

#include <math.h>
#include <string.h>

#include "base/convert.h"
#include "base/table.h"

typedef enum pattern {
  WHOLE,
  SAME,
  ROWS,
  WIDE,
  OUTLIER,
  PIXEL,
  HOLE,
  SPARSE,
  ONE_HOT,
  TAPS,
  CHANNELS,
  FILTERS,
  BLOCKS
} pattern;

const char *const elements_pattern_names[ELEMENTS_PATTERNS] = {
    "whole",  "same",   "rows", "wide",     "outlier", "pixel", "hole",
    "sparse", "onehot", "taps", "channels", "filters", "blocks"};

enum { SPARSITY = 16, BLOCK_ELEMENTS = 16, WIDE_DECADES = 12 };
#define OUTLIER_FACTOR 1e10

uint32_t elements_pattern(const char *word) {
  for (int i = 0; i < ELEMENTS_PATTERNS; i++) {
    if (strcmp(word, elements_pattern_names[i]) == 0) return 1u << i;
  }
  return 0;
}

static bool has(const elements *self, pattern which) { return self->patterns >> which & 1; }

// From 0 to 1, and fixed by the seed, the purpose and the key.
static double draw(const elements *self, uint64_t purpose, int64_t key) {
  return (double)(wick_mix(purpose << 56 | self->seed << 32 | (uint64_t)key) >> 11) * 0x1p-53;
}

static int64_t pick(const elements *self, pattern purpose, int64_t key, int64_t limit) {
  return (int64_t)(draw(self, purpose, key) * (double)limit);
}

// An element's index in one dimension. A dimension that the tensor lacks has size 1.
typedef struct coordinate {
  int64_t index, size, stride;
} coordinate;

static coordinate locate(const wick_tensor *t, int64_t offset, int dim) {
  if (dim < 0 || dim >= t->rank) return (coordinate){0, 1, 0};
  return (coordinate){offset / t->strides[dim] % t->sizes[dim], t->sizes[dim], t->strides[dim]};
}

static int64_t line_start(int64_t offset, coordinate along) {
  return offset - along.index * along.stride;
}

// Its sides are odd, so that it is never made of whole tiles.
static bool is_in_hole(const elements *self, coordinate at, int64_t axis) {
  int64_t length = (at.size - 1) / 2 | 1, begin = pick(self, HOLE, axis, at.size - length + 1);
  return at.index >= begin && at.index < begin + length;
}

static bool is_hot(const elements *self, const wick_tensor *t, int64_t offset) {
  coordinate at = locate(t, offset, t->rank == 4 ? 1 : t->rank - 1);
  return at.index == pick(self, ONE_HOT, line_start(offset, at), at.size);
}

// What the patterns multiply an element by.
static double factor(const elements *self, const wick_tensor *t, int64_t offset) {
  coordinate y = locate(t, offset, t->rank - 2), x = locate(t, offset, t->rank - 1);
  int64_t place = y.index * x.size + x.index, places = y.size * x.size;
  if ((has(self, HOLE) && is_in_hole(self, y, 0) && is_in_hole(self, x, 1)) ||
      (has(self, SPARSE) && pick(self, SPARSE, offset, SPARSITY) > 0) ||
      (has(self, ONE_HOT) && !is_hot(self, t, offset)) ||
      (has(self, TAPS) && place > pick(self, TAPS, 0, places - 1)) ||
      (has(self, CHANNELS) && pick(self, CHANNELS, locate(t, offset, 1).index, 2)) ||
      (has(self, FILTERS) && pick(self, FILTERS, locate(t, offset, 0).index, 2)) ||
      (has(self, BLOCKS) && pick(self, BLOCKS, offset / BLOCK_ELEMENTS, 2)))
    return 0;
  bool is_outlier = (has(self, OUTLIER) && offset == pick(self, OUTLIER, 0, wick_numel(t))) ||
                    (has(self, PIXEL) && place == pick(self, PIXEL, 0, places));
  return is_outlier ? OUTLIER_FACTOR : 1;
}

// A complex element has two parts, which lie at one `offset`.
static double draw_part(const elements *self, const wick_tensor *t, int64_t part, int64_t offset) {
  int64_t key = has(self, SAME)   ? 0
                : has(self, ROWS) ? line_start(offset, locate(t, offset, t->rank - 1))
                                  : part;
  bool is_whole = has(self, WHOLE) || wick_dtype_category(t->dtype) <= WICK_CATEGORY_INTEGER;
  double low = self->numbers[0].real, high = self->numbers[self->count - 1].real;
  double x = low + draw(self, 0, key) * (high - low + is_whole);
  if (is_whole) x = floor(x);
  if (has(self, WIDE)) x *= pow(10, WIDE_DECADES * (draw(self, WIDE, key) - 0.5));
  return self->patterns ? x * factor(self, t, offset) : x;
}

// Booleans are given as bytes, since a file may hold any.
void elements_fill(const elements *self, const wick_tensor *t, void *data) {
  wick_dtype dtype =
      t->dtype == WICK_BOOL && !self->is_range ? WICK_UINT8 : wick_dtypes[t->dtype].component;
  int64_t size = wick_dtypes[dtype].size, total = wick_tensor_bytes(t) / size;
  for (int64_t i = 0; i < total; i++) {
    wick_value number = self->numbers[(size_t)i % self->count];
    if (self->is_range) {
      number.kind = WICK_KIND_DOUBLE;
      number.real = draw_part(self, t, i, i * size / wick_item_size(t));
    }
    wick_convert(wick_dense_row((char *)data + i * size, dtype),
                 number.kind == WICK_KIND_INT ? wick_dense_row(&number.integer, WICK_INT64)
                                              : wick_dense_row(&number.real, WICK_FLOAT64),
                 1);
  }
}
