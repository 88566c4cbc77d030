#include "backends/vulkan/kernels/product.h"

#include <string.h>

#include "backends/vulkan/kernels/walk.h"

extern const wick_vk_shader wick_vk_depthwise_shader, wick_vk_gemm_matrix_shader,
    wick_vk_gemm_shader, wick_vk_gemv_shader, wick_vk_sum_splits_shader;

enum { A_DTYPE, B_DTYPE, A_QUADS, B_QUADS, AXES, TRANSPOSED, PAD_MODE, ACTIVATES, SPLITS, ROWS };
enum { QUADS = ROWS + 1, IS_LONG };                                    // of gemm.comp
enum { WIDTH = ROWS + 1 };                                             // of depthwise.comp
enum { MATRIX_ROWS = ROWS, MATRIX_COLUMNS, MATRIX_DEPTH, SUBGROUPS };  // of gemm_matrix.comp
enum { A_BINDING = 3, B_BINDING };

// Parts of the depth are multiples of a GEMM's step. The limits bound their rounding errors.
enum { DEPTH_STEP = 16, LONGEST_PLAIN_SUM = 768, LONGEST_SUM = 16384 };

typedef struct tiling {
  const wick_vk_shader *shader;
  int rows, columns;
  int own_rows;       // of an invocation
  int shortest_part;  // of the depth, that repays the dispatch which adds the parts
} tiling;

// Vulkan 1.1 does not tell how many cores there are.
static int64_t groups_to_fill(const wick_vk_encoder *encoder) {
  return strcmp(encoder->device->type, "discrete") == 0 ? 256 : 32;
}

static int64_t count_tiles(const wick_vk_product_parameters *p, const tiling *tile) {
  return wick_ceil_div(p->rows, tile->rows) * wick_ceil_div(p->columns, tile->columns) *
         p->products;
}

// The largest tile that wastes little and fills the GPU. An invocation has at most 8 rows of 4
// columns, since a phone has few registers.
static tiling choose_tiling(const wick_vk_encoder *encoder, const wick_vk_product *self) {
  const wick_vk_product_parameters *p = &self->parameters;
  const wick_vk_shader *gemm = &wick_vk_gemm_shader;
  if (p->rows <= 8) {
    int rows = p->rows == 1 ? 1 : 4;
    return (tiling){&wick_vk_gemv_shader, rows, WICK_VK_PANEL, rows, 2048};
  }
  if (p->rows > 64 && p->columns <= 32) {
    int columns = p->columns <= 8 ? 8 : p->columns <= 16 ? 16 : 32;
    return (tiling){gemm, 128, columns, columns / 8, 128};
  }
  if (self->may_round && encoder->device->features & WICK_VULKAN_COOPERATIVE_MATRICES)
    return (tiling){&wick_vk_gemm_matrix_shader, 64, 64, .shortest_part = 256};
  for (int rows = 128;; rows /= 2) {
    tiling tile = {gemm, rows, 64, rows / 16, 128};
    int64_t tiles = count_tiles(p, &tile);
    bool is_full = wick_round_up(p->rows, rows) * 3 <= (int64_t)p->rows * 4;
    bool can_split = rows == 64 && p->rows > 128;
    if (rows == 32 || (is_full && tiles * (can_split ? 4 : 1) >= groups_to_fill(encoder)))
      return tile;
  }
}

// Of the phase that has the most taps.
static int64_t depth_of(const wick_vk_product *self) {
  const wick_vk_product_parameters *p = &self->parameters;
  int64_t depth = p->channels;
  for (int i = 0; i < self->axes; i++) depth *= wick_ceil_div(p->kernel[i], p->tap_step[i]);
  return depth;
}

static int64_t part_bytes(const wick_vk_product_parameters *p) {
  return wick_round_up(p->columns, 4) * p->rows * p->products * (int64_t)sizeof(float);
}

static void split_depth(const wick_vk_encoder *encoder, wick_vk_product *self, const tiling *tile) {
  wick_vk_product_parameters *p = &self->parameters;
  int64_t depth = wick_max(depth_of(self), 1);
  int64_t splits =
      wick_min(groups_to_fill(encoder) / count_tiles(p, tile), depth / tile->shortest_part);
  splits = wick_max(splits, wick_ceil_div(depth, LONGEST_SUM));
  splits = wick_min(splits, (int64_t)encoder->device->largest_tensor_bytes / part_bytes(p));
  p->split_depth = (int32_t)wick_round_up(wick_ceil_div(depth, wick_max(splits, 1)), DEPTH_STEP);
  p->splits = (int32_t)wick_ceil_div(depth, p->split_depth);
}

static bool are_quads(const int32_t strides[4]) {
  return (strides[0] | strides[1] | strides[2] | strides[3]) % 4 == 0;
}

// Shaders count in 31 bits. A tensor that fails here is past every driver's limit, or is expanded.
static bool begin(wick_vk_product *self) {
  wick_vk_product_parameters *p = &self->parameters;
  if (wick_max(wick_numel(self->result.y), depth_of(self)) > INT32_MAX / 2) return false;
  p->products = p->batch[0] * p->batch[1] * p->batch[2] * p->batch[3];
  self->result.columns = p->columns;
  self->result.has_odd_offsets = !are_quads(p->y_batch) || !are_quads(p->residual_batch);
  return true;
}

// `a` is read in quads if they lie together, in rows of this many channels.
static wick_vk_dispatch bind_operands(wick_vk_encoder *encoder, wick_vk_product *self,
                                      const wick_vk_shader *shader, int32_t channels) {
  wick_vk_product_parameters *p = &self->parameters;
  wick_vk_dispatch dispatch = {.pipeline = {shader,
                                            {[A_DTYPE] = (uint32_t)self->a->dtype,
                                             [B_DTYPE] = (uint32_t)self->b_dtype,
                                             [AXES] = (uint32_t)self->axes,
                                             [TRANSPOSED] = self->is_transposed,
                                             [PAD_MODE] = self->pad_mode,
                                             [ACTIVATES] = self->activates}}};
  p->a = wick_vk_read(encoder, &dispatch, A_BINDING, self->a);
  if (self->b) p->b = wick_vk_read(encoder, &dispatch, B_BINDING, self->b);
  if (!self->b) wick_vk_bind(encoder, &dispatch, B_BINDING, self->weights, false);
  dispatch.pipeline.constants[A_QUADS] = p->a_channel == 1 && are_quads(p->a_batch) &&
                                         are_quads(p->a_strides) &&
                                         (p->a | p->a_row | channels) % 4 == 0;
  dispatch.pipeline.constants[B_QUADS] = !self->b || (p->b_column == 1 && are_quads(p->b_batch) &&
                                                      (p->b | p->b_depth | p->columns) % 4 == 0);
  return dispatch;
}

static void set_tile(const wick_vk_encoder *encoder, const tiling *tile, int64_t depth,
                     uint32_t *constants) {
  if (tile->shader == &wick_vk_gemm_matrix_shader) {
    const wick_vk_matrix *matrix = &encoder->model->gpu->device.adapter.matrix;
    constants[MATRIX_ROWS] = matrix->rows;
    constants[MATRIX_COLUMNS] = matrix->columns;
    constants[MATRIX_DEPTH] = matrix->depth;
    constants[SUBGROUPS] = WICK_VK_MOST_INVOCATIONS / encoder->device->subgroup_size;
    return;
  }
  constants[ROWS] = (uint32_t)tile->own_rows;
  constants[QUADS] = (uint32_t)tile->columns / 4;
  constants[IS_LONG] = tile->shader == &wick_vk_gemm_shader && depth > LONGEST_PLAIN_SUM;
}

static bool emit(wick_vk_encoder *encoder, const wick_vk_product *self,
                 const wick_vk_dispatch *dispatch, int64_t count, int64_t per_group) {
  return count <= INT32_MAX - (1 << 24) &&
         wick_vk_emit(encoder, dispatch, &self->parameters, sizeof self->parameters,
                      wick_vk_groups(count, per_group), 1, 1);
}

static bool sum_splits(wick_vk_encoder *encoder, wick_vk_product *self, wick_vk_range parts) {
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_sum_splits_shader,
                   {[AXES] = self->is_transposed ? 3 : 0, [TRANSPOSED] = self->is_transposed}}};
  wick_vk_bind(encoder, &dispatch, A_BINDING, parts, false);
  self->parameters.result = wick_vk_bind_epilogue(encoder, &dispatch, &self->result);
  return emit(encoder, self, &dispatch, part_bytes(&self->parameters) / 16, WICK_VK_GROUP);
}

bool wick_vk_multiply(wick_vk_encoder *encoder, wick_vk_product *self) {
  if (wick_numel(self->result.y) == 0) return true;
  if (!begin(self)) return false;
  wick_vk_product_parameters *p = &self->parameters;
  tiling tile = choose_tiling(encoder, self);
  p->row_tiles = (int32_t)wick_ceil_div(p->rows, tile.rows);
  p->column_tiles = (int32_t)wick_ceil_div(p->columns, tile.columns);
  split_depth(encoder, self, &tile);
  int64_t groups = count_tiles(p, &tile) * p->splits;
  wick_vk_dispatch dispatch = bind_operands(encoder, self, tile.shader, p->channels);
  set_tile(encoder, &tile, p->split_depth, dispatch.pipeline.constants);
  if (p->splits == 1) {
    p->result = wick_vk_bind_epilogue(encoder, &dispatch, &self->result);
    return emit(encoder, self, &dispatch, groups, 1);
  }
  wick_vk_range parts = wick_vk_scratch(encoder, part_bytes(p) * p->splits);
  wick_vk_bind(encoder, &dispatch, 0, parts, true);
  dispatch.pipeline.constants[SPLITS] = true;
  return emit(encoder, self, &dispatch, groups, 1) && sum_splits(encoder, self, parts);
}

bool wick_vk_filter(wick_vk_encoder *encoder, wick_vk_product *self) {
  enum { RUN = 4, WIDEST_UNROLLED = 7, INVOCATIONS_FOR_A_GROUP = 512 };
  if (wick_numel(self->result.y) == 0) return true;
  if (!begin(self)) return false;
  wick_vk_product_parameters *p = &self->parameters;
  p->column_tiles = (int32_t)wick_ceil_div(p->columns, 4);
  int64_t across = (int64_t)p->column_tiles * p->products;
  bool has_plenty = across * p->rows / RUN >= groups_to_fill(encoder) * INVOCATIONS_FOR_A_GROUP;
  int rows = has_plenty ? RUN : 1;
  p->row_tiles = (int32_t)wick_ceil_div(p->rows, rows);
  wick_vk_dispatch dispatch = bind_operands(encoder, self, &wick_vk_depthwise_shader, p->columns);
  dispatch.pipeline.constants[A_QUADS] &= p->multiplier == 1;
  dispatch.pipeline.constants[ROWS] = (uint32_t)rows;
  if (!self->is_transposed && p->kernel[0] <= WIDEST_UNROLLED)
    dispatch.pipeline.constants[WIDTH] = (uint32_t)p->kernel[0];
  p->result = wick_vk_bind_epilogue(encoder, &dispatch, &self->result);
  return emit(encoder, self, &dispatch, across * p->row_tiles, WICK_VK_GROUP);
}
