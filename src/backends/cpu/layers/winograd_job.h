// What wick::winograd shares between its float and its integer arithmetic, and with its guard.
#ifndef WICK_BACKENDS_CPU_LAYERS_WINOGRAD_JOB_H
#define WICK_BACKENDS_CPU_LAYERS_WINOGRAD_JOB_H

#include "backends/cpu/kernels/winograd.h"
#include "backends/cpu/layers/gemm.h"

#define WICK_WINOGRAD_BLOCK_TILES 32  // at most

// A word is four bytes: a float, or two int16.
typedef struct wick_winograd {
  wick_layer layer;
  wick_window window;
  wick_isa isa;
  const struct wick_winograd_method *method;
  int64_t size, points, inputs, outputs;
  int64_t depth;                           // the inputs, in words
  int64_t lanes, panel_width;              // the GEMM's
  int64_t tile_rows, tile_columns, tiles;  // the last over all images
  wick_gemm_grid grid;                     // its rows are the tiles
  int64_t header_rows;
  int64_t input_pitch, input_words, product_words;  // the words are for one point
  float *packed;
  int64_t pixels;                    // of the input
  wick_pixel_magnitude *magnitudes;  // one for each, or NULL where every tile is exact
} wick_winograd;

// Neighbouring tiles, each in a slot of a worker's scratch. The transformed ones come first, and
// the slots of the others hold their pixels.
typedef struct wick_winograd_block {
  int64_t first, tiles, transformed_tiles;
  uint8_t order[WICK_WINOGRAD_BLOCK_TILES];  // each slot's tile, counted from the first
} wick_winograd_block;

typedef struct wick_winograd_method {
  // For each panel, the packed weights are gemm.h's header, so many matrices, and then a matrix for
  // each point. `filters` makes them in place, from the nine taps that follow that header.
  int64_t header_matrices;
  void (*filters)(const wick_winograd *job, int64_t width, float *panel);
  void (*input)(const wick_winograd *job, const void *const *pixels, float *points);
  // Multiplies a block's tiles by one panel, and writes their outputs.
  void (*store)(const wick_winograd *job, const wick_winograd_block *block, int64_t column,
                const float *transformed, float *products);
} wick_winograd_method;

extern const wick_winograd_method wick_winograd_floats, wick_winograd_integers;

// Where a panel begins in the packed weights, in words.
static inline int64_t wick_winograd_panel(const wick_winograd *job, int64_t column) {
  return column * (job->header_rows + job->points * job->depth);
}

// A tile's first output.
typedef struct wick_tile_place {
  int64_t image, y, x;
} wick_tile_place;

static inline wick_tile_place wick_winograd_place(const wick_winograd *job, int64_t tile) {
  int64_t row = tile / job->tile_columns;
  return (wick_tile_place){row / job->tile_rows, row % job->tile_rows * job->size,
                           tile % job->tile_columns * job->size};
}

#endif
