// A float32 convolution with few output channels in each group, on the kernel of kernels/planar.h.
// A worker turns a band of the input into planes, convolves them, and turns the sums back into
// channels-last pixels.
//
// A block's lines are convolved as one long row, so narrow images fill the vectors too. What that
// gives between the end of one line and the start of the next is dropped.
//
// A group's packed weights are a row of biases, and a row for each input channel and tap.
#include <math.h>
#include <string.h>

#include "backends/cpu/kernels/planar.h"
#include "backends/cpu/layers/band.h"
#include "backends/cpu/layers/layers.h"
#include "kernels/vector/transpose.h"
#include "ops/core/rules.h"

enum { BAND_FLOATS = 48 << 10, MOST_PIXELS = 2048, FEWEST_PIXELS = 256, SLICE_OUTPUTS = 16 };
enum { LINE_FLOATS = WICK_ALIGNMENT / sizeof(float) };

typedef struct planar_job {
  wick_layer layer;
  wick_window window;
  int64_t inputs, outputs, depth;  // of a group
  int64_t slice, slices;           // a task is a block, for one slice of so many groups
  int64_t most_pixels;
  wick_conv_blocks blocks;
  wick_input_band band;
  int64_t tile_pixels, sum_stride, band_floats, worker_bytes;
  int64_t *offsets;
} planar_job;

// An odd count of cache lines keeps planes off each other's sets.
static int64_t plane_stride(int64_t floats) {
  return wick_round_up(floats, LINE_FLOATS) | LINE_FLOATS;
}

// Taps whose positions leave the same remainder by the stride can share a run.
static wick_band_axis phase_runs(const wick_axis *axis, int64_t outputs) {
  int64_t reach = (axis->kernel - 1) * axis->dilation;
  return (wick_band_axis){wick_min(axis->stride, reach + 1), 1, outputs + reach / axis->stride,
                          .step = axis->stride};
}

// They do, unless they lie so far apart that a run for each is no longer. Along a line, what lies
// between the taps is multiplied too, so there it must be a small part.
static bool shares_runs(const planar_job *job, int axis) {
  const wick_axis *given = &job->window.axes[axis];
  int64_t outputs = axis == 0 ? 1 : axis == 1 ? job->blocks.lines : job->blocks.pixels;
  wick_band_axis phases = phase_runs(given, outputs);
  if (axis == 2 && job->blocks.lines > 1 && 4 * (phases.length - outputs) > outputs) return false;
  return phases.length < wick_ceil_div(given->kernel * outputs, phases.runs);
}

static void lay_out_band(planar_job *job) {
  int64_t outputs[] = {1, job->blocks.lines, job->blocks.pixels};
  wick_band_axis *axes = job->band.axes;
  for (int i = 0; i < 3; i++)
    axes[i] =
        (shares_runs(job, i) ? phase_runs : wick_band_tap_runs)(&job->window.axes[i], outputs[i]);
  axes[2].stride = 1;
  axes[1].stride = axes[2].length;
  int64_t floats = axes[1].length * axes[2].length;
  for (int i = 2; i >= 0; i--) {
    axes[i].run_stride = floats;
    floats = wick_size_mul(floats, axes[i].runs);
  }
  job->band.dtype = WICK_FLOAT32;
  job->band.channels = job->slice * job->inputs;
  job->band.channel_stride = plane_stride(floats);
  job->band.size = wick_size_mul(job->band.channels, job->band.channel_stride);
}

static int64_t row_pixels(const planar_job *job, int64_t lines, int64_t pixels) {
  return wick_round_up((lines - 1) * job->band.axes[1].stride + pixels, job->tile_pixels);
}

// A worker's scratch: the band and a tile's overhang, the planes of sums, and a line of them.
static void lay_out_scratch(planar_job *job) {
  lay_out_band(job);
  job->sum_stride = plane_stride(row_pixels(job, job->blocks.lines, job->blocks.pixels));
  job->band_floats = wick_round_up(job->band.size + job->tile_pixels, LINE_FLOATS);
  job->worker_bytes = wick_size_mul(
      job->band_floats + job->slice * job->outputs * (job->sum_stride + job->blocks.pixels),
      sizeof(float));
}

static planar_job describe(const wick_call *call) {
  planar_job job = {.layer = wick_layer_of(call, 0),
                    .window = wick_layer_window(call),
                    .tile_pixels = wick_f32_planar[call->cpu->isa]->tile_pixels};
  const wick_tensor *weight = job.layer.weight;
  job.inputs = weight->sizes[1];
  job.outputs = weight->sizes[0] / job.layer.groups;
  job.depth = wick_numel(weight) / weight->sizes[0];
  job.slice =
      wick_min(wick_ceil_div(SLICE_OUTPUTS, wick_min(job.inputs, job.outputs)), job.layer.groups);
  job.slices = wick_ceil_div(job.layer.groups, job.slice);
  int64_t pixel_floats = wick_size_mul(job.inputs, job.window.axes[0].kernel);
  for (int i = 1; i < 3; i++)
    pixel_floats =
        wick_size_mul(pixel_floats, wick_min(job.window.axes[i].stride, job.window.axes[i].kernel));
  int64_t pixels = BAND_FLOATS / job.slice / (pixel_floats + job.outputs);
  job.most_pixels = wick_clamp(pixels, FEWEST_PIXELS, MOST_PIXELS);
  job.blocks = wick_conv_cut(call, &job.window, job.most_pixels, FEWEST_PIXELS, job.slices);
  lay_out_scratch(&job);
  return job;
}

static int64_t planar_packed_size(const wick_call *call) {
  const wick_tensor *weight = wick_arg_tensor(call, WICK_LAYER_WEIGHT);
  return (wick_numel(weight) + weight->sizes[0]) * (int64_t)sizeof(float);
}

static void planar_pack(const wick_call *call, void *packed) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_tensor filter = *layer.weight;
  wick_tensor_remove_dim(&filter, 0);
  int64_t outputs = layer.weight->sizes[0] / layer.groups, rows = 1 + wick_numel(&filter);
  for (int64_t row = 0; row < rows; row++) {
    int64_t at = row ? wick_offset_of(&filter, row - 1) : 0;
    for (int64_t c = 0; c < layer.weight->sizes[0]; c++) {
      ((float *)packed)[(c / outputs * rows + row) * outputs + c % outputs] =
          row ? (float)wick_load_real(layer.weight, at + c * layer.weight->strides[0]) *
                    wick_layer_scale(&layer, c)
              : wick_layer_bias(&layer, c);
    }
  }
}

// Which taps share a run depends on the block, so each that a smaller image may get is tried.
static int64_t most_worker_bytes(planar_job job) {
  int64_t most = 0, tallest = wick_min(job.window.axes[1].output, job.most_pixels);
  for (job.blocks.lines = 1; job.blocks.lines <= tallest; job.blocks.lines++) {
    job.blocks.pixels = wick_conv_widest_block(&job.window, job.most_pixels, job.blocks.lines);
    for (; job.blocks.pixels > 0; job.blocks.pixels--) {
      lay_out_scratch(&job);
      most = wick_max(most, job.worker_bytes);
    }
  }
  return most;
}

static int64_t planar_scratch_size(const wick_call *call) {
  if (wick_numel(wick_out(call, 0)) == 0) return 0;
  planar_job job = describe(call);
  if (wick_sizes_may_shrink(call)) job.worker_bytes = most_worker_bytes(job);
  return wick_scratch_per_worker(call, job.worker_bytes) + job.depth * (int64_t)sizeof(int64_t);
}

// Each axis in turn repeats the list so far, for its further taps.
static void list_offsets(const planar_job *job) {
  int64_t *offsets = job->offsets, count = 1;
  offsets[0] = 0;
  for (int i = 2; i >= 0; count *= job->window.axes[i--].kernel) {
    const wick_axis *axis = &job->window.axes[i];
    const wick_band_axis *runs = &job->band.axes[i];
    bool shares = shares_runs(job, i);
    for (int64_t tap = 1; tap < axis->kernel; tap++) {
      int64_t at = tap * axis->dilation, offset = shares ? at % axis->stride * runs->run_stride +
                                                               at / axis->stride * runs->stride
                                                         : tap * runs->run_stride;
      for (int64_t k = 0; k < count; k++) offsets[tap * count + k] = offsets[k] + offset;
    }
  }
  for (int64_t k = count; k < job->depth; k++)
    offsets[k] = offsets[k - count] + job->band.channel_stride;
}

// `room` holds a line.
static void store_line(const planar_job *job, int64_t pixel, int64_t pixels, int64_t channel,
                       int64_t channels, const float *sums, float *room) {
  const wick_layer *layer = &job->layer;
  wick_isa isa = layer->call->cpu->isa;
  int64_t stride = wick_pixel_stride(wick_out(layer->call, 0)), at = pixel * stride + channel;
  void *y = wick_at(wick_out(layer->call, 0), at);
  wick_dtype dtype = layer->params->types.output;
  bool is_staged = layer->residual || dtype != WICK_FLOAT32;
  float *to = is_staged ? room : y;
  int64_t to_stride = is_staged ? channels : stride;
  if (to_stride == 1) {
    memcpy(to, sums, (size_t)pixels * sizeof(float));
  } else {
    wick_f32_transpose[isa](channels, pixels, sums, job->sum_stride, to, to_stride);
  }
  if (!is_staged) return;
  wick_activation rest = layer->activation;
  if (!layer->residual) rest = (wick_activation){-INFINITY, INFINITY, .function = WICK_UNARY_NONE};
  bool is_flat = stride == channels && !rest.slopes;
  wick_requantize epilogue = {
      .rows = is_flat ? 1 : pixels,
      .columns = is_flat ? pixels * channels : channels,
      .x = {room, channels, WICK_FLOAT32},
      .y = {y, stride, dtype},
      .addend = {layer->residual ? wick_at(layer->residual, at) : NULL, stride, dtype},
      .params = {.scale = 1, .min = rest.min, .max = rest.max}};
  wick_run_float_epilogue(isa, &epilogue, &rest, channel);
}

// Without a residual the function can work on whole vectors, while the sums are still planes.
static void activate_planes(const planar_job *job, int64_t channel, const wick_planar *planes) {
  wick_activation activation = job->layer.activation;
  const float *slopes = activation.slopes;
  activation.slopes = NULL;
  for (int64_t o = 0; o < planes->outputs; o++) {
    if (slopes) activation.slope = slopes[channel + o];
    wick_run_function(job->layer.call->cpu->isa, &activation, 0, 1, planes->pixels, 0,
                      planes->y + o * planes->y_stride);
  }
}

static void convolve_task(const planar_job *job, int64_t task, float *scratch) {
  const wick_layer *layer = &job->layer;
  wick_conv_block block = wick_conv_block_at(&job->window, &job->blocks, task / job->slices);
  int64_t first = task % job->slices * job->slice,
          groups = wick_min(job->slice, layer->groups - first);
  wick_input_band band = job->band;
  band.channels = groups * job->inputs;
  band.size = band.channels * band.channel_stride;
  block.origin.channel = first * job->inputs;
  wick_band_fill(layer, &job->window, &band, &block.origin, scratch);
  float *sums = scratch + job->band_floats;
  wick_planar planes = {.pixels = row_pixels(job, block.lines, block.pixels),
                        .outputs = job->outputs,
                        .depth = job->depth,
                        .offsets = job->offsets,
                        .y_stride = job->sum_stride,
                        .min = layer->residual ? -INFINITY : layer->activation.min,
                        .max = layer->residual ? INFINITY : layer->activation.max};
  for (int64_t g = 0; g < groups; g++) {
    planes.x = scratch + g * job->inputs * band.channel_stride;
    planes.bias =
        (const float *)layer->call->step->packed + (first + g) * (1 + job->depth) * job->outputs;
    planes.weights = planes.bias + job->outputs;
    planes.y = sums + g * job->outputs * job->sum_stride;
    wick_f32_planar[layer->call->cpu->isa]->run(&planes);
    if (!layer->residual) activate_planes(job, (first + g) * job->outputs, &planes);
  }
  for (int64_t line = 0; line < block.lines; line++) {
    store_line(job, block.first + line * block.pixels, block.pixels, first * job->outputs,
               groups * job->outputs, sums + line * band.axes[1].stride,
               sums + job->slice * job->outputs * job->sum_stride);
  }
}

// The gaps between the planes are read too, and must not hold denormals, which are slow.
static void clear_gaps(const planar_job *job, float *band) {
  const wick_band_axis *z = &job->band.axes[0];
  int64_t used = z->runs * z->run_stride, stride = job->band.channel_stride;
  for (int64_t c = 0; c < job->band.channels; c++)
    memset(band + c * stride + used, 0, (size_t)(stride - used) * sizeof(float));
  int64_t last = (job->layer.groups - (job->slices - 1) * job->slice) * job->inputs * stride;
  memset(band + last, 0, (size_t)(job->band_floats - last) * sizeof(float));
}

static void convolve_tasks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const planar_job *job = context;
  float *scratch = wick_worker_scratch(job->layer.call, job->worker_bytes, worker);
  clear_gaps(job, scratch);
  for (int64_t task = begin; task < end; task++) convolve_task(job, task, scratch);
}

static wick_status planar_run(const wick_call *call) {
  planar_job job = describe(call);
  job.offsets = wick_worker_scratch(call, job.worker_bytes, (size_t)wick_workers(call));
  list_offsets(&job);
  int64_t tasks = job.blocks.count * job.slices;
  wick_parallel(&call->cpu->threads, tasks,
                wick_layer_conv_multiplies(call) / (16 * tasks) + job.band.size / 4, convolve_tasks,
                &job);
  return WICK_OK;
}

const wick_op wick_op_planar_conv = {.names = {"wick::planar_conv"},
                                     WICK_SINGLE_LAYER,
                                     .layouts = WICK_BAND_LAYOUTS,
                                     .writes_part = wick_layer_writes_part,
                                     .shape = wick_layer_conv_shape,
                                     .packed_size = planar_packed_size,
                                     .pack = planar_pack,
                                     .scratch_size = planar_scratch_size,
                                     .multiplies = wick_layer_conv_multiplies,
                                     .run = planar_run};
