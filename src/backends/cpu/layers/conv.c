// A convolution as a GEMM with a row for each output pixel. It reads its input where it lies if it
// can, and otherwise from a band for each block of outputs.
//
// wick::excited_conv is 1x1, and first multiplies its input by a factor for each image and channel,
// as squeeze-and-excitation does.
#include "backends/cpu/layers/band.h"
#include "backends/cpu/layers/gemm.h"

enum { GATE = WICK_LAYER_ARGS };

// While the weights stay in a core's cache, bands are small and pass by. With larger weights it is
// the band that stays.
enum { PASSING_BAND_BYTES = 96 << 10, RESIDENT_BAND_BYTES = 384 << 10 };
enum { MOST_PIXELS = 512, FEWEST_PIXELS = 64, BLOCK_CYCLES = 500 };

int64_t wick_pixel_stride(const wick_tensor *t) {
  for (int d = t->rank - 1; d >= 0; d--) {
    if (d != 1 && t->sizes[d] > 1) return t->strides[d];
  }
  return t->sizes[1];
}

bool wick_layer_writes_part(const wick_call *call, const wick_tensor *part) {
  wick_tensor whole = *part;
  whole.sizes[1] = wick_pixel_stride(part);
  wick_tensor_set_channels_last(&whole);
  return !wick_arg_given(call, WICK_LAYER_RESIDUAL) && whole.sizes[1] >= part->sizes[1] &&
         wick_same_layout(part, &whole);
}

static int64_t pixel_count(const wick_layer *layer) {
  return wick_numel(wick_out(layer->call, 0)) / layer->weight->sizes[0];
}

static bool has_plain_rows(const wick_layer *layer, const wick_window *window) {
  for (int i = 0; i < 3; i++) {
    if (window->axes[i].kernel != 1 || window->axes[i].stride != 1) return false;
  }
  return layer->groups == 1;
}

// Whether the GEMM can read the input where it lies, with each plane as an image.
static bool reads_in_place(const wick_layer *layer, const wick_window *window) {
  const wick_tensor *input = wick_arg_tensor(layer->call, WICK_LAYER_INPUT);
  for (int i = 0; i < 3; i++) {
    if (window->axes[i].pad_before || window->axes[i].pad_after) return false;
  }
  if (wick_layer_casts_input(layer) && !has_plain_rows(layer, window)) return false;
  wick_tensor wanted = *input;
  wick_tensor_set_channels_last(&wanted);
  return window->axes[0].kernel == 1 && window->axes[0].stride == 1 &&
         !layer->params->input_activation.is_given && wick_same_layout(input, &wanted);
}

static void run_in_place(const wick_layer *layer, const wick_window *window) {
  const wick_call *call = layer->call;
  const wick_tensor *out = wick_out(call, 0), *gate = wick_arg_tensor_or_null(call, GATE);
  wick_window plane = *window;
  if (gate) plane.axes[1].input = plane.axes[1].output *= window->axes[0].output;
  wick_layer_gemm product = wick_conv_gemm(
      layer, call->step->packed, &plane, wick_arg_tensor(call, WICK_LAYER_INPUT)->data, out->data);
  wick_gemm *whole = &product.whole;
  whole->c_stride = wick_pixel_stride(out);
  product.images.c_stride = whole->rows * whole->c_stride;
  product.excite_scale = gate ? gate->data : NULL;
  bool images_adjoin =
      !gate && !whole->line && product.images.a_stride == whole->rows * whole->a_stride;
  *(images_adjoin ? &whole->rows : &product.images.count) *=
      out->sizes[0] * (gate ? 1 : window->axes[0].output);
  wick_layer_gemms_run(call, &product, 1);
}

typedef struct banded_job {
  wick_layer layer;
  wick_window window;
  wick_conv_blocks blocks;
  wick_input_band band;
  wick_window inner;  // over the band, as a padded image
  wick_layer_gemm product;
  wick_gemm_grid grid;  // its batch is the blocks
} banded_job;

// A band's lines go by the filter's rows and then its planes, so to the GEMM they are the rows of
// one tall filter. Neighbouring outputs share lines unless the filter's rows lie apart, and its
// columns get a run each if they lie further apart than a run is long.
static void lay_out_band(banded_job *job) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t lines = job->blocks.lines, run = (job->blocks.pixels - 1) * x->stride + 1;
  wick_band_axis *axes = job->band.axes;
  bool shares_lines = y->dilation == 1 && y->stride < y->kernel, has_runs = run < x->dilation;
  axes[0] = wick_band_tap_runs(z, 1);
  axes[1] = shares_lines ? (wick_band_axis){1, 0, (lines - 1) * y->stride + y->kernel, .step = 1}
                         : wick_band_tap_runs(y, lines);
  axes[2] = has_runs ? (wick_band_axis){x->kernel, x->dilation, run, .step = 1}
                     : (wick_band_axis){1, 0, run + (x->kernel - 1) * x->dilation, .step = 1};
  int64_t channels = job->layer.weight->sizes[1] * job->layer.groups,
          width = axes[2].runs * axes[2].length;
  job->band.channels = axes[2].stride = channels;
  job->band.channel_stride = 1;
  job->band.dtype = wick_products[wick_layer_kernel_of(&job->layer).product].a;
  axes[2].run_stride = axes[2].length * channels;
  axes[0].run_stride = wick_size_mul(width, channels);
  axes[1].run_stride = wick_size_mul(axes[0].run_stride, z->kernel);
  axes[1].stride = wick_size_mul(axes[1].run_stride, axes[1].runs);
  job->band.size = wick_size_mul(axes[1].stride, axes[1].length);
  job->inner.axes[1] = (wick_axis){.output = lines,
                                   .kernel = y->kernel * z->kernel,
                                   .stride = (shares_lines ? y->stride : y->kernel) * z->kernel,
                                   .dilation = 1};
  job->inner.axes[2] = (wick_axis){width, job->blocks.pixels, x->kernel, x->stride,
                                   .dilation = has_runs ? run : x->dilation};
}

static void fill_band(const void *context, const wick_gemm_block *at) {
  const banded_job *job = context;
  wick_conv_block block = wick_conv_block_at(&job->window, &job->blocks, at->batch);
  wick_band_fill(&job->layer, &job->window, &job->band, &block.origin, at->scratch);
}

static void multiply_band(const void *context, const wick_gemm_block *at) {
  const banded_job *job = context;
  wick_conv_block block = wick_conv_block_at(&job->window, &job->blocks, at->batch);
  wick_layer_gemm product = job->product;
  product.a = at->scratch;
  wick_gemm_select(&product, &(wick_repeat){.c_stride = product.whole.c_stride}, block.first);
  wick_gemm_select_group(&product, at->group);
  product.kernel.multiply(&product, 0, block.lines * block.pixels, at->column,
                          product.c + at->column * product.c_size);
}

static bool weights_stay(const wick_layer *layer) {
  int64_t size = layer->is_integer ? wick_layer_kernel_of(layer).a_size
                                   : wick_dtypes[layer->params->types.weight].size;
  return wick_numel(layer->weight) * size <= WICK_RESIDENT_WEIGHT_BYTES;
}

static int64_t band_limit(const banded_job *job) {
  return weights_stay(&job->layer) ? PASSING_BAND_BYTES : RESIDENT_BAND_BYTES;
}

static void plan_bands(banded_job *job) {
  const wick_call *call = job->layer.call;
  wick_layer_kernel kernel = wick_layer_kernel_of(&job->layer);
  job->grid =
      (wick_gemm_grid){call,
                       .rows = 1,
                       .groups = wick_gemm_groups(&job->layer),
                       .columns = {job->layer.weight->sizes[0] / wick_gemm_groups(&job->layer)},
                       .block_columns = kernel.panel_width,
                       .prepare_rows = fill_band,
                       .visit = multiply_band,
                       .row_blocks = 1};
  int64_t shares = weights_stay(&job->layer) ? 1 : wick_gemm_column_blocks(&job->grid);
  for (int64_t pixels = MOST_PIXELS;; pixels /= 2) {
    job->blocks = wick_conv_cut(call, &job->window, pixels, 2 * kernel.tile_rows, shares);
    lay_out_band(job);
    job->grid.scratch_bytes = wick_size_mul(job->band.size, kernel.a_size);
    if (job->grid.scratch_bytes <= band_limit(job) || pixels <= FEWEST_PIXELS) break;
  }
  job->grid.batch = job->blocks.count;
}

// The most that plan_bands gives for these sizes or smaller ones. A band grows with its block, and
// passes the cache's limit only if that has the fewest pixels.
static int64_t largest_band_bytes(banded_job *job) {
  int64_t most = 0, item = wick_layer_kernel_of(&job->layer).a_size;
  for (int64_t lines = 1; lines <= wick_min(job->window.axes[1].output, MOST_PIXELS); lines++) {
    for (int is_large = 0; is_large < 2; is_large++) {
      job->blocks.lines = lines;
      job->blocks.pixels =
          wick_conv_widest_block(&job->window, is_large ? MOST_PIXELS : FEWEST_PIXELS, lines);
      if (job->blocks.pixels == 0) continue;
      lay_out_band(job);
      int64_t bytes = wick_size_mul(job->band.size, item);
      most = wick_max(most, is_large ? wick_min(bytes, band_limit(job)) : bytes);
    }
  }
  return most;
}

// A plan may yet change the input's strides, so there is always room for bands.
static int64_t conv_scratch(const wick_call *call) {
  if (wick_numel(wick_out(call, 0)) == 0) return 0;
  banded_job job = {.layer = wick_layer_of(call, 0), .window = wick_layer_window(call)};
  plan_bands(&job);
  if (wick_sizes_may_shrink(call)) job.grid.scratch_bytes = largest_band_bytes(&job);
  return wick_max(wick_gemm_scratch_size(&job.grid),
                  has_plain_rows(&job.layer, &job.window)
                      ? wick_gemm_rows_scratch(&job.layer, pixel_count(&job.layer), false)
                      : 0);
}

static wick_status conv_run(const wick_call *call) {
  banded_job job = {.layer = wick_layer_of(call, 0), .window = wick_layer_window(call)};
  if (reads_in_place(&job.layer, &job.window)) {
    run_in_place(&job.layer, &job.window);
    return WICK_OK;
  }
  plan_bands(&job);
  job.product =
      wick_conv_gemm(&job.layer, call->step->packed, &job.inner, NULL, wick_out(call, 0)->data);
  job.product.whole.c_stride = wick_pixel_stride(wick_out(call, 0));
  int64_t tasks = job.grid.batch * wick_gemm_column_blocks(&job.grid);
  int64_t per_cycle = 2 * job.product.kernel.lanes * (4 / job.product.kernel.a_size);
  wick_gemm_run(&job.grid, wick_layer_conv_multiplies(call) / (per_cycle * tasks) + BLOCK_CYCLES,
                &job);
  return WICK_OK;
}

#define CONV                                                   \
  .multiplies = wick_layer_conv_multiplies, WICK_GEMM_PACKING, \
  .writes_early = wick_gemm_writes_early, .run = conv_run

const wick_op wick_op_packed_conv = {.names = {"wick::conv"},
                                     WICK_SINGLE_LAYER,
                                     .layouts = WICK_BAND_LAYOUTS,
                                     .scratch_size = conv_scratch,
                                     .writes_part = wick_layer_writes_part,
                                     .shape = wick_layer_conv_shape,
                                     CONV};

static wick_status gated_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT),
                    *gate = wick_arg_tensor(call, GATE);
  WICK_REQUIRE(
      call,
      gate->sizes[0] == input->sizes[0] && wick_numel(gate) == input->sizes[0] * input->sizes[1],
      "shape %s does not scale the channels of %s", wick_shape(gate).text, wick_shape(input).text);
  return wick_layer_conv_shape(call);
}

static int64_t gated_scratch(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  return wick_gemm_rows_scratch(&layer, pixel_count(&layer), true);
}

const wick_op wick_op_excited_conv = {.names = {"wick::excited_conv"},
                                      .signature = WICK_LAYER_SIGNATURE "T",
                                      .attribute_size = sizeof(wick_layer_params),
                                      .layouts = WICK_CONV_LAYOUTS "L",
                                      WICK_LAYER_FIELDS,
                                      .shape = gated_shape,
                                      .scratch_size = gated_scratch,
                                      CONV};
