// A 3x3 convolution of stride 1 by Winograd's method: tiles of the input are transformed,
// multiplied point by point with transformed filters, and transformed back. A tile of 4x4 outputs
// takes 36 multiplications in place of 144, and one of 2x2 takes 16 in place of 36.
//
// A float layer may be grouped or dilated, and is transformed in float32 whatever its dtypes. Over
// a volume, the planes under its filter count as further channels.
#include "backends/cpu/layers/winograd.h"

#include <string.h>

#include "backends/cpu/layers/winograd_guard.h"

enum { RESIDENT_WEIGHT_BYTES = 640 << 10, FEW_TILES = 12, MANY_TILES = WICK_WINOGRAD_BLOCK_TILES };
enum {
  DEEPEST_PIECE = 64,
  PIECE_FLOATS = 2048
};  // of each point, so that a row stays in the cache

// A worker's scratch: zeros for the padding, the last block of tiles that it met, transformed, and
// one panel of their products.
typedef struct winograd_scratch {
  wick_winograd_block block;
  _Alignas(WICK_ALIGNMENT) float floats[];
} winograd_scratch;

static wick_gemm_block_fn transform_tiles, multiply_tiles;

// Returns the words of a worker's tiles and products. They lie point by point where the products
// take most of the time. A small float layer's lie tile by tile, so that its transforms run through
// adjacent memory, and the products of a lone panel replace their tiles, which halves what must
// stay in the L1 cache.
static int64_t lay_out_blocks(wick_winograd *job, int64_t tile_rows) {
  bool by_tile = job->weights_stay && !job->layer.is_integer,
       is_lone = job->outputs <= job->panel_width;
  int64_t width = wick_round_up(wick_min(job->outputs, job->panel_width), 16);
  wick_gemm_blocking blocking = {
      job->weights_stay ? FEW_TILES : MANY_TILES, .fewest_rows = 6,
      .enough_shares = 8 * wick_workers(job->layer.call),
      .shares_columns = wick_winograd_shares_columns(job->layer.call, job->tiles)};
  if (by_tile && job->tiles > 8 * MANY_TILES) {  // two of the GEMM's tallest tiles
    blocking.row_multiple = width < job->panel_width ? 8 : tile_rows;
    blocking.most_rows = 2 * blocking.row_multiple;
    if (wick_sizes_may_shrink(job->layer.call))
      blocking.most_rows = wick_max(blocking.most_rows, FEW_TILES);
  }
  wick_gemm_cut_rows(&job->grid, &blocking);
  // Each plane's channels are written as whole vectors.
  int64_t tiles = job->grid.block_rows, plane = job->depth / job->window.axes[0].kernel;
  int64_t words = wick_round_up(job->depth - plane + wick_round_up(plane, 16), 16);
  if (!by_tile) {
    job->input_pitch = words;
    job->input_words = (tiles * words) | WICK_WINOGRAD_SKEW;
    job->product_pitch = job->panel_width;
    job->product_words = wick_round_up(tiles * job->panel_width, 16) | WICK_WINOGRAD_SKEW;
    job->products_offset = job->points * job->input_words;
    return job->products_offset + job->points * job->product_words;
  }
  if (is_lone) words = wick_max(words, width);
  job->input_words = words < 8 * WICK_WINOGRAD_SKEW ? words : words | WICK_WINOGRAD_SKEW;
  job->input_pitch = job->points * job->input_words | WICK_WINOGRAD_SKEW;
  job->product_words = is_lone ? job->input_words : width;
  job->product_pitch = job->points * job->product_words | WICK_WINOGRAD_SKEW;
  job->products_offset = is_lone ? 0 : tiles * job->input_pitch;
  return job->products_offset + tiles * job->product_pitch;
}

static wick_layer_kernel kernel_for(const wick_layer *layer, bool is_compact) {
  if (layer->is_integer) return wick_int8_layer_kernel(layer);
  wick_dtype weight = is_compact ? layer->params->types.weight : WICK_FLOAT32;
  return wick_float_layer_kernel(layer->call->cpu,
                                 wick_product_for(0, WICK_FLOAT32, weight, false));
}

static wick_winograd describe(const wick_call *call) {
  const wick_winograd_params *params = call->step->attributes;
  wick_winograd job = {.layer = wick_layer_of(call, 0),
                       .window = wick_layer_window(call),
                       .isa = call->cpu->isa,
                       .size = params->tile,
                       .is_compact = params->is_compact};
  wick_layer_kernel kernel = job.kernel = kernel_for(&job.layer, job.is_compact);
  int64_t width = job.panel_width = kernel.panel_width;
  job.method = job.layer.is_integer ? &wick_winograd_integers : &wick_winograd_floats;
  job.lanes = kernel.lanes;
  job.points = (job.size + 2) * (job.size + 2);
  job.outputs = job.layer.weight->sizes[0] / job.layer.groups;
  job.inputs = wick_winograd_inputs(job.layer.weight);
  job.depth = job.inputs * kernel.a_size / 4;
  job.header_rows = kernel.header_rows + job.method->header_matrices * job.depth;
  int64_t channels = job.layer.weight->sizes[1],
          pieces = wick_ceil_div(channels, wick_min(DEEPEST_PIECE, PIECE_FLOATS / width));
  job.piece = wick_ceil_div(channels, wick_max(pieces, 1));
  job.piece_rows = wick_panel_rows(&kernel, 9 * job.piece);
  job.panel_rows = job.is_compact ? job.window.axes[0].kernel * pieces * job.piece_rows
                                  : job.header_rows + job.points * job.depth;
  job.input_pixel_bytes = job.layer.weight->sizes[1] * job.layer.groups *
                          wick_dtypes[job.layer.params->types.input].size;
  job.tile_rows = wick_winograd_tiles_along(&job.window.axes[1], job.size);
  job.tile_columns = wick_winograd_tiles_along(&job.window.axes[2], job.size);
  job.tiles =
      wick_out(call, 0)->sizes[0] * job.window.axes[0].output * job.tile_rows * job.tile_columns;
  job.grid = (wick_gemm_grid){call,
                              .batch = job.layer.groups,
                              .rows = job.tiles,
                              .groups = 1,
                              .columns = {job.outputs},
                              .block_columns = width,
                              .prepare_rows = transform_tiles,
                              .visit = multiply_tiles};
  // Weights that do not stay in the cache are fetched again for each block, so blocks are larger.
  job.weights_stay =
      !job.is_compact &&
      job.points * job.depth * job.outputs * (int64_t)sizeof(float) <= RESIDENT_WEIGHT_BYTES;
  job.filters_offset = lay_out_blocks(&job, kernel.tile_rows);
  int64_t words = wick_round_up(job.depth, 16) + job.filters_offset +
                  (job.is_compact ? (job.size + 2) * (job.piece * width + WICK_WINOGRAD_SKEW) : 0);
  job.grid.scratch_bytes = (int64_t)sizeof(winograd_scratch) + words * (int64_t)sizeof(float);
  return job;
}

static int64_t winograd_packed_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_winograd_panel(&job, job.layer.groups, 0) * (int64_t)sizeof(float);
}

static void pack_pieces(const wick_winograd *job, const wick_gemm_block *block, float *panel) {
  const wick_tensor *all = job->layer.weight;
  wick_tensor weight = *all;
  wick_layer layer = job->layer;
  layer.weight = &weight;
  if (all->rank == 5) wick_tensor_remove_dim(&weight, 2);
  for (int64_t k = 0, channels = all->sizes[1]; k < job->inputs; k += weight.sizes[1]) {
    weight.sizes[1] = wick_winograd_piece_at(job, k);
    weight.data = wick_at(all, k % channels * all->strides[1] + k / channels * all->strides[2]);
    wick_gemm_pack_panel_for(&layer, job->kernel, block->group, block->column, panel);
    panel += job->piece_rows * wick_round_up(block->columns, job->lanes);
  }
}

static void pack_panel(const void *context, const wick_gemm_block *block) {
  const wick_winograd *job = context;
  float *panel = job->packed + wick_winograd_panel(job, block->group, block->column);
  if (job->is_compact) {
    pack_pieces(job, block, panel);
    return;
  }
  wick_gemm_pack_panel(&job->layer, block->group, block->column, panel);
  job->method->filters(job, wick_round_up(block->columns, job->lanes), panel);
}

static void winograd_pack(const wick_call *call, void *packed) {
  wick_winograd job = describe(call);
  job.packed = packed;
  wick_gemm_each_panel(call, job.layer.groups, job.outputs, job.panel_width, job.inputs * 1000,
                       pack_panel, &job);
}

static int64_t winograd_scratch_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_gemm_scratch_size(&job.grid);
}

void wick_winograd_place(const wick_winograd *job, int64_t first, int64_t count,
                         wick_tile_place *places) {
  int64_t line = first / job->tile_columns, column = first % job->tile_columns;
  wick_tile_place at = {0};
  for (int64_t i = 0; i < count; i++) {
    if (i == 0 || column == 0) {
      at.image = line / job->tile_rows;
      at.y = wick_winograd_place_along(&job->window.axes[1], job->size, line++ % job->tile_rows,
                                       &at.rows);
    }
    at.x = wick_winograd_place_along(&job->window.axes[2], job->size, column, &at.columns);
    places[i] = at;
    if (++column == job->tile_columns) column = 0;
  }
}

static bool lies_inside(const wick_axis *axis, int64_t output, int64_t side) {
  return output >= axis->pad_before &&
         output - axis->pad_before + (side - 1) * axis->dilation < axis->input;
}

// `plane` is NULL for one of zeros.
static void list_pixels(const wick_winograd *job, const wick_tile_place *at, const char *plane,
                        const void *zeros, const void **pixel) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t side = job->size + 2, pixel_bytes = job->input_pixel_bytes,
          row_bytes = x->input * pixel_bytes;
  if (plane && lies_inside(y, at->y, side) && lies_inside(x, at->x, side)) {
    const char *first =
        plane + (at->y - y->pad_before) * row_bytes + (at->x - x->pad_before) * pixel_bytes;
    int64_t down = y->dilation * row_bytes, across = x->dilation * pixel_bytes;
    for (int64_t i = 0; i < side; i++, pixel += side) {
      for (int j = 0; j < 4; j++) pixel[j] = first + i * down + j * across;
      for (int j = 4; side == 6 && j < 6; j++) pixel[j] = first + i * down + j * across;
    }
    return;
  }
  int64_t columns[6];
  for (int64_t j = 0; j < side; j++) columns[j] = wick_winograd_source(&job->layer, x, at->x, j);
  for (int64_t i = 0; i < side; i++) {
    int64_t row = plane ? wick_winograd_source(&job->layer, y, at->y, i) : -1;
    for (int64_t j = 0; j < side; j++)
      *pixel++ =
          (row | columns[j]) < 0 ? zeros : plane + row * row_bytes + columns[j] * pixel_bytes;
  }
}

static const char *plane_of(const wick_winograd *job, int64_t group, int64_t image, int64_t tap) {
  const wick_axis *z = &job->window.axes[0];
  if (job->window.rank == 3) {
    int64_t plane = wick_winograd_source(&job->layer, z, image % z->output, tap);
    if (plane < 0) return NULL;
    image = image / z->output * z->input + plane;
  }
  return job->input +
         image * job->window.axes[1].input * job->window.axes[2].input * job->input_pixel_bytes +
         group * job->layer.weight->sizes[1] * wick_dtypes[job->layer.params->types.input].size;
}

// Lists a tile's pixels. Those that are halves, need an activation or lie in several planes are put
// in `slot`.
static void read_patch(const wick_winograd *job, int64_t group, const wick_tile_place *at,
                       const float *zeros, float *slot, wick_winograd_patch *patch) {
  bool activates = job->layer.params->input_activation.is_given;
  int64_t planes = job->window.axes[0].kernel;
  patch->channels = job->layer.weight->sizes[1];
  patch->dtype = job->layer.params->types.input;
  patch->rows = at->rows;
  patch->columns = at->columns;
  for (int64_t tap = 0; tap < planes; tap++) {
    list_pixels(job, at, plane_of(job, group, at->image, tap), zeros, patch->pixels);
    if (planes == 1 && !activates && !wick_is_half(patch->dtype)) return;
    wick_activation activation = wick_layer_input_activation(job->layer.params);
    wick_f32_winograd[job->isa]->gather(patch, activates ? &activation : NULL,
                                        slot + tap * patch->channels, job->input_words);
  }
  patch->channels = job->inputs;
  patch->dtype = WICK_FLOAT32;
  for (int64_t i = 0; i < job->points; i++) patch->pixels[i] = slot + i * job->input_words;
}

static void transform_tiles(const void *context, const wick_gemm_block *rows) {
  const wick_winograd *job = context;
  winograd_scratch *scratch = rows->scratch;
  wick_winograd_block *block = &scratch->block;
  block->group = rows->batch;
  block->first = rows->row;
  block->tiles = rows->rows;
  block->transformed_tiles = 0;
  wick_winograd_place(job, block->first, block->tiles, block->places);
  float *zeros = memset(scratch->floats, job->layer.params->input_zero,
                        (size_t)job->depth * sizeof(float)),
        *slots = zeros + wick_round_up(job->depth, 16);
  wick_winograd_patch patch = {.size = job->size};
  for (int64_t t = 0, last = block->tiles; t < block->tiles; t++) {
    float *next = slots + block->transformed_tiles * job->input_pitch;
    read_patch(job, block->group, &block->places[t], zeros, next, &patch);
    if (!job->channel_weights || wick_winograd_tile_is_safe(job, block->group, &patch)) {
      block->order[block->transformed_tiles++] = (uint8_t)t;
      job->method->input(job, &patch, next);
    } else {
      block->order[--last] = (uint8_t)t;
      wick_f32_winograd[job->isa]->gather(&patch, NULL, slots + last * job->input_pitch,
                                          job->input_words);
    }
  }
}

static void multiply_tiles(const void *context, const wick_gemm_block *block) {
  const wick_winograd *job = context;
  winograd_scratch *scratch = block->scratch;
  float *transformed = scratch->floats + wick_round_up(job->depth, 16);
  job->method->store(job, &scratch->block, block->column, transformed,
                     transformed + job->products_offset);
}

static int64_t winograd_multiplies(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_size_mul(job.tiles * job.points, job.layer.groups * job.inputs * job.outputs);
}

static wick_status winograd_run(const wick_call *call) {
  wick_winograd job = describe(call);
  job.input = wick_arg_tensor(call, WICK_LAYER_INPUT)->data;
  if (!job.layer.is_integer)
    job.channel_weights = wick_arg_tensor(call, WICK_WINOGRAD_CHANNELS)->data;
  wick_gemm_run(&job.grid, job.tiles / job.grid.row_blocks * job.points * job.depth * 2, &job);
  return WICK_OK;
}

const wick_op wick_op_winograd = {.names = {"wick::winograd"},
                                  .signature = WICK_LAYER_SIGNATURE "t",
                                  .attribute_size = sizeof(wick_winograd_params),
                                  .layouts = WICK_CONV_LAYOUTS,
                                  WICK_LAYER_FIELDS,
                                  .writes_part = wick_layer_writes_part,
                                  .shape = wick_layer_conv_shape,
                                  .packed_size = winograd_packed_size,
                                  .pack = winograd_pack,
                                  .scratch_size = winograd_scratch_size,
                                  .multiplies = winograd_multiplies,
                                  .run = winograd_run};
