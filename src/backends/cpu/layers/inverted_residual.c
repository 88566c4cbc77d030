// An inverted residual's op, and the GEMMs and means around its filter.
#include "backends/cpu/layers/inverted_residual.h"

#include <math.h>
#include <string.h>

#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/depthwise_int8.h"
#include "kernels/image/pool.h"
#include "kernels/vector/cast.h"

static wick_status block_shape(const wick_call *call) {
  wick_block_job job;
  WICK_TRY(wick_block_read_layers(call, &job, wick_out(call, 0)));
  if (call->step->outs.count > 1) {
    *wick_out(call, 1) = (wick_tensor){.dtype = wick_out(call, 0)->dtype,
                                       .rank = wick_out(call, 0)->rank,
                                       .sizes = {job.images, wick_out(call, 0)->sizes[1], 1, 1, 1}};
  }
  return WICK_OK;
}

static int64_t product_floats(const wick_layer *layer) {
  return layer->weight ? wick_round_up(wick_gemm_packed_size(layer), WICK_ALIGNMENT / sizeof(float))
                       : 0;
}

static int64_t filter_floats(const wick_block_job *job) {
  return (job->reads_bytes ? wick_int8_depthwise_packed_size
                           : wick_depthwise_packed_size)(&job->filter);
}

static int64_t block_packed_size(const wick_call *call) {
  wick_block_job job = wick_block_plan(call);
  return (product_floats(&job.expand) + filter_floats(&job) + product_floats(&job.project)) *
         (int64_t)sizeof(float);
}

static void block_pack(const wick_call *call, void *packed) {
  wick_block_job job = wick_block_plan(call);
  float *filter = (float *)packed + product_floats(&job.expand);
  if (job.expand.weight) wick_gemm_pack(&job.expand, packed);
  if (job.reads_bytes) wick_int8_depthwise_pack(&job.filter, (int32_t *)filter);
  if (!job.reads_bytes) wick_depthwise_pack(&job.filter, filter);
  if (job.project.weight) wick_gemm_pack(&job.project, filter + filter_floats(&job));
}

// It goes backwards, since `from` may be `to`.
static inline void repeat_channels(int64_t times, int64_t count, const float *from, float *to) {
  enum { RUN = 4 };
  int64_t c = count;
  for (; c >= RUN; c -= RUN) {
    float run[RUN];
    memcpy(run, from + c - RUN, sizeof run);
    for (int64_t i = 0; i < RUN; i++) {
      for (int64_t k = 0; k < times; k++) to[(c - RUN + i) * times + k] = run[i];
    }
  }
  for (; c > 0; c--) {
    float x = from[c - 1];
    for (int64_t k = 0; k < times; k++) to[(c - 1) * times + k] = x;
  }
}

static void convert_pixels(const wick_block_job *job, const wick_block_part *part, int64_t first,
                           int64_t pixels, float *to) {
  const wick_tensor *input = wick_arg_tensor(job->call, 0);
  int64_t stride = input->sizes[1], channels = part->channels / job->multiplier;
  float *from = wick_at(input, first * stride + part->channel);
  if (job->filter.is_integer) {
    wick_requantize widening = {.rows = pixels,
                                .columns = channels,
                                .x = {from, stride, input->dtype},
                                .y = {to, job->pixel, WICK_FLOAT32},
                                .params = {.x_zero = job->filter.params->input_zero,
                                           .scale = 1,
                                           .min = -INFINITY,
                                           .max = INFINITY}};
    wick_requantize_rows[job->call->cpu->isa](&widening);
  } else if (input->dtype != WICK_FLOAT32) {
    wick_cast_rows(job->call->cpu->isa, pixels, channels,
                   (wick_typed_matrix){to, job->pixel, WICK_FLOAT32},
                   (wick_typed_matrix){from, stride, input->dtype});
  }
  if (input->dtype != WICK_FLOAT32) from = to, stride = job->pixel;
  for (int64_t i = 0; job->multiplier > 1 && i < pixels; i++) {
    if (job->multiplier == 2) repeat_channels(2, channels, from + i * stride, to + i * job->pixel);
    if (job->multiplier != 2)
      repeat_channels(job->multiplier, channels, from + i * stride, to + i * job->pixel);
  }
}

static const void *fill_band(const wick_block_job *job, const wick_block_part *part, int64_t plane,
                             int64_t line, int64_t lines) {
  float *to = part->ring + job->ring_floats + job->sum_floats;
  wick_input_band band = wick_block_band(job, lines);
  wick_band_origin origin = {part->image, 0, {plane, line, part->inputs.begin}};
  wick_band_fill(&job->expand, &job->expand_window, &band, &origin, to);
  return to;
}

static void fill_ring(const wick_block_job *job, const wick_block_part *part, int64_t tap_z,
                      wick_input_range wanted) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t plane = wick_block_source(job, 0, part->plane, tap_z);
  int64_t width = part->inputs.end - part->inputs.begin;
  if (plane < 0 || width == 0) return;
  int64_t image = part->image * z->input + plane;
  bool has_band = wick_block_has_band(job);
  wick_layer_gemm product = job->expansion;
  if (job->expand.weight && !has_band) wick_gemm_select(&product, &product.images, image);
  product.whole.c_stride = job->pixel;
  for (int64_t line = wanted.begin, lines = 1; line < wanted.end; line += lines) {
    if (job->strips == 1)
      lines = wick_min(wanted.end - line, job->ring_lines - line % job->ring_lines);
    void *to = wick_block_ring_line(job, part, tap_z, line);
    int64_t first = line * x->input + part->inputs.begin;
    if (has_band) product.a = fill_band(job, part, plane, line, lines);
    if (job->expand.weight) {
      wick_gemm_panels(&product, has_band ? 0 : first, lines * width, part->channel,
                       part->channel + part->channels, to);
    } else {
      convert_pixels(job, part, image * y->input * x->input + first, lines * width, to);
    }
  }
}

static void add_up(wick_isa isa, int64_t count, int64_t stride, int64_t channels, int64_t divisor,
                   wick_dtype dtype, const void *x, float *y) {
  wick_pool_window window = {.dtype = dtype,
                             .channels = channels,
                             .rows = 1,
                             .columns = count,
                             .column_stride = stride,
                             .divisor = (float)divisor};
  wick_f32_pool[isa](&window, x, y);
}

static void sum_lines(const wick_block_job *job, const wick_block_part *part) {
  const wick_tensor *out = wick_out(job->call, 0);
  int64_t channels = out->sizes[1];
  for (int64_t line = part->line; line < part->line_end; line++) {
    int64_t index = (part->first_line + line) * job->strips + part->column / job->strip;
    add_up(job->call->cpu->isa, part->width, channels,
           job->project.weight ? channels : part->channels, 1, out->dtype,
           wick_at(out, wick_block_first_pixel(job, part, line) * channels + part->channel),
           job->line_sums + index * channels + part->channel);
  }
}

static void project_lines(const wick_block_job *job, const wick_block_part *part) {
  int64_t lines = job->strips == 1 ? part->line_end - part->line : 1;
  for (int64_t line = part->line; line < part->line_end; line += lines) {
    wick_layer_gemm product = job->projection;
    wick_gemm_select(&product, &(wick_repeat){.c_stride = product.whole.c_stride},
                     wick_block_first_pixel(job, part, line));
    product.a =
        part->filtered + (line - part->line) * part->width * job->pixel * product.kernel.a_size;
    wick_gemm_panels(&product, 0, lines * part->width, 0, product.whole.columns, product.c);
  }
}

static void run_steps(const void *context, int64_t begin, int64_t end, size_t worker) {
  const wick_block_job *job = context;
  wick_block_scratch *scratch = wick_worker_scratch(job->call, job->worker_bytes, worker);
  for (int64_t task = begin; task < end; task++) {
    wick_block_part part = wick_block_part_of(job, task);
    part.ring = scratch->floats;
    part.filtered =
        (char *)(scratch->floats + job->ring_floats + job->sum_floats + job->band_floats);
    if (job->ring_lines) {
      wick_input_range lines = wick_block_inputs(job, 1, part.line, part.line_end);
      if (part.line > 0 && scratch->next_task == task)
        lines.begin = wick_max(lines.begin, scratch->ring_end);
      scratch->ring_end = lines.end;
      scratch->next_task = task + 1;
      for (int64_t tap = 0; tap < job->window.axes[0].kernel; tap++)
        fill_ring(job, &part, tap, lines);
    }
    wick_block_filter(job, &part);
    if (job->project.weight) project_lines(job, &part);
    if (job->line_sums) sum_lines(job, &part);
  }
}

static int64_t job_multiplies(const wick_block_job *job, int64_t filter_cost) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t inputs = job->images * z->input * y->input * x->input;
  int64_t outputs = job->images * wick_block_line_count(job) * x->output;
  int64_t total = wick_layer_multiplies(
      &job->filter, (job->filter.params->is_transposed ? inputs : outputs) * filter_cost);
  if (job->expand.weight) total += wick_layer_multiplies(&job->expand, inputs);
  return total + (job->project.weight ? wick_layer_multiplies(&job->project, outputs) : 0);
}

static int64_t block_multiplies(const wick_call *call) {
  wick_block_job job = wick_block_plan(call);
  return job_multiplies(&job, 1);
}

// An image's means replace its first sums, from where they are cast.
static void store_means(const wick_block_job *job) {
  const wick_tensor *means = wick_out(job->call, 1);
  wick_isa isa = job->call->cpu->isa;
  int64_t channels = means->sizes[1], lines = wick_block_line_count(job),
          count = lines * job->strips;
  for (int64_t image = 0; image < job->images; image++) {
    float *sums = job->line_sums + image * wick_max(count, 1) * channels;
    add_up(isa, count, channels, channels, lines * job->window.axes[2].output, WICK_FLOAT32, sums,
           sums);
    wick_cast(isa, wick_dense_row(wick_at(means, image * channels), means->dtype),
              wick_dense_row(sums, WICK_FLOAT32), channels);
  }
}

static wick_status block_run(const wick_call *call) {
  wick_block_job job = wick_block_plan(call);
  const float *packed = call->step->packed;
  job.filter_weights = packed + product_floats(&job.expand);
  if (job.expand.weight) {
    wick_window window = job.expand_window;
    if (wick_block_has_band(&job)) {
      window.axes[2].input = wick_block_band(&job, 1).axes[2].length;
      window.axes[2].output = job.ring_width;
    }
    job.expansion =
        wick_conv_gemm(&job.expand, packed, &window, wick_arg_tensor(call, 0)->data, NULL);
    job.expansion.epilogue.y.dtype = job.reads_bytes ? WICK_UINT8 : WICK_FLOAT32;
    job.expansion.c_size = wick_dtypes[job.expansion.epilogue.y.dtype].size;
  }
  if (job.project.weight) {
    job.projection = wick_linear_gemm(&job.project, job.filter_weights + filter_floats(&job), 0,
                                      packed, wick_out(call, 0)->data);
    job.projection.whole.a_stride = job.pixel;
    job.projection.whole.c_stride = wick_pixel_stride(wick_out(call, 0));
  }
  for (int64_t worker = 0; worker < wick_workers(call); worker++)
    ((wick_block_scratch *)wick_worker_scratch(call, job.worker_bytes, (size_t)worker))->next_task =
        -1;
  if (call->step->outs.count > 1)
    job.line_sums = wick_worker_scratch(call, job.worker_bytes, (size_t)wick_workers(call));
  int64_t tasks = job.images * job.window.axes[0].output * job.slices * job.strips * job.steps;
  wick_parallel(&call->cpu->threads, tasks, job_multiplies(&job, 2) / wick_max(24 * tasks, 1),
                run_steps, &job);
  if (job.line_sums) store_means(&job);
  return WICK_OK;
}

static bool block_writes_early(const wick_call *call) {
  wick_block_job job = wick_block_plan(call);
  return job.project.weight && wick_gemm_has_pieces(&job.project);
}

static bool block_writes_part(const wick_call *call, const wick_tensor *part) {
  wick_block_job job = wick_block_plan(call);
  return call->step->outs.count == 1 && !job.project.residual && wick_layer_writes_part(call, part);
}

// Only the projection may have a residual.
#define BLOCK(input_layout)                                                                     \
  .names = {"wick::inverted_residual"}, WICK_LAYER_GROUP,                                       \
  .layouts = input_layout "------------L--------L",                                             \
  .overwrites = WICK_EACH_LAYER(1u << WICK_LAYER_RESIDUAL), .writes_early = block_writes_early, \
  .writes_part = block_writes_part, .shape = block_shape, .packed_size = block_packed_size,     \
  .pack = block_pack, .scratch_size = wick_block_scratch_size, .multiplies = block_multiplies,  \
  .run = block_run

const wick_op wick_op_inverted_residual = {BLOCK("L")};
const wick_op wick_op_banded_residual = {BLOCK("-")};
#undef BLOCK
