// A 3x3 convolution of stride 1 by Winograd's method: tiles of the input are transformed,
// multiplied point by point with transformed filters, and transformed back. A tile of 4x4 outputs
// takes 36 multiplications in place of 144, and one of 2x2 takes 16 in place of 36.
#include "backends/cpu/layers/winograd.h"

#include <string.h>

#include "backends/cpu/layers/winograd_guard.h"

enum { SKEW = 16 };  // keeps the points' matrices off each other's cache sets
enum { RESIDENT_WEIGHT_BYTES = 640 << 10, FEW_TILES = 12, MANY_TILES = WICK_WINOGRAD_BLOCK_TILES };

// A worker's scratch: zeros for the padding, the last block of tiles that it met, transformed, and
// one panel of their products.
typedef struct winograd_scratch {
  wick_winograd_block block;
  _Alignas(WICK_ALIGNMENT) float floats[];
} winograd_scratch;

static wick_gemm_block_fn transform_tiles, multiply_tiles;

static wick_winograd describe(const wick_call *call) {
  const wick_winograd_params *params = call->step->attributes;
  wick_winograd job = {.layer = wick_layer_of(call, 0),
                       .window = wick_layer_window(call),
                       .isa = call->cpu->isa,
                       .size = params->tile};
  wick_layer_kernel kernel = wick_layer_kernel_of(&job.layer);
  int64_t width = job.panel_width = kernel.panel_width;
  job.method = job.layer.is_integer ? &wick_winograd_integers : &wick_winograd_floats;
  job.lanes = kernel.lanes;
  job.points = (job.size + 2) * (job.size + 2);
  job.outputs = job.layer.weight->sizes[0];
  job.inputs = job.layer.weight->sizes[1];
  job.depth = job.inputs * kernel.a_size / 4;
  job.header_rows = kernel.header_rows + job.method->header_matrices * job.depth;
  job.pixels = wick_numel(wick_arg_tensor(call, WICK_LAYER_INPUT)) / job.inputs;
  job.tile_rows = wick_ceil_div(job.window.axes[1].output, job.size);
  job.tile_columns = wick_ceil_div(job.window.axes[2].output, job.size);
  job.tiles = wick_out(call, 0)->sizes[0] * job.tile_rows * job.tile_columns;
  job.grid = (wick_gemm_grid){call,
                              .batch = 1,
                              .rows = job.tiles,
                              .groups = 1,
                              .columns = {job.outputs},
                              .block_columns = width,
                              .prepare_rows = transform_tiles,
                              .visit = multiply_tiles};
  // Weights that do not stay in the cache are fetched again for each block, so blocks are larger.
  bool weights_stay =
      job.points * job.depth * job.outputs * (int64_t)sizeof(float) <= RESIDENT_WEIGHT_BYTES;
  wick_gemm_blocking blocking = {weights_stay ? FEW_TILES : MANY_TILES, .fewest_rows = 6,
                                 .enough_shares = 8 * wick_workers(call), .shares_columns = true};
  wick_gemm_cut_rows(&job.grid, &blocking);
  job.input_pitch = wick_round_up(job.depth, 16);
  job.input_words = (job.grid.block_rows * job.input_pitch) | SKEW;
  job.product_words = wick_round_up(job.grid.block_rows * width, 16) | SKEW;
  job.grid.scratch_bytes = (int64_t)sizeof(winograd_scratch) +
                           (job.input_pitch + job.points * (job.input_words + job.product_words)) *
                               (int64_t)sizeof(float);
  return job;
}

static int64_t winograd_packed_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_winograd_panel(&job, wick_round_up(job.outputs, job.lanes)) * (int64_t)sizeof(float);
}

static void pack_panel(const void *context, const wick_gemm_block *block) {
  const wick_winograd *job = context;
  float *panel = job->packed + wick_winograd_panel(job, block->column);
  wick_gemm_pack_panel(&job->layer, block->column, panel);
  job->method->filters(job, wick_round_up(block->columns, job->lanes), panel);
}

static void winograd_pack(const wick_call *call, void *packed) {
  wick_winograd job = describe(call);
  job.packed = packed;
  wick_gemm_each_panel(call, 1, job.outputs, job.panel_width, job.inputs * 1000, pack_panel, &job);
}

static int64_t winograd_scratch_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_gemm_scratch_size(&job.grid) +
         (job.layer.is_integer ? 0 : job.pixels * (int64_t)sizeof(wick_pixel_magnitude));
}

static void list_pixels(const wick_winograd *job, wick_tile_place at, const void *zeros,
                        const void **pixel) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *input = wick_arg_tensor(job->layer.call, WICK_LAYER_INPUT);
  int64_t top = at.y - y->pad_before, left = at.x - x->pad_before,
          pixel_bytes = job->inputs * wick_item_size(input), side = job->size + 2;
  for (int64_t row = top; row < top + side; row++) {
    uint64_t width = row >= 0 && row < y->input ? (uint64_t)x->input : 0;
    int64_t start = (at.image * y->input + row) * x->input;
    for (int64_t column = left; column < left + side; column++)
      *pixel++ =
          (uint64_t)column < width ? (char *)input->data + (start + column) * pixel_bytes : zeros;
  }
}

static void transform_tiles(const void *context, const wick_gemm_block *rows) {
  const wick_winograd *job = context;
  winograd_scratch *scratch = rows->scratch;
  wick_winograd_block *block = &scratch->block;
  *block = (wick_winograd_block){.first = rows->row, .tiles = rows->rows};
  float *zeros = memset(scratch->floats, 0, (size_t)job->input_pitch * sizeof(float));
  const void *pixels[WICK_WINOGRAD_MAX_POINTS];
  for (int64_t t = 0, last = block->tiles; t < block->tiles; t++) {
    wick_tile_place at = wick_winograd_place(job, block->first + t);
    bool is_safe = !job->magnitudes || wick_winograd_tile_is_safe(job, at);
    int64_t slot = is_safe ? block->transformed_tiles++ : --last;
    float *points = zeros + (1 + slot) * job->input_pitch;
    block->order[slot] = (uint8_t)t;
    list_pixels(job, at, zeros, pixels);
    if (is_safe) job->method->input(job, pixels, points);
    for (int64_t i = 0; !is_safe && i < job->points; i++)
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): there is a pixel for each point
      memcpy(points + i * job->input_words, pixels[i], (size_t)job->inputs * sizeof(float));
  }
}

static void multiply_tiles(const void *context, const wick_gemm_block *block) {
  const wick_winograd *job = context;
  winograd_scratch *scratch = block->scratch;
  float *transformed = scratch->floats + job->input_pitch;
  job->method->store(job, &scratch->block, block->column, transformed,
                     transformed + job->points * job->input_words);
}

static int64_t winograd_multiplies(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_size_mul(job.tiles * job.points, job.inputs * job.outputs);
}

static wick_status winograd_run(const wick_call *call) {
  wick_winograd job = describe(call);
  if (!job.layer.is_integer) {
    job.magnitudes = (void *)((char *)call->scratch + wick_gemm_scratch_size(&job.grid));
    wick_winograd_measure(&job, wick_arg_tensor(call, WICK_WINOGRAD_CHANNELS)->data);
  }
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
