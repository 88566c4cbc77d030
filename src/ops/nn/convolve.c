// For one tap of the kernel, a line of the output is a GEMM: a run of the input's pixels times that
// tap's weights. A tiled kernel gets those packed on the fly, once for a block of pixels.
#include "ops/nn/convolve.h"

#include "ops/core/gemm_grid.h"
#include "ops/nn/strided_gemm.h"

enum { BLOCK_PIXELS = 512 };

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
  int64_t a_column;   // the input's stride from one such column to the next, and otherwise 0
  const wick_strided_kernel *kernel;
} convolve_job;

// For depthwise weights, and for dtypes without a tiled kernel. Each term goes straight into c.
#define ACCUMULATE(name, type)                                                                 \
  static void name(const wick_strided_gemm *p, int64_t a_column) {                             \
    for (int64_t row = 0; row < p->rows; row++) {                                              \
      type *restrict c = (type *)p->c + row * p->c_row; /* NOLINT(bugprone-macro-*) */         \
      for (int64_t k = 0; k < p->depth; k++) {                                                 \
        const type *a = (const type *)p->a + row * p->a_row + k * p->a_depth;                  \
        const type *b = (const type *)p->b + k * p->b_depth;                                   \
        for (int64_t i = 0; i < p->columns; i++) c[i] += a[i * a_column] * b[i * p->b_column]; \
      }                                                                                        \
    }                                                                                          \
  }
ACCUMULATE(accumulate_f32, float)
ACCUMULATE(accumulate_f64, double)
ACCUMULATE(accumulate_i64, uint64_t)

static void multiply(const convolve_job *job, const wick_strided_gemm *gemm) {
  wick_dtype dtype = job->kernel->sum;
  if (job->kernel->pack && !job->is_depthwise) {
    job->kernel->multiply(gemm);
  } else {
    (dtype == WICK_FLOAT32   ? accumulate_f32
     : dtype == WICK_FLOAT64 ? accumulate_f64
                             : accumulate_i64)(gemm, job->a_column);
  }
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

// Moves `gemm` over the block's pixels. `a` and `c` are its offsets at the first image's first
// pixel.
static void add_tap(const convolve_job *job, const int64_t tap[3], const wick_gemm_block *block,
                    int64_t a, int64_t c, wick_strided_gemm *gemm) {
  int64_t begin = block->row, end = begin + block->rows;
  const int64_t *sizes = job->out->sizes, *from = job->input->strides, *to = job->out->strides;
  int64_t line = begin / sizes[4], y = line % sizes[3], z = line / sizes[3] % sizes[2];
  int64_t image = line / sizes[3] / sizes[2];
  for (int64_t pixel = line * sizes[4]; pixel < end; pixel += sizes[4]) {
    pixel_run runs[3] = {
        run_of(job, 0, tap[0], z, z + 1), run_of(job, 1, tap[1], y, y + 1),
        run_of(job, 2, tap[2], wick_max(begin - pixel, 0), wick_min(end - pixel, sizes[4]))};
    if (runs[0].count > 0 && runs[1].count > 0 && runs[2].count > 0) {
      int64_t input_at = a + image * from[0], out_at = c + image * to[0];
      for (int i = 0; i < 3; i++) {
        input_at += runs[i].from * from[2 + i];
        out_at += runs[i].to * to[2 + i];
      }
      gemm->rows = runs[2].count;
      gemm->a = wick_at(job->input, input_at);
      gemm->c = wick_at(job->out, out_at);
      multiply(job, gemm);
    }
    if (++y == sizes[3]) y = 0, z++;
    if (z == sizes[2]) z = 0, image++;
  }
}

static void convolve_block(const void *context, const wick_gemm_block *block) {
  const convolve_job *job = context;
  const wick_convolution *whole = job->whole;
  const int64_t *sizes = job->weight->sizes, *strides = job->weight->strides;
  int64_t step = wick_min(job->axes[2].stride, job->axes[2].input);  // beyond that, one row
  int64_t b_column = job->is_depthwise ? whole->weight.stride : strides[0];
  int64_t a = block->group * whole->input.stride + block->column * job->a_column;
  int64_t b = block->group * whole->weight.stride + block->column * b_column;
  int64_t c = block->group * whole->out.stride + block->column;
  for (int64_t i = 0; i < sizes[2] * sizes[3] * sizes[4]; i++) {
    int64_t tap[3] = {i / sizes[4] / sizes[3], i / sizes[4] % sizes[3], i % sizes[4]};
    int64_t weights = b + tap[0] * strides[2] + tap[1] * strides[3] + tap[2] * strides[4];
    for (int64_t k = 0; k < sizes[1]; k += WICK_STRIDED_GEMM_DEPTH) {
      wick_strided_gemm gemm = {.isa = job->call->cpu->isa,
                                .depth = wick_min(sizes[1] - k, WICK_STRIDED_GEMM_DEPTH),
                                .columns = block->columns,
                                .b = wick_at(job->weight, weights + k * strides[1]),
                                .a_row = job->input->strides[4] * (whole->is_transposed ? 1 : step),
                                .a_depth = job->input->strides[1],
                                .b_depth = strides[1],
                                .b_column = b_column,
                                .c_row = job->out->strides[4] * (whole->is_transposed ? step : 1),
                                .adds = true};
      if (job->kernel->pack) job->kernel->pack(&gemm, block->scratch);
      add_tap(job, tap, block, a + k * gemm.a_depth, c, &gemm);
    }
  }
}

int64_t wick_convolve_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, wick_strided_panel_bytes(call->cpu->isa));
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
  job.a_column = job.is_depthwise ? convolution->input.stride : 0;
  job.kernel = wick_strided_kernel_for(job.out->dtype, job.out->dtype);
  wick_gemm_grid grid = {.call = call,
                         .batch = 1,
                         .rows = wick_numel(job.out) / job.out->sizes[1],
                         .groups = job.is_depthwise ? 1 : convolution->groups,
                         .columns = {job.is_depthwise ? convolution->groups : job.out->sizes[1]},
                         .block_columns = wick_strided_block_columns(job.kernel, call->cpu->isa),
                         .scratch_bytes = wick_strided_panel_bytes(call->cpu->isa),
                         .visit = convolve_block};
  wick_gemm_cut_rows(&grid, &(wick_gemm_blocking){BLOCK_PIXELS, .row_multiple = BLOCK_PIXELS});
  int64_t depth = wick_numel(job.weight) / job.out->sizes[1];
  wick_gemm_run(&grid, depth * (grid.block_rows + 20) * 2, &job);
}
