// A worker scales a block of rows into its scratch, those that may be paired first, and multiplies
// them by one panel after another. A convolution's row is the pixels under one window.
//
// For half precision the rows and the panels are rounded instead, for kernels/gemm/int16.h.
#include "backends/cpu/layers/paired.h"

#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "kernels/gemm/int16.h"
#include "kernels/gemm/paired.h"
#include "kernels/vector/cast.h"

// As in gemm.h, either the weights stay in a core's L2 cache or a block of rows does.
enum { PASSING_ROW_BYTES = 32 << 10, MOST_ROW_BYTES = 3 << 20 };
enum { FEWEST_ROWS = 40, MOST_ROWS = 260 };

// Workers that share a block of rows each scale it, which takes this many columns to repay.
enum { COLUMNS_PER_SCALING = 512 };

// More zero weights than chance gives are a mask, whose inputs may not even move the last bit.
enum { CHANCE_ZEROS = 4, WEIGHTS_PER_CHANCE_ZERO = 1 << 16 };

// A layer's packed weights are its panels, then their censuses, and then that of the whole.
typedef struct paired_weights {
  wick_layer layer;
  int64_t columns, depth, panel_rows, panel_width, panels;
  bool has_halves, is_int16;
  int64_t lanes;  // of which a panel's width is a multiple
  float *packed;
  int64_t censuses;  // where they begin, in floats
} paired_weights;

bool wick_pairs_int16(const wick_call *call) {
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    if (!layer.params->may_round || layer.params->types.weight != WICK_FLOAT16 ||
        wick_numel(layer.weight) / layer.weight->sizes[0] > WICK_DEEPEST_INT16_GEMM)
      return false;
  }
  return wick_int16_rounding_for(call->cpu->isa);
}

static paired_weights weights_of(const wick_call *call, int index, const void *packed) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[call->cpu->isa];
  paired_weights self = {wick_layer_of(call, index), .panel_width = kernel->panel_width,
                         .packed = (float *)packed};
  self.columns = self.layer.weight->sizes[0];
  self.depth = wick_numel(self.layer.weight) / self.columns;
  self.has_halves = self.layer.params->types.weight == WICK_FLOAT16;
  self.is_int16 = wick_pairs_int16(call);
  self.lanes = kernel->lanes;
  self.panel_rows = WICK_PAIRED_HEADER_ROWS + self.has_halves +
                    (wick_round_up(self.depth, WICK_PAIRED_STEP) >> self.has_halves);
  self.panels = wick_ceil_div(self.columns, self.panel_width);
  self.censuses = self.panel_rows * wick_round_up(self.columns, self.lanes);
  return self;
}

static wick_paired_census *censuses_of(const paired_weights *weights) {
  return (wick_paired_census *)(weights->packed + weights->censuses);
}

static int64_t paired_packed_size(const wick_call *call) {
  paired_weights weights = weights_of(call, 0, NULL);
  return weights.censuses * (int64_t)sizeof(float) +
         (weights.panels + 1) * (int64_t)sizeof(wick_paired_census);
}

static void pack_panel(const void *context, const wick_gemm_block *block) {
  const paired_weights *weights = context;
  wick_isa isa = weights->layer.call->cpu->isa;
  int64_t width = wick_round_up(block->columns, weights->lanes);
  float *panel = weights->packed + block->column * weights->panel_rows;
  float *biases = panel + WICK_PAIRED_BIASES * width;
  wick_product product = weights->has_halves ? WICK_PRODUCT_WIDENED_F16 : WICK_PRODUCT_F32;
  wick_gemm_pack_panel_for(&weights->layer,
                           wick_float_layer_kernel(weights->layer.call->cpu, product), 0,
                           block->column, biases);
  if (weights->is_int16) {
    wick_int16_rounding_for(isa)->round_panel(weights->depth, width, biases + 2 * width,
                                              biases + width);
    return;
  }
  censuses_of(weights)[block->column / weights->panel_width] =
      wick_f32_paired_gemm(isa)->scale_panel(weights->has_halves, weights->depth, width, panel);
}

static void paired_pack(const wick_call *call, void *packed) {
  paired_weights weights = weights_of(call, 0, packed);
  wick_paired_census *censuses = censuses_of(&weights), whole = {0, 0};
  memset(censuses, 0, (size_t)weights.panels * sizeof *censuses);  // the load may be cancelled
  wick_gemm_each_panel(call, 1, weights.columns, weights.panel_width,
                       2 * weights.panel_rows * weights.panel_width, pack_panel, &weights);
  for (int64_t i = 0; i < weights.panels; i++) {
    whole.most_faint = fmaxf(whole.most_faint, censuses[i].most_faint);
    whole.zeros += censuses[i].zeros;
  }
  int64_t chance_zeros = CHANCE_ZEROS + weights.depth * weights.columns / WEIGHTS_PER_CHANCE_ZERO;
  if (whole.zeros > (float)chance_zeros) whole.most_faint = INFINITY;
  censuses[weights.panels] = whole;
}

typedef struct paired_job {
  const wick_paired_kernel *kernel;
  paired_weights layers[WICK_MOST_LAYERS];
  wick_gemm_grid grid;
  const wick_tensor *input;
  bool is_conv, gathers;  // its rows are not the input's own
  bool weights_stay;
  wick_window window;
  int64_t depth, pitch;
  float most_faint;
} paired_job;

// Its floats are a gathered row, the scaled ones, their sums, their results and widened weights.
typedef struct paired_scratch {
  int64_t paired_rows;
  wick_paired_row rows[MOST_ROWS];
  _Alignas(WICK_ALIGNMENT) float floats[];
} paired_scratch;

static wick_gemm_block_fn scale_rows, multiply_rows, round_rows, multiply_int16;

static bool reads_in_place(const wick_window *window) {
  for (const wick_axis *axis = window->axes; axis < window->axes + 3; axis++) {
    if (axis->kernel != 1 || axis->stride != 1 || axis->pad_before || axis->pad_after) return false;
  }
  return true;
}

static void describe(const wick_call *call, paired_job *job) {
  *job = (paired_job){
      .kernel = wick_f32_paired_gemm(call->cpu->isa),
      .is_conv = call->step->op == &wick_op_paired_conv,
      .grid = {call, .batch = 1, .groups = 1, .prepare_rows = scale_rows, .visit = multiply_rows}};
  wick_gemm_grid *grid = &job->grid;
  int64_t columns = 0, workers = wick_workers(call);
  for (int i = 0; i < call->step->outs.count; i++) {
    job->layers[i] = weights_of(call, i, NULL);
    columns += grid->columns[i] = job->layers[i].columns;
  }
  if (job->layers->is_int16) grid->prepare_rows = round_rows, grid->visit = multiply_int16;
  if (job->is_conv) {
    job->window = wick_layer_window(call);
    job->gathers = !reads_in_place(&job->window);
  }
  job->depth = job->layers->depth;
  job->pitch = wick_round_up(job->depth, 16) | 16;  // keeps the rows off each other's cache sets
  int64_t row_bytes = job->pitch * (int64_t)sizeof(float);
  job->weights_stay =
      // NOLINTNEXTLINE(clang-analyzer-core.*): there is at least one layer
      job->depth * columns * wick_dtypes[job->layers->layer.params->types.weight].size <=
      WICK_RESIDENT_WEIGHT_BYTES;
  grid->rows = wick_numel(wick_out(call, 0)) / wick_max(grid->columns[0], 1);
  grid->block_columns = job->layers->panel_width;
  bool shares_columns = !job->weights_stay && columns >= COLUMNS_PER_SCALING * workers;
  // With few panels, each worker's scaling of the same rows costs more than its fetching of them
  // all.
  bool has_few_panels = 2 * columns < COLUMNS_PER_SCALING * workers;
  int64_t most_rows = (job->weights_stay ? PASSING_ROW_BYTES : MOST_ROW_BYTES) / row_bytes;
  wick_gemm_cut_rows(grid,
                     &(wick_gemm_blocking){
                         wick_clamp(most_rows, FEWEST_ROWS, MOST_ROWS),
                         .fewest_rows = job->weights_stay ? 10 : FEWEST_ROWS / (1 + has_few_panels),
                         .enough_shares = 16 * workers, .shares_columns = shares_columns});
  grid->scratch_bytes =
      (int64_t)sizeof(paired_scratch) + row_bytes +
      grid->block_rows * (row_bytes + 2 * grid->block_columns * (int64_t)sizeof(float));
  int64_t piece = wick_min(job->pitch, wick_f32_gemm[call->cpu->isa]->block_depth);
  if (job->layers->has_halves)
    grid->scratch_bytes += piece * grid->block_columns * (int64_t)sizeof(float);
}

static int64_t paired_scratch_size(const wick_call *call) {
  paired_job job;
  describe(call, &job);
  return wick_gemm_scratch_size(&job.grid);
}

static int64_t source_of(const paired_job *job, const wick_axis *axis, int64_t output,
                         int64_t tap) {
  return wick_pad_source(job->layers->layer.params->pad_mode,
                         output * axis->stride - axis->pad_before + tap * axis->dilation,
                         axis->input);
}

static void read_input(const paired_job *job, int64_t first, int64_t count, float *to) {
  wick_dtype dtype = job->input->dtype;
  if (dtype == WICK_FLOAT32) {
    memcpy(to, (const float *)job->input->data + first, (size_t)count * sizeof(float));
  } else {
    wick_halves[job->grid.call->cpu->isa]->widen(dtype, count,
                                                 (const uint16_t *)job->input->data + first, to);
  }
}

// Copies the pixels under one row of the filter. `line` is the index of its line's first element,
// or -1 for one of zeros.
static void gather_line(const paired_job *job, int64_t line, int64_t output, float *to) {
  const wick_axis *x = &job->window.axes[2];
  int64_t channels = job->layers->layer.weight->sizes[1],
          first = output * x->stride - x->pad_before;
  size_t pixel_bytes = (size_t)channels * sizeof(float);
  if (line >= 0 && x->dilation == 1 && first >= 0 && first + x->kernel <= x->input) {
    read_input(job, line + first * channels, x->kernel * channels, to);
    return;
  }
  for (int64_t tap = 0; tap < x->kernel; tap++, to += channels) {
    int64_t at = line >= 0 ? source_of(job, x, output, tap) : -1;
    if (at < 0) memset(to, 0, pixel_bytes);
    if (at >= 0) read_input(job, line + at * channels, channels, to);
  }
}

// In the order of gemm.h's depth.
static const float *gather_row(const paired_job *job, int64_t row, float *pixels) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t channels = job->layers->layer.weight->sizes[1], line = row / x->output,
          plane = line / y->output, image = plane / z->output;
  float *to = pixels;
  for (int64_t i = 0; i < y->kernel; i++) {
    int64_t at_y = source_of(job, y, line - plane * y->output, i);
    for (int64_t j = 0; j < z->kernel; j++, to += x->kernel * channels) {
      int64_t at_z = source_of(job, z, plane - image * z->output, j);
      int64_t first = ((image * z->input + at_z) * y->input + at_y) * x->input;
      gather_line(job, at_y < 0 || at_z < 0 ? -1 : first * channels, row - line * x->output, to);
    }
  }
  return pixels;
}

// `room` holds a row.
static const float *read_row(const paired_job *job, int64_t row, float *room) {
  if (job->gathers) return gather_row(job, row, room);
  if (job->input->dtype == WICK_FLOAT32) return (const float *)job->input->data + row * job->depth;
  read_input(job, row * job->depth, job->depth, room);
  return room;
}

static void scale_rows(const void *context, const wick_gemm_block *block) {
  const paired_job *job = context;
  paired_scratch *scratch = block->scratch;
  scratch->paired_rows = 0;
  for (int64_t i = 0, last = block->rows; i < block->rows; i++) {
    const float *x = read_row(job, block->row + i, scratch->floats);
    float scale = 1;
    bool is_paired = job->kernel->measure_row(job->depth, x, job->most_faint, &scale);
    if (job->layers->has_halves)
      scale *= is_paired ? WICK_PAIRED_HALF_LIFT : 1 / WICK_PAIRED_HALF_LIFT;
    int64_t slot = is_paired ? scratch->paired_rows++ : --last;
    float *scaled = scratch->floats + (1 + slot) * job->pitch;
    scratch->rows[slot] =
        (wick_paired_row){scale, job->kernel->scale_row(job->depth, x, scale, scaled), i};
  }
}

static void multiply_rows(const void *context, const wick_gemm_block *block) {
  const paired_job *job = context;
  const paired_weights *weights = &job->layers[block->matrix];
  const wick_layer *layer = &weights->layer;
  wick_isa isa = layer->call->cpu->isa;
  paired_scratch *scratch = block->scratch;
  const wick_tensor *out = wick_out(layer->call, (int)block->matrix);
  int64_t width = wick_round_up(block->columns, weights->lanes),
          depth = wick_round_up(job->depth, WICK_PAIRED_STEP),
          pieces = wick_ceil_div(depth, wick_f32_gemm[isa]->block_depth),
          piece = wick_round_up(wick_ceil_div(depth, pieces), WICK_PAIRED_STEP);
  int64_t c_stride = job->is_conv ? wick_pixel_stride(out) : weights->columns,
          offset = block->row * c_stride + block->column;
  float *scaled = scratch->floats + job->pitch, *sums = scaled + job->grid.block_rows * job->pitch;
  wick_paired_gemm gemm = {.columns = block->columns,
                           .a_stride = job->pitch,
                           .header = weights->packed + block->column * weights->panel_rows,
                           .addend = layer->residual ? wick_at(layer->residual, offset) : NULL,
                           .c = wick_at(out, offset),
                           .c_stride = c_stride,
                           .min = layer->activation.min,
                           .max = layer->activation.max};
  wick_requantize epilogue = {block->rows, block->columns, .y = {gemm.c, c_stride, out->dtype},
                              .addend = {(void *)gemm.addend, c_stride, out->dtype},
                              .params = {.scale = 1, .min = gemm.min, .max = gemm.max}};
  if (out->dtype != WICK_FLOAT32) {  // the results wait in the scratch for that epilogue
    gemm.c = sums + job->grid.block_rows * weights->panel_width;
    gemm.c_stride = weights->panel_width;
    gemm.addend = NULL;
    gemm.min = -INFINITY;
    gemm.max = INFINITY;
    epilogue.x = (wick_typed_matrix){gemm.c, gemm.c_stride, WICK_FLOAT32};
  }
  gemm.has_halves = weights->has_halves;
  gemm.widened = sums + 2 * job->grid.block_rows * weights->panel_width;
  int64_t row_bytes = width * wick_dtypes[layer->params->types.weight].size,
          input_size = wick_item_size(job->input);
  for (int64_t k = 0; k < depth; k += piece) {
    gemm.depth = wick_min(depth - k, piece);
    gemm.is_first = k == 0;
    gemm.is_last = k + piece >= depth;
    gemm.b = (const char *)(gemm.header + (WICK_PAIRED_HEADER_ROWS + gemm.has_halves) * width) +
             k * row_bytes;
    gemm.prefetch = (uintptr_t)gemm.b + (uintptr_t)(gemm.depth * row_bytes);
    gemm.prefetch_bytes =
        piece * row_bytes + WICK_PAIRED_HEADER_ROWS * width * (int64_t)sizeof(float);
    if (job->weights_stay && !job->gathers) {  // so it is the next rows that are fetched, in shares
      int64_t bytes = block->rows * job->depth * input_size;
      gemm.prefetch = (uintptr_t)job->input->data +
                      (uintptr_t)((block->row + block->rows) * job->depth * input_size +
                                  bytes * block->column / weights->columns);
      gemm.prefetch_bytes = bytes * width / weights->columns;
    }
    for (int part = 0; part < 2; part++) {
      int64_t first = part ? scratch->paired_rows : 0;
      gemm.is_paired = part == 0;
      gemm.rows = (part ? block->rows : scratch->paired_rows) - first;
      gemm.a = scaled + first * job->pitch + k;
      gemm.row_terms = scratch->rows + first;
      gemm.sums = sums + first * weights->panel_width;
      job->kernel->run(&gemm);
    }
  }
  if (epilogue.x.data) {
    wick_run_float_epilogue(isa, &epilogue, &layer->activation, block->column);
  } else {
    wick_run_function(isa, &layer->activation, block->column, block->rows, block->columns, c_stride,
                      gemm.c);
  }
}

// Rounded rows take half of the room.
static void round_rows(const void *context, const wick_gemm_block *block) {
  const paired_job *job = context;
  paired_scratch *scratch = block->scratch;
  const wick_int16_rounding *rounding = wick_int16_rounding_for(job->grid.call->cpu->isa);
  int16_t *rounded = (int16_t *)(scratch->floats + job->pitch);
  for (int64_t i = 0; i < block->rows; i++, rounded += job->pitch) {
    scratch->rows[i].scale =
        rounding->round_row(job->depth, read_row(job, block->row + i, scratch->floats), rounded);
  }
}

static void multiply_int16(const void *context, const wick_gemm_block *block) {
  const paired_job *job = context;
  const paired_weights *weights = &job->layers[block->matrix];
  const wick_layer *layer = &weights->layer;
  const wick_cpu_context *cpu = layer->call->cpu;
  paired_scratch *scratch = block->scratch;
  const wick_tensor *out = wick_out(layer->call, (int)block->matrix);
  int64_t width = wick_round_up(block->columns, weights->lanes),
          panel_floats = weights->panel_rows * width,
          stride = job->is_conv ? wick_pixel_stride(out) : weights->columns,
          offset = block->row * stride + block->column;
  const float *biases =
      weights->packed + block->column * weights->panel_rows + WICK_PAIRED_BIASES * width;
  int32_t *sums = (int32_t *)(scratch->floats + (1 + job->grid.block_rows) * job->pitch);
  float *results = (float *)sums + job->grid.block_rows * weights->panel_width;
  wick_int16_gemm_for(cpu->isa, cpu->dot)
      ->run(&(wick_int8_gemm){
          block->rows, width, scratch->floats + job->pitch, 2 * job->pitch,
          .depth = 2 * wick_round_up(job->depth, 2), .segments = 1, .passes = 1,
          .b = (const int32_t *)(biases + 2 * width), .c = sums, .c_stride = width,
          .prefetch = (uintptr_t)biases + (uintptr_t)panel_floats * sizeof(float),
          .prefetch_bytes = panel_floats * (int64_t)sizeof(float)});
  const wick_int16_rounding *rounding = wick_int16_rounding_for(cpu->isa);
  for (int64_t i = 0; i < block->rows; i++)
    rounding->scale_sums(width, sums + i * width, biases + width, scratch->rows[i].scale,
                         results + i * width);
  wick_requantize epilogue = {
      block->rows,
      block->columns,
      {results, width, WICK_FLOAT32},
      {wick_at(out, offset), stride, out->dtype},
      {layer->residual ? wick_at(layer->residual, offset) : NULL, stride, out->dtype},
      .biases = biases,
      .params = {.scale = 1, .min = layer->activation.min, .max = layer->activation.max}};
  wick_run_float_epilogue(cpu->isa, &epilogue, &layer->activation, block->column);
}

static wick_status paired_run(const wick_call *call) {
  paired_job job;
  describe(call, &job);
  job.input = wick_arg_tensor(call, WICK_LAYER_INPUT);
  for (int i = 0; i < call->step->outs.count; i++) {
    paired_weights *weights = &job.layers[i];
    weights->packed = (float *)wick_packed_layer(call->step, i);
    job.most_faint = fmaxf(job.most_faint, censuses_of(weights)[weights->panels].most_faint);
  }
  wick_gemm_run(&job.grid, (job.grid.block_rows + 4) * job.depth * 3 / 2, &job);
  return WICK_OK;
}

static int64_t paired_multiplies(const wick_call *call) {
  int64_t total = 0;
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_layer layer = wick_layer_of(call, i);
    total += wick_layer_multiplies(&layer, wick_numel(wick_out(call, i)) / layer.weight->sizes[0]);
  }
  return total - total / WICK_PAIRED_STEP;
}

#define PAIRED                                                                      \
  .packs_each_layer = true, .packed_size = paired_packed_size, .pack = paired_pack, \
  .scratch_size = paired_scratch_size, .multiplies = paired_multiplies, .run = paired_run

const wick_op wick_op_paired_conv = {.names = {"wick::paired_conv"},
                                     WICK_SINGLE_LAYER,
                                     .layouts = WICK_CONV_LAYOUTS,
                                     .writes_part = wick_layer_writes_part,
                                     .shape = wick_layer_conv_shape,
                                     PAIRED};

// Only a layer that is alone has a residual.
const wick_op wick_op_paired_linear = {.names = {"wick::paired_linear"},
                                       WICK_LAYER_GROUP,
                                       .layouts = WICK_LINEAR_LAYOUTS,
                                       .overwrites = 1 << WICK_LAYER_RESIDUAL,
                                       .shape = wick_layer_linear_shape,
                                       PAIRED};
