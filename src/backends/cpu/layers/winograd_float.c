// A panel is a row of biases and the transformed filters, unless those are compact. Tiles that
// winograd_guard.h finds unsafe are summed directly.
#include <string.h>

#include "backends/cpu/layers/winograd.h"

// A volume's filter comes in gemm.h's order, and is first sorted tap by tap.
static void transform_float_filters(const wick_winograd *job, int64_t width, float *panel) {
  int64_t planes = job->window.axes[0].kernel, matrix = job->inputs * width, part = matrix / planes;
  float *taps = panel + width, *spare = taps + 9 * matrix;
  if (planes > 1) memcpy(spare, taps, (size_t)(9 * matrix) * sizeof(float));
  for (int64_t i = 0; planes > 1 && i < 9 * planes; i++) {
    int64_t tap = i / 3 / planes * 3 + i % 3, plane = i / 3 % planes;
    memcpy(taps + tap * matrix + plane * part, spare + i * part, (size_t)part * sizeof(float));
  }
  wick_f32_winograd[job->isa]->filters(job->size, matrix, taps);
}

static void transform_floats(const wick_winograd *job, const wick_winograd_patch *patch,
                             float *points) {
  wick_f32_winograd[job->isa]->input(patch, points, job->input_words);
}

// Among the pixels of the whole output.
static int64_t first_pixel(const wick_winograd *job, const wick_tile_place *at) {
  return (at->image * job->window.axes[1].output + at->y) * job->window.axes[2].output + at->x;
}

// `pixels` holds a pixel where a transformed tile holds a point.
static void convolve_directly(const wick_winograd *job, const wick_winograd_tile *tile,
                              const float *pixels) {
  _Alignas(WICK_ALIGNMENT) float sums[4 * 4 * WICK_GEMM_MAX_PANEL];
  int64_t width = wick_round_up(tile->channels, job->lanes), side = job->size + 2;
  wick_gemm gemm = {.rows = tile->rows * tile->columns,
                    .columns = width,
                    .a_stride = job->input_words,
                    .line = tile->columns,
                    .line_gap = (side - tile->columns) * job->input_words,
                    .segments = 1,
                    .c = sums,
                    .c_stride = width,
                    WICK_GEMM_UNCLAMPED};
  const float *weights = tile->bias + job->kernel.header_rows * width;
  for (int64_t k = 0; k < job->inputs; k += gemm.depth, weights += job->piece_rows * width) {
    gemm.depth = wick_winograd_piece_at(job, k);
    for (int tap = 0; tap < 9; tap++, gemm.partial = sums) {
      int place = job->is_compact ? tap : wick_winograd_tap_place((int)job->size, tap);
      wick_product_run(job->isa, job->kernel.product, &gemm,
                       pixels + (tap / 3 * side + tap % 3) * job->input_words + k,
                       (const char *)weights +
                           wick_segment_bytes(job->kernel.product, place * gemm.depth, width));
    }
  }
  wick_f32_winograd[job->isa]->store(tile, sums, width);
}

// Memory that is fetched while the points are multiplied: a range for each call of the kernel.
enum { MOST_RANGES = 12 };
typedef struct prefetch_ranges {
  int64_t count;
  uintptr_t starts[MOST_RANGES];
  int64_t bytes[MOST_RANGES];
} prefetch_ranges;

// Adds a panel's share of each of a tile's lines, for so many bytes.
static void add_lines(const wick_winograd *job, int64_t column, uintptr_t start, int64_t line_bytes,
                      int64_t bytes, prefetch_ranges *ranges) {
  if (job->outputs > job->panel_width) {
    start += (uintptr_t)(bytes * column / job->outputs);
    bytes = bytes * job->panel_width / job->outputs;
  }
  for (int64_t i = 0; i < job->size; i++, ranges->count++) {
    ranges->starts[ranges->count] = start + (uintptr_t)(i * line_bytes);
    ranges->bytes[ranges->count] = bytes;
  }
}

// The next block's outputs and residuals, and its inputs but for those that the tiles above read.
static void list_next_block(const wick_winograd *job, const wick_winograd_block *block,
                            int64_t column, prefetch_ranges *ranges) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->layer.call, 0);
  wick_tile_place at;
  wick_winograd_place(job, block->first + block->tiles, 1, &at);
  int64_t pixels = block->tiles * job->size, pixel_bytes = job->input_pixel_bytes, plane = at.image;
  if (job->window.rank == 3) {
    plane = at.image / z->output * z->input + at.image % z->output * z->stride - z->pad_before +
            (z->kernel - 1) * z->dilation;
  }
  int64_t first = (plane * y->input + at.y - y->pad_before + 2 * y->dilation) * x->input + at.x;
  add_lines(job, column, (uintptr_t)job->input + (uintptr_t)(first * pixel_bytes),
            y->dilation * x->input * pixel_bytes, (pixels + 2) * pixel_bytes, ranges);
  pixel_bytes = wick_pixel_stride(out) * wick_item_size(out);
  const wick_tensor *results[] = {out, job->layer.residual};
  for (int i = 0; i < 2 && results[i]; i++) {
    add_lines(job, column,
              (uintptr_t)results[i]->data + (uintptr_t)(first_pixel(job, &at) * pixel_bytes),
              y->dilation * x->output * pixel_bytes, pixels * pixel_bytes, ranges);
  }
}

// Meanwhile the next weights are fetched or, if those stay in the cache, the next pixels.
static void multiply_points(const wick_winograd *job, const wick_winograd_block *block,
                            int64_t column, const float *panel, const float *transformed,
                            float *products) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[job->isa];
  int64_t width = wick_panel_width(kernel, job->outputs, column), matrix = job->inputs * width;
  bool fetches_pixels = job->weights_stay && job->tiles > job->grid.block_rows * 4;
  int64_t together = fetches_pixels ? job->size / 2 + 1 : 1;
  prefetch_ranges ranges;
  ranges.count = 0;
  if (fetches_pixels) list_next_block(job, block, column, &ranges);
  wick_gemm gemm = {.rows = block->transformed_tiles,
                    .columns = width,
                    .a = transformed,
                    .a_stride = job->input_pitch,
                    .depth = job->inputs,
                    .segments = 1,
                    .b = panel + job->header_rows * width,
                    .c_stride = job->product_pitch,
                    WICK_GEMM_UNCLAMPED,
                    .repeats = together - 1,
                    .a_step = job->input_words,
                    .c_step = job->product_words};
  for (int64_t point = 0, call = 0; point < job->points; point += together, call++) {
    gemm.a = transformed + point * job->input_words;
    gemm.c = products + point * job->product_words;
    if (fetches_pixels && block->first > 0) {
      gemm.prefetch = call < ranges.count ? ranges.starts[call] : 0;
      gemm.prefetch_bytes = call < ranges.count ? ranges.bytes[call] : 0;
    } else {
      int64_t next_header = point + together == job->points ? job->header_rows * width : 0;
      gemm.prefetch =
          (uintptr_t)(gemm.b + together * matrix) + (uintptr_t)next_header * sizeof(float);
      gemm.prefetch_bytes = together * matrix * (int64_t)sizeof(float);
    }
    kernel->run(&gemm);
    gemm.b += together * matrix;
  }
}

// A piece of the filters is transformed a row of points at a time, and multiplied from the cache.
// Meanwhile the next piece is fetched.
static void multiply_compact(const wick_winograd *job, const wick_winograd_block *block,
                             int64_t width, const float *panel, const float *transformed,
                             float *products) {
  int64_t side = job->size + 2, piece_bytes = job->piece_rows * width * (int64_t)sizeof(float);
  float *points = products - job->products_offset + job->filters_offset;
  wick_winograd_taps taps = {panel + job->kernel.header_rows * width,
                             wick_products[job->kernel.product].b, 0};
  wick_gemm gemm = {.rows = block->transformed_tiles,
                    .columns = width,
                    .a_stride = job->input_pitch,
                    .segments = 1,
                    .b = points,
                    .c_stride = job->product_pitch,
                    WICK_GEMM_UNCLAMPED,
                    .repeats = side - 1,
                    .a_step = job->input_words,
                    .b_gap = WICK_WINOGRAD_SKEW,
                    .c_step = job->product_words,
                    .prefetch_bytes = wick_ceil_div(piece_bytes, side)};
  for (int64_t k = 0; k < job->inputs && gemm.rows > 0; k += gemm.depth) {
    gemm.depth = wick_winograd_piece_at(job, k);
    taps.count = gemm.depth * width;
    for (int64_t row = 0; row < side; row++) {
      gemm.prefetch = (uintptr_t)taps.data + (uintptr_t)(piece_bytes + row * gemm.prefetch_bytes);
      wick_f32_winograd[job->isa]->filter_row(job->size, row, &taps, points,
                                              taps.count + gemm.b_gap);
      gemm.a = transformed + row * side * job->input_words + k;
      gemm.c = products + row * side * job->product_words;
      gemm.partial = k ? gemm.c : NULL;
      wick_f32_gemm[job->isa]->run(&gemm);
    }
    taps.data = (const char *)taps.data + piece_bytes;
  }
}

// Tiles that lie side by side go through the function together.
static void run_function(const wick_winograd *job, const wick_winograd_block *block,
                         int64_t channel, const wick_winograd_tile *tile) {
  const wick_tensor *out = wick_out(job->layer.call, 0);
  for (int64_t t = 0; t < block->tiles;) {
    const wick_tile_place *at = &block->places[t++];
    int64_t pixels = at->columns;
    while (job->window.axes[2].dilation == 1 && t < block->tiles && block->places[t].x > 0)
      pixels += block->places[t++].columns;
    int64_t first = first_pixel(job, at) * wick_pixel_stride(out) + channel;
    for (int64_t row = 0; row < at->rows; row++) {
      wick_typed_matrix y = {wick_at(out, first + row * tile->row_stride), tile->pixel_stride,
                             out->dtype};
      wick_run_function_on(job->isa, &job->layer.activation, channel, pixels, tile->channels, y);
    }
  }
}

static void store_floats(const wick_winograd *job, const wick_winograd_block *block, int64_t column,
                         const float *transformed, float *products) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->layer.call, 0);
  const float *panel =
      (const float *)job->layer.call->step->packed + wick_winograd_panel(job, block->group, column);
  int64_t channel = block->group * job->outputs + column, stride = wick_pixel_stride(out);
  int64_t channels = wick_min(job->outputs - column, job->panel_width),
          width = wick_round_up(channels, job->lanes);
  if (job->is_compact) multiply_compact(job, block, width, panel, transformed, products);
  if (!job->is_compact) multiply_points(job, block, column, panel, transformed, products);
  wick_winograd_tile tile = {.size = job->size,
                             .channels = channels,
                             .point_stride = job->product_words,
                             .bias = panel,
                             .scale = job->kernel.header_rows > 1 ? panel + width : NULL,
                             .dtype = out->dtype,
                             .row_stride = y->dilation * x->output * stride,
                             .pixel_stride = x->dilation * stride,
                             .min = job->layer.activation.min,
                             .max = job->layer.activation.max};
  for (int64_t slot = 0; slot < block->tiles; slot++) {
    const wick_tile_place *at = &block->places[block->order[slot]];
    int64_t offset = first_pixel(job, at) * stride + channel;
    tile.products = products + slot * job->product_pitch;
    tile.residual = job->layer.residual ? wick_at(job->layer.residual, offset) : NULL;
    tile.output = wick_at(out, offset);
    tile.rows = at->rows;
    tile.columns = at->columns;
    if (slot < block->transformed_tiles) {
      wick_f32_winograd[job->isa]->output(&tile);
    } else {
      convolve_directly(job, &tile, transformed + slot * job->input_pitch);
    }
  }
  if (job->layer.activation.function != WICK_UNARY_NONE) run_function(job, block, channel, &tile);
}

const wick_winograd_method wick_winograd_floats = {WICK_WINOGRAD_KEPT_TAPS, transform_float_filters,
                                                   transform_floats, store_floats};
