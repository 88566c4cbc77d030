// Layers whose input, weights and sums are float32. A panel's header is one row of biases, and the
// layer's scales are multiplied into the weights.
#include "backends/cpu/layers/gemm.h"

static void pack_f32(const wick_gemm_packing *job, int64_t channel, int64_t columns, int64_t width,
                     float *panel) {
  wick_isa isa = job->layer->call->cpu->isa;
  const wick_tensor *weight = &job->weight;
  float scales[WICK_GEMM_MAX_PANEL];
  for (int64_t i = 0; i < width; i++) {
    panel[i] = i < columns ? wick_layer_bias(job->layer, channel + i) : 0;
    scales[i] = i < columns ? wick_layer_scale(job->layer, channel + i) : 0;
  }
  panel += width;
  for (int64_t tap = 0; tap < wick_numel(&job->taps); tap++) {
    wick_panel_source source = {
        .data = wick_at(weight, channel * weight->strides[0] + wick_offset_of(&job->taps, tap)),
        .rows = weight->sizes[1],
        .row_stride = weight->strides[1],
        .columns = columns,
        .column_stride = weight->strides[0]};
    wick_f32_pack_panel(isa, &source, width, panel + tap * source.rows * width);
  }
  for (int64_t k = 0; job->layer->scale && k < job->panel_rows - 1; k++, panel += width)
    wick_f32_binary[isa](WICK_BINARY_MUL, width, panel, scales, panel);
}

// A deep GEMM is summed in pieces, of which the last takes the bias and the residual, and
// clamps. Only the weights' shape decides the pieces.
static void multiply_f32(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                         void *c) {
  wick_isa isa = gemm->cpu->isa;
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa];
  const wick_gemm *whole = &gemm->whole;
  int64_t width = wick_panel_width(kernel, whole->columns, column),
          depth_left = gemm->passes * whole->segments * whole->depth;
  const float *a = (const float *)gemm->a + wick_gemm_row(whole, row);
  int64_t piece = whole->depth;
  wick_gemm part = *whole;
  if (whole->line) part.line_position = row % whole->line;
  part.rows = rows;
  part.columns = wick_min(whole->columns - column, width);
  const float *bias = gemm->b + column * (depth_left + 1);
  part.b = bias + width;
  part.c = c;
  const float *residual =
      gemm->addend ? (const float *)gemm->addend + row * whole->c_stride + column : NULL;
  if (whole->segments * whole->depth > kernel->block_depth) {
    part.segments = 1;
    piece = wick_ceil_div(whole->depth, wick_ceil_div(whole->depth, kernel->block_depth));
  }

  for (int64_t pass = 0; pass < gemm->passes; pass++) {
    for (int64_t segment = 0; segment < whole->segments; segment += part.segments) {
      for (int64_t k = 0; k < whole->depth; k += piece) {
        part.a = a + pass * gemm->pass_stride + segment * whole->segment_stride + k;
        part.depth = wick_min(whole->depth - k, piece);
        int64_t used = part.segments * part.depth;
        depth_left -= used;
        part.bias = depth_left ? NULL : bias;
        part.addend = depth_left ? NULL : residual;
        part.min = depth_left ? -INFINITY : whole->min;
        part.max = depth_left ? INFINITY : whole->max;
        part.prefetch = (uintptr_t)(part.b + used * width);
        part.prefetch_bytes = used * width * (int64_t)sizeof(float);
        kernel->run(&part);
        part.b += used * width;
        part.partial = c;
      }
    }
  }
  wick_run_function(isa, &gemm->activation, column, rows, part.columns, part.c_stride, c);
}

wick_layer_kernel wick_f32_layer_kernel(const wick_cpu_context *cpu) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[cpu->isa];
  return (wick_layer_kernel){pack_f32,          multiply_f32,  1,
                             sizeof(float),     kernel->lanes, kernel->panel_width,
                             kernel->tile_rows, false};
}
