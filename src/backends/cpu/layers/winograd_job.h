// What wick::winograd shares between its float and its integer arithmetic, and with its guard.
#ifndef WICK_BACKENDS_CPU_LAYERS_WINOGRAD_JOB_H
#define WICK_BACKENDS_CPU_LAYERS_WINOGRAD_JOB_H

#include "backends/cpu/kernels/winograd.h"
#include "backends/cpu/layers/gemm.h"

#define WICK_WINOGRAD_BLOCK_TILES 32  // at most
#define WICK_WINOGRAD_SKEW 16         // keeps tiles and points off each other's cache sets

// A group's input channels, once for each of the filter's planes along a volume's depth.
static inline int64_t wick_winograd_inputs(const wick_tensor *weight) {
  return weight->sizes[1] * (weight->rank == 5 ? weight->sizes[2] : 1);
}

// A word is four bytes: a float, or two int16. An image is one plane of a volume's output.
typedef struct wick_winograd {
  wick_layer layer;
  wick_window window;
  wick_isa isa;
  const struct wick_winograd_method *method;
  int64_t size, points, inputs, outputs;   // the last two of one group
  int64_t depth;                           // the inputs, in words
  int64_t lanes, panel_width;              // the GEMM's
  int64_t tile_rows, tile_columns, tiles;  // the last over all images
  wick_gemm_grid grid;                     // its rows are the tiles, and its batch the groups
  wick_layer_kernel kernel;                // for which the taps are packed
  int64_t header_rows, panel_rows;
  // A compact panel is pieces of so many of a plane's channels, each a panel of gemm.h.
  int64_t piece, piece_rows;
  // In a worker's scratch, from one tile to the next and from one point to the next.
  int64_t input_pitch, input_words, product_pitch, product_words;
  int64_t products_offset;  // from the transformed tiles; 0 if they are replaced where they lie
  int64_t filters_offset;   // from there too, of the points that compact filters are turned into
  bool weights_stay;        // in a core's cache
  bool is_compact;
  float *packed;
  const char *input;
  int64_t input_pixel_bytes;
  const float *channel_weights;  // the guard's, or NULL where every tile is exact
} wick_winograd;

// A tile's first output, and how many of its rows and columns lie inside the image. Under a dilated
// filter its outputs lie as far apart as the taps.
typedef struct wick_tile_place {
  int64_t image, y, x, rows, columns;
} wick_tile_place;

// Neighbouring tiles, each in a slot of a worker's scratch. The transformed ones come first, and
// the slots of the others hold their pixels.
typedef struct wick_winograd_block {
  int64_t group, first, tiles, transformed_tiles;
  wick_tile_place places[WICK_WINOGRAD_BLOCK_TILES];
  uint8_t order[WICK_WINOGRAD_BLOCK_TILES];  // each slot's tile, counted from the first
} wick_winograd_block;

typedef struct wick_winograd_method {
  // For each panel, the packed weights are gemm.h's header, so many matrices, and then a matrix for
  // each point. `filters` makes them in place, from the nine taps that follow that header.
  int64_t header_matrices;
  void (*filters)(const wick_winograd *job, int64_t width, float *panel);
  void (*input)(const wick_winograd *job, const wick_winograd_patch *patch, float *points);
  // Multiplies a block's tiles by one panel, and writes their outputs.
  void (*store)(const wick_winograd *job, const wick_winograd_block *block, int64_t column,
                const float *transformed, float *products);
} wick_winograd_method;

extern const wick_winograd_method wick_winograd_floats, wick_winograd_integers;

// Where a panel begins in the packed weights, in words.
static inline int64_t wick_winograd_panel(const wick_winograd *job, int64_t group, int64_t column) {
  return (group * wick_round_up(job->outputs, job->lanes) + column) * job->panel_rows;
}

// The depth of the piece that begins at input `k`.
static inline int64_t wick_winograd_piece_at(const wick_winograd *job, int64_t k) {
  int64_t channels = job->layer.weight->sizes[1];
  return job->is_compact ? wick_min(channels - k % channels, job->piece) : job->inputs;
}

// A dilated axis has a tile for each phase of a stretch of `size` dilations.
static inline int64_t wick_winograd_tiles_along(const wick_axis *axis, int64_t size) {
  int64_t stretch = size * axis->dilation;
  return axis->output / stretch * axis->dilation + wick_min(axis->output % stretch, axis->dilation);
}

// Workers that share a block's panels each transform all its tiles. That is worth it only if a
// share of the tiles would be too few to hide the fetching of the weights.
static inline bool wick_winograd_shares_columns(const wick_call *call, int64_t tiles) {
  enum { ENOUGH_TILES = 16 };
  return tiles < ENOUGH_TILES * wick_workers(call);
}

// The first output of a tile along an axis. `count` gets how many of its outputs lie inside.
static inline int64_t wick_winograd_place_along(const wick_axis *axis, int64_t size, int64_t tile,
                                                int64_t *count) {
  int64_t step = axis->dilation,
          first = step == 1 ? tile * size : tile / step * size * step + tile % step;
  *count =
      first + (size - 1) * step < axis->output ? size : wick_ceil_div(axis->output - first, step);
  return first;
}

// The input under one of the filter's taps, or -1 for a zero.
static inline int64_t wick_winograd_source(const wick_layer *layer, const wick_axis *axis,
                                           int64_t output, int64_t tap) {
  int64_t at = output * axis->stride - axis->pad_before + tap * axis->dilation;
  return at < axis->input + axis->pad_after
             ? wick_pad_source(layer->params->pad_mode, at, axis->input)
             : -1;
}

// The places of `count` tiles from `first`.
void wick_winograd_place(const wick_winograd *job, int64_t first, int64_t count,
                         wick_tile_place *places);

#endif
