// A 3x3 convolution of stride 1 by Winograd's method: tiles of the input are transformed,
// multiplied point by point with transformed filters, and transformed back. A tile of 4x4 outputs
// takes 36 multiplications in place of 144, and one of 2x2 takes 16 in place of 36.
#include "backends/cpu/layers/winograd.h"

#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/winograd_guard.h"
#include "ops/ops.h"

enum { SKEW = 16 };  // keeps the points' matrices off each other's cache sets
enum { RESIDENT_WEIGHT_BYTES = 640 << 10, FEW_TILES = 12, MANY_TILES = WICK_WINOGRAD_BLOCK_TILES };

// A worker's scratch: zeros for the padding, the last block of tiles that it met, transformed, and
// one panel of their products.
typedef struct winograd_scratch {
  int64_t index;
  wick_winograd_block block;
  _Alignas(WICK_ALIGNMENT) float floats[];
} winograd_scratch;

static wick_winograd describe(const wick_call *call) {
  wick_winograd job = {.layer = wick_conv_layer(call, 0),
                       .window = wick_layer_window(call),
                       .isa = call->cpu->isa,
                       .size = wick_arg_int(call, WICK_WINOGRAD_TILE)};
  wick_layer_gemm product = wick_linear_gemm(&job.layer, NULL, 0, NULL, NULL);
  int64_t width = job.panel_width = product.panel_width, workers = wick_workers(call);
  job.method = job.layer.is_integer ? &wick_winograd_integers : &wick_winograd_floats;
  job.lanes = product.lanes;
  job.points = (job.size + 2) * (job.size + 2);
  job.outputs = job.layer.weight->sizes[0];
  job.inputs = job.layer.weight->sizes[1];
  job.depth = job.inputs * product.a_size / 4;
  job.header_rows = job.method->header_rows + job.method->header_matrices * job.depth;
  job.pixels = wick_numel(wick_arg_tensor(call, WICK_LAYER_INPUT)) / job.inputs;
  job.tile_rows = wick_ceil_div(job.window.axes[1].output, job.size);
  job.tile_columns = wick_ceil_div(job.window.axes[2].output, job.size);
  job.tiles = wick_out(call, 0)->sizes[0] * job.tile_rows * job.tile_columns;
  job.panels = wick_ceil_div(job.outputs, width);
  // Weights that do not stay in the cache are fetched again for each block, so blocks are larger.
  bool weights_stay =
      job.points * job.depth * job.outputs * (int64_t)sizeof(float) <= RESIDENT_WEIGHT_BYTES;
  job.blocks = wick_max(wick_ceil_div(job.tiles, weights_stay ? FEW_TILES : MANY_TILES), 1);
  while (job.blocks * job.panels % workers != 0 && job.blocks * job.panels < 8 * workers &&
         job.blocks < job.tiles / 6)
    job.blocks++;
  int64_t block_tiles = wick_ceil_div(job.tiles, job.blocks);
  job.input_pitch = wick_round_up(job.depth, 16);
  job.input_words = (block_tiles * job.input_pitch) | SKEW;
  job.product_words = wick_round_up(block_tiles * width, 16) | SKEW;
  job.worker_bytes = (int64_t)sizeof(winograd_scratch) +
                     (job.input_pitch + job.points * (job.input_words + job.product_words)) *
                         (int64_t)sizeof(float);
  return job;
}

static int64_t winograd_packed_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_winograd_panel(&job, wick_round_up(job.outputs, job.lanes)) * (int64_t)sizeof(float);
}

static void pack_panels(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_winograd *job = context;
  for (int64_t i = begin; i < end; i++) job->method->pack(job, i * job->panel_width);
}

static void winograd_pack(const wick_call *call, void *packed) {
  wick_winograd job = describe(call);
  job.packed = packed;
  wick_parallel(&call->cpu->threads, job.panels, job.inputs * 1000, pack_panels, &job);
}

static int64_t winograd_scratch_size(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_scratch_per_worker(call, job.worker_bytes) +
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

static void read_block(const wick_winograd *job, int64_t index, const void *zeros,
                       wick_winograd_block *block, float *slots) {
  block->first = job->tiles * index / job->blocks;
  block->tiles = job->tiles * (index + 1) / job->blocks - block->first;
  block->transformed_tiles = 0;
  const void *pixels[WICK_WINOGRAD_MAX_POINTS];
  for (int64_t t = 0, last = block->tiles; t < block->tiles; t++) {
    wick_tile_place at = wick_winograd_place(job, block->first + t);
    bool is_safe = !job->magnitudes || wick_winograd_tile_is_safe(job, at);
    int64_t slot = is_safe ? block->transformed_tiles++ : --last;
    float *points = slots + slot * job->input_pitch;
    block->order[slot] = (uint8_t)t;
    list_pixels(job, at, zeros, pixels);
    if (is_safe) job->method->input(job, pixels, points);
    for (int64_t i = 0; !is_safe && i < job->points; i++)
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): there is a pixel for each point
      memcpy(points + i * job->input_words, pixels[i], (size_t)job->inputs * sizeof(float));
  }
}

static void convolve_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const wick_winograd *job = context;
  winograd_scratch *scratch = wick_worker_scratch(job->layer.call, job->worker_bytes, worker);
  float *zeros = scratch->floats, *transformed = zeros + job->input_pitch,
        *products = transformed + job->points * job->input_words;
  if (scratch->index < 0) memset(zeros, 0, (size_t)job->input_pitch * sizeof(float));
  for (int64_t i = begin; i < end; i++) {
    int64_t index = i / job->panels, column = i % job->panels * job->panel_width;
    if (scratch->index != index) read_block(job, index, zeros, &scratch->block, transformed);
    scratch->index = index;
    job->method->finish(job, &scratch->block, column, transformed, products);
  }
}

static int64_t winograd_multiplies(const wick_call *call) {
  wick_winograd job = describe(call);
  return wick_size_mul(job.tiles * job.points, job.inputs * job.outputs);
}

static wick_status winograd_run(const wick_call *call) {
  wick_winograd job = describe(call);
  for (int64_t worker = 0; worker < wick_workers(call); worker++) {
    ((winograd_scratch *)wick_worker_scratch(call, job.worker_bytes, (size_t)worker))->index = -1;
  }
  if (!job.layer.is_integer) {
    job.magnitudes = wick_worker_scratch(call, job.worker_bytes, (size_t)wick_workers(call));
    wick_winograd_measure(&job, wick_arg_tensor(call, WICK_WINOGRAD_CHANNELS)->data);
  }
  wick_parallel(&call->cpu->threads, job.blocks * job.panels,
                job.tiles / job.blocks * job.points * job.depth * 2, convolve_blocks, &job);
  return WICK_OK;
}

const wick_op wick_op_winograd = {.names = {"wick::winograd"},
                                  .signature = WICK_CONV_SIGNATURE "It",
                                  WICK_CONV_FIELDS,
                                  .writes_part = wick_layer_writes_part,
                                  .shape = wick_layer_conv_shape,
                                  .packed_size = winograd_packed_size,
                                  .pack = winograd_pack,
                                  .scratch_size = winograd_scratch_size,
                                  .multiplies = winograd_multiplies,
                                  .run = winograd_run};
