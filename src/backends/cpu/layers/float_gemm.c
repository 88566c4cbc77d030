// Layers whose sums are float32. A panel's header begins with a row of biases. The layer's scales
// are multiplied into float32 weights. Halves would be rounded by that, so there they are a second
// row of the header, for the epilogue.
#include <string.h>

#include "backends/cpu/layers/gemm.h"
#include "kernels/gemm/strided.h"
#include "kernels/vector/cast.h"
#include "kernels/vector/transpose.h"

enum { STRIP_SUMS = 3072 };    // go through the stack, between the GEMM and its epilogue
enum { PACKED_AT_ONCE = 64 };  // rows of a panel
enum { DOTTED_ROWS = 256, DOT_PIECE = 1024, LANES_PER_DOT = 8 };

static void pack_header(const wick_layer *layer, int64_t channel, int64_t columns, int64_t width,
                        float *biases, float *scales) {
  for (int64_t i = 0; i < width; i++) {
    biases[i] = i < columns ? wick_layer_bias(layer, channel + i) : 0;
    scales[i] = i < columns ? wick_layer_scale(layer, channel + i) : 0;
  }
}

// Copies `count` weights of each filter, from `first` in the order of the depth, to the rows of a
// block that is PACKED_AT_ONCE wide.
static void gather_weights(const wick_gemm_packing *job, int64_t channel, int64_t columns,
                           int64_t first, int64_t count, wick_dtype dtype, void *block) {
  const wick_tensor *weight = &job->weight;
  int64_t inputs = weight->sizes[1], size = wick_dtypes[dtype].size;
  for (int64_t k = 0, run = 0; k < count; k += run) {
    int64_t input = (first + k) % inputs,
            at = wick_offset_of(&job->taps, (first + k) / inputs) + input * weight->strides[1];
    run = wick_min(count - k, inputs - input);
    for (int64_t i = 0; i < columns; i++) {
      wick_row from = {wick_at(weight, (channel + i) * weight->strides[0] + at),
                       weight->strides[1] * wick_item_size(weight), weight->dtype};
      wick_cast_finite(job->layer->call->cpu->isa,
                       wick_dense_row((char *)block + (i * PACKED_AT_ONCE + k) * size, dtype), from,
                       run);
    }
  }
}

// Packs weights of any float dtype for any product, a block at a time.
static void pack_blocks(const wick_gemm_packing *job, int64_t channel, int64_t columns,
                        int64_t width, char *to) {
  wick_isa isa = job->layer->call->cpu->isa;
  wick_product product = job->kernel.product;
  wick_dtype dtype = wick_products[product].b;
  int64_t depth = job->segment_taps * job->weight.sizes[1], size = wick_dtypes[dtype].size,
          step = wick_products[product].step;
  float block[WICK_GEMM_MAX_PANEL * PACKED_AT_ONCE];
  for (int64_t segment = 0; segment < job->segments; segment++) {
    for (int64_t k = 0; k < depth; k += PACKED_AT_ONCE) {
      int64_t count = wick_min(depth - k, PACKED_AT_ONCE);
      if (columns < width || count % step)
        memset(block, 0, (size_t)(width * PACKED_AT_ONCE * size));
      gather_weights(job, channel, columns, segment * depth + k, count, dtype, block);
      if (size * step == sizeof(float)) {
        wick_f32_transpose[isa](width, wick_ceil_div(count, step), block, PACKED_AT_ONCE / step,
                                (float *)to, width);
      } else if (WICK_ARM && step == 4) {
        for (int64_t i = 0; i < wick_ceil_div(count, 4) * width; i++)
          memcpy(to + 8 * i, block + i % width * (PACKED_AT_ONCE / 2) + i / width * 2, 8);
      } else {
        wick_narrow_transpose[isa](size, width, count, block, PACKED_AT_ONCE * size, to,
                                   width * size);
      }
      to += wick_segment_bytes(product, count, width);
    }
  }
}

static void pack_f32(const wick_gemm_packing *job, int64_t channel, int64_t columns, int64_t width,
                     float *panel) {
  wick_isa isa = job->layer->call->cpu->isa;
  const wick_tensor *weight = &job->weight;
  float scales[WICK_GEMM_MAX_PANEL];
  pack_header(job->layer, channel, columns, width, panel, scales);
  panel += width;
  if (weight->dtype != WICK_FLOAT32) pack_blocks(job, channel, columns, width, (char *)panel);
  for (int64_t tap = 0; weight->dtype == WICK_FLOAT32 && tap < wick_numel(&job->taps); tap++) {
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

static void pack_halves(const wick_gemm_packing *job, int64_t channel, int64_t columns,
                        int64_t width, float *panel) {
  pack_header(job->layer, channel, columns, width, panel, panel + width);
  pack_blocks(job, channel, columns, width, (char *)(panel + 2 * width));
}

static int64_t panel_rows(const wick_layer_gemm *gemm) {
  int64_t words = wick_segment_words(&gemm->kernel, gemm->whole.depth);
  return wick_panel_rows(&gemm->kernel, gemm->passes * gemm->whole.segments * words);
}

// Which weights a product fetches for later: those `distance` after its own, or 0 for the ones that
// follow each piece. Of each piece it takes the share from `first` to `end` in `parts`.
typedef struct lookahead {
  int64_t distance, first, end, parts;
} lookahead;

// A deep GEMM is summed in pieces, of which the last takes the bias and the addend, and clamps.
// Only the weights' shape decides the pieces.
WICK_INLINE void sum_pieces(const wick_layer_gemm *gemm, wick_product product, int64_t row,
                            int64_t width, wick_gemm *part, lookahead ahead) {
  const wick_gemm *whole = &gemm->whole;
  const float *bias = part->bias, *addend = part->addend;
  float min = part->min, max = part->max;
  int64_t size = gemm->kernel.a_size, piece = whole->depth,
          most = wick_float_piece_depth(gemm->cpu, product),
          depth_left = gemm->passes * whole->segments * whole->depth;
  const char *a = gemm->a + wick_gemm_row(whole, row) * size, *b = (const char *)part->b;
  if (whole->line) part->line_position = row % whole->line;
  if (whole->segments * whole->depth > most) {
    part->segments = 1;
    piece = wick_float_piece(gemm->cpu, product, whole->depth);
  }
  for (int64_t pass = 0; pass < gemm->passes; pass++) {
    for (int64_t segment = 0; segment < whole->segments; segment += part->segments) {
      for (int64_t k = 0; k < whole->depth; k += piece) {
        const char *rows =
            a + (pass * gemm->pass_stride + segment * whole->segment_stride + k) * size;
        part->depth = wick_min(whole->depth - k, piece);
        depth_left -= part->segments * part->depth;
        part->bias = depth_left ? NULL : bias;
        part->addend = depth_left ? NULL : addend;
        part->min = depth_left ? -INFINITY : min;
        part->max = depth_left ? INFINITY : max;
        int64_t bytes = part->segments * wick_segment_bytes(product, part->depth, width);
        part->prefetch = (uintptr_t)b + (uintptr_t)((ahead.distance ? ahead.distance : bytes) +
                                                    bytes * ahead.first / ahead.parts);
        part->prefetch_bytes = bytes * (ahead.end - ahead.first) / ahead.parts;
        wick_product_run(gemm->cpu->isa, product, part, rows, b);
        b += bytes;
        part->partial = part->c;
      }
    }
  }
}

// Strips of sums pass through the stack. Together they fetch the next panel.
static void multiply_strips(const wick_layer_gemm *gemm, int64_t row, int64_t column, int64_t width,
                            const wick_gemm *all) {
  _Alignas(WICK_ALIGNMENT) float sums[STRIP_SUMS];
  wick_requantize epilogue = gemm->epilogue;
  int64_t stride = all->c_stride,
          strips = wick_ceil_div(all->rows, STRIP_SUMS / gemm->kernel.panel_width);
  epilogue.columns = all->columns;
  epilogue.x = (wick_typed_matrix){sums, width, WICK_FLOAT32};
  epilogue.y.stride = epilogue.addend.stride = stride;
  epilogue.params = (wick_requantization){.scale = 1, .min = all->min, .max = all->max};
  epilogue.biases = all->bias;
  epilogue.scales = gemm->kernel.product != WICK_PRODUCT_F32 ? all->bias + width : NULL;
  int64_t height = wick_round_up(wick_ceil_div(all->rows, strips), gemm->kernel.tile_rows);
  height = wick_min(height, STRIP_SUMS / gemm->kernel.panel_width);
  for (int64_t done = 0; done < all->rows; done += height) {
    wick_gemm part = *all;
    part.rows = epilogue.rows = wick_min(all->rows - done, height);
    part.columns = part.c_stride = width;
    part.c = sums;
    part.bias = NULL;
    part.min = -INFINITY;
    part.max = INFINITY;
    sum_pieces(gemm, gemm->kernel.product, row + done, width, &part,
               (lookahead){4 * panel_rows(gemm) * width, done, done + part.rows, all->rows});
    epilogue.y.data = (char *)all->c + done * stride * gemm->c_size;
    if (gemm->addend)
      epilogue.addend.data = (char *)gemm->addend + ((row + done) * stride + column) * gemm->c_size;
    wick_run_float_epilogue(gemm->cpu->isa, &epilogue, &gemm->activation, column);
  }
}

// So few columns would leave most of each vector of sums empty, so the lanes go along the depth.
static bool suits_dots(const wick_layer_gemm *gemm, int64_t lanes) {
  const wick_gemm *whole = &gemm->whole;
  return whole->columns * LANES_PER_DOT <= lanes && whole->depth >= 8 * lanes &&
         gemm->passes * whole->segments == 1 && !whole->line;
}

// Finishes one column of `part`, whose rows are the right side of a product of one row.
static void multiply_column(wick_isa isa, const wick_gemm *part, int64_t width, int64_t column) {
  float weights[DOT_PIECE], sums[DOTTED_ROWS];
  for (int64_t row = 0; row < part->rows; row += DOTTED_ROWS) {
    wick_strided_gemm dots = {.columns = wick_min(part->rows - row, DOTTED_ROWS),
                              .a = weights,
                              .c = sums,
                              .b_column = part->a_stride};
    for (int64_t k = 0; k == 0 || k < part->depth; k += DOT_PIECE, dots.adds = true) {
      dots.depth = wick_min(part->depth - k, DOT_PIECE);
      dots.b = part->a + row * part->a_stride + k;
      for (int64_t i = 0; i < dots.depth; i++) weights[i] = part->b[(k + i) * width + column];
      wick_f32_dot_gemm[isa](&dots);
    }
    for (int64_t i = 0; i < dots.columns; i++) {
      int64_t at = (row + i) * part->c_stride + column;
      float y = sums[i] + part->bias[column] + (part->addend ? part->addend[at] : 0);
      part->c[at] = y < part->min ? part->min : y > part->max ? part->max : y;
    }
  }
}

static void multiply_floats(const wick_layer_gemm *gemm, int64_t row, int64_t rows, int64_t column,
                            void *c) {
  const wick_layer_kernel *kernel = &gemm->kernel;
  wick_gemm part = gemm->whole;
  part.rows = rows;
  part.columns = wick_min(part.columns - column, kernel->panel_width);
  int64_t width = wick_round_up(part.columns, kernel->lanes);
  part.bias = gemm->b + column * panel_rows(gemm);
  part.b = part.bias + kernel->header_rows * width;
  part.c = c;
  if (rows == 0) return;
  if (kernel->product != WICK_PRODUCT_F32 || gemm->epilogue.y.dtype != WICK_FLOAT32) {
    multiply_strips(gemm, row, column, width, &part);
    return;
  }
  part.addend = gemm->addend ? (const float *)gemm->addend + row * part.c_stride + column : NULL;
  if (suits_dots(gemm, kernel->lanes)) {
    part.a = (const float *)gemm->a + wick_gemm_row(&gemm->whole, row);
    for (int64_t i = 0; i < part.columns; i++) multiply_column(gemm->cpu->isa, &part, width, i);
  } else {
    sum_pieces(gemm, WICK_PRODUCT_F32, row, width, &part, (lookahead){.end = 1, .parts = 1});
  }
  wick_run_function(gemm->cpu->isa, &gemm->activation, column, rows, part.columns, part.c_stride,
                    c);
}

wick_layer_kernel wick_float_layer_kernel(const wick_cpu_context *cpu, wick_product product) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[cpu->isa];
  const wick_product_traits *traits = &wick_products[product];
  bool has_halves = product != WICK_PRODUCT_F32;
  return (wick_layer_kernel){
      .pack = has_halves ? pack_halves : pack_f32,
      .multiply = multiply_floats,
      .header_rows = 1 + has_halves,
      .a_size = wick_dtypes[traits->a].size,
      .lanes = kernel->lanes,
      .panel_width = kernel->panel_width,
      .tile_rows = wick_round_up(kernel->tile_rows, wick_product_rows(product)),
      .is_narrow = traits->a != traits->b,
      .product = product};
}
