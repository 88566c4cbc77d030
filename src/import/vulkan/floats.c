// The operators on floats, each in the form that transforms/recognize looks for.
#include <float.h>
#include <math.h>

#include "import/vulkan/expansions.h"

static wick_ir_value *as_single(wick_graph *graph, wick_ir_value *x) {
  return wick_graph_cast(graph, x, WICK_FLOAT32);
}

static wick_ir_value *join_last(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  if (!a) return NULL;
  return vk_add_typed(graph, &wick_op_cat, wick_ir_tensor(a)->dtype,
                      wick_graph_list(graph, (wick_ir_value *[]){a, b}, 2),
                      wick_graph_int(graph, -1));
}

static wick_ir_value *stack_last(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  return join_last(graph, vk_with_int(graph, &wick_op_unsqueeze, a, -1),
                   vk_with_int(graph, &wick_op_unsqueeze, b, -1));
}

// The exporter writes the largest double for a ReLU's upper bound, which must pass infinity.
wick_ir_value *wick_vulkan_conv_with_clamp(wick_graph *graph, wick_ir_value *const *args) {
  enum { MIN = 9, MAX };
  bool is_open = args[MAX]->operand.kind == WICK_DOUBLE && args[MAX]->operand.real >= DBL_MAX;
  return WICK_ADD(graph, &wick_op_clamp, wick_graph_add(graph, &wick_op_convolution, args, MIN),
                  args[MIN], is_open ? wick_graph_none(graph) : args[MAX]);
}

// The (x, y) of each pixel, row by row.
wick_ir_value *wick_vulkan_grid_priors(wick_graph *graph, wick_ir_value *const *args) {
  if (!vk_expect(graph, wick_ir_tensor(args[0])->rank >= 2, "an image")) return NULL;
  wick_ir_value *sizes[] = {vk_size_of(graph, args[0], -2), vk_size_of(graph, args[0], -1)},
                *grids[2];
  for (int d = 0; d < 2; d++) {
    wick_ir_value *steps = WICK_ADD(graph, &wick_op_arange_end, sizes[d]);
    wick_ir_value *line = vk_times(graph, vk_plus(graph, steps, args[2]), args[1]);
    grids[d] = WICK_ADD(graph, &wick_op_expand, vk_with_int(graph, &wick_op_unsqueeze, line, 1 - d),
                        wick_graph_list(graph, sizes, 2), wick_graph_int(graph, false));
  }
  return WICK_ADD(graph, &wick_op_view, stack_last(graph, grids[1], grids[0]),
                  WICK_INTS(graph, -1, 2));
}

wick_ir_value *wick_vulkan_hardshrink(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *is_small =
      vk_add_typed(graph, &wick_op_le, WICK_BOOL, WICK_ADD(graph, &wick_op_abs, args[0]), args[1]);
  return WICK_ADD(graph, &wick_op_masked_fill, args[0], is_small, wick_graph_int(graph, 0));
}

wick_ir_value *wick_vulkan_rms_norm(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *x = as_single(graph, args[0]);
  wick_ir_value *mean = WICK_ADD(graph, &wick_op_mean, vk_times(graph, x, x), WICK_INTS(graph, -1),
                                 wick_graph_int(graph, true), wick_graph_none(graph));
  wick_ir_value *factor = WICK_ADD(graph, &wick_op_rsqrt, vk_plus(graph, mean, args[2]));
  return vk_times(graph, vk_times(graph, x, factor), as_single(graph, args[1]));
}

// Turns each two neighbours of the last dimension by their angle.
static wick_ir_value *rotate_pairs(wick_graph *graph, wick_ir_value *x, wick_ir_value *cosines,
                                   wick_ir_value *sines) {
  const wick_tensor *t = wick_ir_tensor(x);
  if (!vk_expect(graph, t->rank > 0 && t->rank < WICK_MAX_RANK, "rows to rotate")) return NULL;
  size_t last = (size_t)t->rank - 1;
  wick_ir_value *sizes[WICK_MAX_RANK];
  for (size_t d = 0; d < last; d++) sizes[d] = vk_size_of(graph, x, (int)d);
  sizes[last] = wick_graph_int(graph, t->sizes[last] / 2);
  sizes[last + 1] = wick_graph_int(graph, 2);
  wick_ir_value *pairs =
      WICK_ADD(graph, &wick_op_view, as_single(graph, x), wick_graph_list(graph, sizes, last + 2));
  wick_ir_value *a = vk_member(graph, pairs, 0), *b = vk_member(graph, pairs, 1);
  wick_ir_value *a_cos = vk_times(graph, a, cosines), *b_sin = vk_times(graph, b, sines);
  wick_ir_value *first = vk_minus(graph, a_cos, b_sin);
  wick_ir_value *a_sin = vk_times(graph, a, sines), *b_cos = vk_times(graph, b, cosines);
  wick_ir_value *turned = stack_last(graph, first, vk_plus(graph, a_sin, b_cos));
  sizes[last] = wick_graph_int(graph, t->sizes[last]);
  return WICK_ADD(graph, &wick_op_view, turned, wick_graph_list(graph, sizes, last + 1));
}

// Queries and keys are [batch, positions, heads, size], and a table may lack the heads.
wick_ir_value *wick_vulkan_rotary_pairs(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *tables[] = {args[2], args[3]};
  for (int i = 0; i < 2; i++) {
    if (wick_ir_tensor(tables[i])->rank == 2)
      tables[i] = vk_with_int(graph, &wick_op_unsqueeze, tables[i], 1);
  }
  return rotate_pairs(graph, args[args[4]->operand.integer], tables[0], tables[1]);
}

// The input is [batch, positions, size], and the table has a cosine and a sine for each pair.
wick_ir_value *wick_vulkan_rotary_interleaved(wick_graph *graph, wick_ir_value *const *args) {
  const wick_tensor *x = wick_ir_tensor(args[0]);
  if (!vk_expect(graph, x->rank == 3, "an input of rank 3")) return NULL;
  wick_ir_value *table =
      WICK_ADD(graph, &wick_op_view, args[1], WICK_INTS(graph, -1, x->sizes[2] / 2, 2));
  wick_ir_value *cosines = vk_member(graph, table, 0);
  return rotate_pairs(graph, args[0], cosines, vk_member(graph, table, 1));
}

// The rows for the positions of `x`, from `start` on, which a run may be the first to know.
static wick_ir_value *rows_from(wick_graph *graph, wick_ir_value *table, wick_ir_value *start,
                                wick_ir_value *x) {
  wick_tensor rows = *wick_ir_tensor(table);
  rows.sizes[0] = wick_min(rows.sizes[0], wick_ir_tensor(x)->sizes[1]);
  wick_tensor_lay_out(&rows, NULL);
  wick_ir_value *zero = wick_graph_int(graph, 0), *count = vk_size_of(graph, x, 1);
  const wick_bound bound = {&rows, x->is_dynamic || table->is_dynamic};
  graph->bounds = &bound;
  table = WICK_ADD(graph, &wick_op_narrow, table, zero,
                   start->operand.kind == WICK_NONE ? zero : start, count);
  graph->bounds = NULL;
  return vk_with_int(graph, &wick_op_unsqueeze, table, 1);
}

// Only as many elements of each head are turned as the tables are wide.
wick_ir_value *wick_vulkan_rotary_halves(wick_graph *graph, wick_ir_value *const *args) {
  enum { COSINES = 2, SINES, START, OUTPUT };
  wick_ir_value *input = args[args[OUTPUT]->operand.integer];
  const wick_tensor *whole = wick_ir_tensor(input), *table = wick_ir_tensor(args[COSINES]);
  if (!vk_expect(graph,
                 whole->rank == 4 && table->rank >= 2 && wick_ir_tensor(args[SINES])->rank >= 2,
                 "an input of rank 4, and tables of rows"))
    return NULL;
  int64_t width = wick_size(table, -1);
  bool is_partial = width < whole->sizes[3];
  wick_ir_value *all = as_single(graph, input);
  wick_ir_value *x = is_partial ? vk_slice(graph, all, 3, 0, width) : all;
  wick_ir_value *cosines = rows_from(graph, args[COSINES], args[START], input);
  wick_ir_value *sines = rows_from(graph, args[SINES], args[START], input);
  wick_ir_value *second =
      WICK_ADD(graph, &wick_op_neg, vk_slice(graph, x, 3, width / 2, INT64_MAX));
  wick_ir_value *across = join_last(graph, second, vk_slice(graph, x, 3, 0, width / 2));
  wick_ir_value *straight = vk_times(graph, x, cosines);
  wick_ir_value *turned = vk_plus(graph, straight, vk_times(graph, across, sines));
  return is_partial ? join_last(graph, turned, vk_slice(graph, all, 3, width, INT64_MAX)) : turned;
}

wick_ir_value *wick_vulkan_sdpa(wick_graph *graph, wick_ir_value *const *args) {
  enum { QUERY, KEY, VALUE, MASK, SCALE };
  int rank = wick_ir_tensor(args[KEY])->rank, order[WICK_MAX_RANK];
  if (!vk_expect(graph, rank >= 2, "a matrix of keys")) return NULL;
  for (int d = 0; d < rank; d++) order[d] = d < rank - 2 ? d : 2 * rank - 3 - d;
  double usual = 1 / sqrt((double)wick_size(wick_ir_tensor(args[KEY]), -1));
  wick_ir_value *scores =
      WICK_ADD(graph, &wick_op_matmul, args[QUERY], wick_graph_permute(graph, args[KEY], order));
  scores = vk_times(
      graph, scores,
      args[SCALE]->operand.kind == WICK_NONE ? wick_graph_real(graph, usual) : args[SCALE]);
  if (args[MASK]->operand.kind != WICK_NONE) scores = vk_plus(graph, scores, args[MASK]);
  wick_ir_value *weights = WICK_ADD(graph, &wick_op_softmax, scores, wick_graph_int(graph, -1),
                                    wick_graph_int(graph, false));
  return WICK_ADD(graph, &wick_op_matmul, weights, args[VALUE]);
}

wick_ir_value *wick_vulkan_swiglu(wick_graph *graph, wick_ir_value *const *args) {
  return vk_times(graph, vk_times(graph, args[0], WICK_ADD(graph, &wick_op_sigmoid, args[0])),
                  args[1]);
}
