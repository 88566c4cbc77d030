// For one tap of the kernel, a line of the output is a matrix product: a run of the input's pixels
// times that tap's weights. In float32 those are packed on the fly, once for a block of pixels.
#include "ops/nn/convolve.h"

#include <math.h>

#include "kernels/gemm/f32.h"

enum { BLOCK_DEPTH = 256, BLOCK_PIXELS = 512 };

wick_group wick_group_of(const wick_tensor *t, int dim, int64_t groups, bool swaps) {
  wick_group group = {wick_window_tensor(t, t->rank - 2), 0};
  group.tensor.sizes[dim] /= groups;
  group.stride = group.tensor.sizes[dim] * group.tensor.strides[dim];
  if (swaps) wick_tensor_swap_dims(&group.tensor, 0, 1);
  return group;
}

typedef struct convolve_job {
  const wick_call *call;
  const wick_tensor *input, *weight, *out;
  const wick_convolution *whole;
  wick_axis axes[3];  // as the window slides: over the output if it is transposed
  bool is_depthwise;  // the columns are then the groups
  int64_t groups, columns, pixels, panel_width, panels;
} convolve_job;

// c += a * b, with offsets and strides in elements. The columns of c are adjacent.
typedef struct product {
  int64_t rows, depth, columns;
  int64_t a, a_row, a_depth, a_column;  // the last is 0 unless each column has an input of its own
  int64_t b_depth, b_column;
  int64_t c, c_row;
  const void *b;
} product;

#define MULTIPLY(name, type)                                                                      \
  static void name(const product *p, const void *input, void *out) {                              \
    for (int64_t row = 0; row < p->rows; row++) {                                                 \
      type *restrict c = (type *)out + p->c + row * p->c_row; /* NOLINT(bugprone-macro-*) */      \
      for (int64_t k = 0; k < p->depth; k++) {                                                    \
        const type *a = (const type *)input + p->a + row * p->a_row + k * p->a_depth;             \
        const type *b = (const type *)p->b + k * p->b_depth;                                      \
        for (int64_t i = 0; i < p->columns; i++) c[i] += a[i * p->a_column] * b[i * p->b_column]; \
      }                                                                                           \
    }                                                                                             \
  }
MULTIPLY(contract_floats, float)
MULTIPLY(multiply_doubles, double)
MULTIPLY(contract_integers, uint64_t)

static void multiply(const convolve_job *job, const product *p) {
  wick_dtype dtype = job->out->dtype;
  if (dtype != WICK_FLOAT32 || job->is_depthwise) {
    (dtype == WICK_FLOAT32   ? contract_floats
     : dtype == WICK_FLOAT64 ? multiply_doubles
                             : contract_integers)(p, job->input->data, job->out->data);
    return;
  }
  float *c = (float *)job->out->data + p->c;
  wick_gemm gemm = {.rows = p->rows,
                    .columns = p->columns,
                    .a = (const float *)job->input->data + p->a,
                    .a_stride = p->a_row,
                    .depth = p->a_depth == 1 ? p->depth : 1,
                    .segments = p->a_depth == 1 ? 1 : p->depth,
                    .segment_stride = p->a_depth,
                    .b = p->b,
                    .partial = c,
                    .c = c,
                    .c_stride = p->c_row,
                    .min = -INFINITY,
                    .max = INFINITY};
  wick_f32_gemm[job->call->cpu->isa]->run(&gemm);
}

// The pixels that one tap connects along an axis, of the outputs from `low` to before `high`.
typedef struct pixel_run {
  int64_t count, from, to;
} pixel_run;

static pixel_run run_of(const convolve_job *job, int index, int64_t tap, int64_t low,
                        int64_t high) {
  const wick_axis *axis = &job->axes[index];
  if (job->whole->is_transposed) {
    wick_positions at = wick_axis_positions(axis, tap, low, high);
    return (pixel_run){at.end - at.first, at.first, at.origin + at.first * axis->stride};
  }
  wick_positions at = wick_axis_positions(axis, tap, 0, axis->input);
  int64_t first = wick_max(at.first, low);
  return (pixel_run){wick_min(at.end, high) - first, at.origin + first * axis->stride, first};
}

// `start` is the product at the first pixel of the first image.
static void add_tap(const convolve_job *job, const int64_t tap[3], int64_t begin, int64_t end,
                    const product *start) {
  const int64_t *sizes = job->out->sizes, *from = job->input->strides, *to = job->out->strides;
  int64_t line = begin / sizes[4], y = line % sizes[3], z = line / sizes[3] % sizes[2];
  int64_t image = line / sizes[3] / sizes[2];
  product p = *start;
  for (int64_t pixel = line * sizes[4]; pixel < end; pixel += sizes[4]) {
    pixel_run runs[3] = {
        run_of(job, 0, tap[0], z, z + 1), run_of(job, 1, tap[1], y, y + 1),
        run_of(job, 2, tap[2], wick_max(begin - pixel, 0), wick_min(end - pixel, sizes[4]))};
    if (runs[0].count > 0 && runs[1].count > 0 && runs[2].count > 0) {
      p.rows = runs[2].count;
      p.a = start->a + image * from[0];
      p.c = start->c + image * to[0];
      for (int i = 0; i < 3; i++) {
        p.a += runs[i].from * from[2 + i];
        p.c += runs[i].to * to[2 + i];
      }
      multiply(job, &p);
    }
    if (++y == sizes[3]) y = 0, z++;
    if (z == sizes[2]) z = 0, image++;
  }
}

static void pack_weights(const convolve_job *job, product *p, float *panel) {
  wick_isa isa = job->call->cpu->isa;
  wick_panel_source source = {p->b, p->depth, p->b_depth, p->columns, p->b_column};
  p->b = panel;
  p->b_depth = wick_round_up(p->columns, wick_f32_gemm[isa]->lanes);
  p->b_column = 1;
  wick_f32_pack_panel(isa, &source, p->b_depth, panel);
}

static void convolve_block(const convolve_job *job, int64_t group, int64_t column, int64_t pixel,
                           float *panel) {
  const wick_convolution *whole = job->whole;
  const int64_t *sizes = job->weight->sizes, *strides = job->weight->strides;
  int64_t step = wick_min(job->axes[2].stride, job->axes[2].input);  // beyond that, one row
  int64_t end = wick_min(pixel + BLOCK_PIXELS, job->pixels);
  int64_t a_column = job->is_depthwise ? whole->input.stride : 0;
  int64_t b_column = job->is_depthwise ? whole->weight.stride : strides[0];
  for (int64_t i = 0; i < sizes[2] * sizes[3] * sizes[4]; i++) {
    int64_t tap[3] = {i / sizes[4] / sizes[3], i / sizes[4] % sizes[3], i % sizes[4]};
    int64_t weights = group * whole->weight.stride + column * b_column + tap[0] * strides[2] +
                      tap[1] * strides[3] + tap[2] * strides[4];
    for (int64_t k = 0; k < sizes[1]; k += BLOCK_DEPTH) {
      product p = {
          .depth = wick_min(sizes[1] - k, BLOCK_DEPTH),
          .columns = wick_min(job->columns - column, job->panel_width),
          .a = group * whole->input.stride + column * a_column + k * job->input->strides[1],
          .a_row = job->input->strides[4] * (whole->is_transposed ? 1 : step),
          .a_depth = job->input->strides[1],
          .a_column = a_column,
          .b = wick_at(job->weight, weights + k * strides[1]),
          .b_depth = strides[1],
          .b_column = b_column,
          .c = group * whole->out.stride + column,
          .c_row = job->out->strides[4] * (whole->is_transposed ? step : 1)};
      if (job->out->dtype == WICK_FLOAT32) pack_weights(job, &p, panel);
      add_tap(job, tap, pixel, end, &p);
    }
  }
}

static int64_t panel_bytes(const wick_call *call) {
  return BLOCK_DEPTH * wick_f32_gemm[call->cpu->isa]->panel_width * (int64_t)sizeof(float);
}

int64_t wick_convolve_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, panel_bytes(call));
}

static void convolve_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const convolve_job *job = context;
  for (int64_t i = begin; i < end; i++) {
    convolve_block(job, i / job->panels % job->groups, i % job->panels * job->panel_width,
                   i / job->panels / job->groups * BLOCK_PIXELS,
                   wick_worker_scratch(job->call, panel_bytes(job->call), worker));
  }
}

void wick_convolve(const wick_call *call, const wick_convolution *convolution) {
  convolve_job job = {.call = call,
                      .input = &convolution->input.tensor,
                      .weight = &convolution->weight.tensor,
                      .out = &convolution->out.tensor,
                      .whole = convolution};
  if (wick_numel(job.input) == 0 || wick_numel(job.weight) == 0) return;
  for (int i = 0; i < 3; i++) {
    job.axes[i] = convolution->window.axes[i];
    job.axes[i].input = (convolution->is_transposed ? job.out : job.input)->sizes[2 + i];
    job.axes[i].output = (convolution->is_transposed ? job.input : job.out)->sizes[2 + i];
  }
  job.is_depthwise = job.out->sizes[1] == 1 && convolution->groups > 1;
  job.groups = job.is_depthwise ? 1 : convolution->groups;
  job.columns = job.is_depthwise ? convolution->groups : job.out->sizes[1];
  job.pixels = wick_numel(job.out) / job.out->sizes[1];
  job.panel_width = wick_f32_gemm[call->cpu->isa]->panel_width;
  job.panels = wick_ceil_div(job.columns, job.panel_width);
  int64_t depth = wick_numel(job.weight) / job.out->sizes[1];
  wick_parallel(&call->cpu->threads,
                wick_ceil_div(job.pixels, BLOCK_PIXELS) * job.groups * job.panels,
                depth * (wick_min(job.pixels, BLOCK_PIXELS) + 20) * 2, convolve_blocks, &job);
}
