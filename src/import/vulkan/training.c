// The operators for training.
#include "import/vulkan/expansions.h"

static wick_ir_value *scaled(wick_graph *graph, wick_ir_value *x, double factor) {
  return vk_times(graph, x, wick_graph_real(graph, factor));
}

static wick_ir_value *over(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  return WICK_ADD(graph, &wick_op_div, a, b);
}

static wick_ir_value *zeroed_where(wick_graph *graph, wick_ir_value *x, wick_ir_value *mask) {
  return WICK_ADD(graph, &wick_op_masked_fill, x, mask, wick_graph_int(graph, 0));
}

// The new parameter and moments. formats/vulkan.c writes them back.
wick_ir_value *wick_vulkan_adamw_step(wick_graph *graph, wick_ir_value *const *args) {
  enum {
    PARAMETER,
    MOMENTS,
    GRADIENT = 3,
    RATE,
    BETAS,
    EPSILON = 7,
    DECAY,
    CORRECTIONS,
    OUTPUT = 11
  };
  wick_ir_value *terms[] = {args[GRADIENT], vk_times(graph, args[GRADIENT], args[GRADIENT])};
  for (int i = 0; i < 2; i++) {
    double beta = wick_operand_real(&args[BETAS + i]->operand);
    wick_ir_value *kept = scaled(graph, args[MOMENTS + i], beta);
    terms[i] = vk_plus(graph, kept, scaled(graph, terms[i], 1 - beta));
    if (args[OUTPUT]->operand.integer == MOMENTS + i) return terms[i];
    terms[i] = over(graph, terms[i], args[CORRECTIONS + i]);
  }
  double rate = wick_operand_real(&args[RATE]->operand);
  wick_ir_value *spread = vk_plus(graph, WICK_ADD(graph, &wick_op_sqrt, terms[1]), args[EPSILON]);
  wick_ir_value *decayed =
      scaled(graph, args[PARAMETER], 1 - rate * wick_operand_real(&args[DECAY]->operand));
  return vk_minus(graph, decayed, scaled(graph, over(graph, terms[0], spread), rate));
}

// Cross entropy, and its gradient. Rows with a negative label do not count.
wick_ir_value *wick_vulkan_fused_ce(wick_graph *graph, wick_ir_value *const *args) {
  enum { LOGITS, LABELS, COUNT, OUTPUT };
  if (!vk_expect(graph, wick_ir_tensor(args[LOGITS])->rank == 2, "a matrix of logits")) return NULL;
  wick_ir_value *zero = wick_graph_int(graph, 0), *last = wick_graph_int(graph, -1);
  wick_ir_value *labels = WICK_ADD(graph, &wick_op_unsqueeze, args[LABELS], last);
  wick_ir_value *is_ignored = vk_add_typed(graph, &wick_op_lt, WICK_BOOL, labels, zero);
  labels = zeroed_where(graph, labels, is_ignored);
  if (args[OUTPUT]->operand.integer == 0) {
    wick_ir_value *logs = WICK_ADD(graph, &wick_op_log_softmax, args[LOGITS], last, zero);
    wick_ir_value *losses =
        WICK_ADD(graph, &wick_op_neg, WICK_ADD(graph, &wick_op_gather, logs, last, labels, zero));
    wick_ir_value *none = wick_graph_none(graph);
    return WICK_ADD(graph, &wick_op_sum,
                    zeroed_where(graph, over(graph, losses, args[COUNT]), is_ignored), none, zero,
                    none);
  }
  wick_ir_value *shares = WICK_ADD(graph, &wick_op_softmax, args[LOGITS], last, zero);
  wick_ir_value *picked =
      vk_minus(graph, WICK_ADD(graph, &wick_op_gather, shares, last, labels, zero),
               wick_graph_int(graph, 1));
  wick_ir_value *errors = WICK_ADD(graph, &wick_op_scatter, shares, last, labels, picked);
  return zeroed_where(graph, over(graph, errors, args[COUNT]), is_ignored);
}

// A linear layer's weight's gradient, from its output's and its input.
wick_ir_value *wick_vulkan_linear_dw(wick_graph *graph, wick_ir_value *const *args) {
  wick_ir_value *rows[2];
  for (int i = 0; i < 2; i++) {
    const wick_tensor *t = wick_ir_tensor(args[i]);
    if (!vk_expect(graph, t->rank > 0, "rows")) return NULL;
    rows[i] = WICK_ADD(graph, &wick_op_view, args[i], WICK_INTS(graph, -1, wick_size(t, -1)));
  }
  return WICK_ADD(graph, &wick_op_mm, WICK_ADD(graph, &wick_op_t, rows[0]), rows[1]);
}

// Rounds a weight to 4 bits by scales of [groups, outputs], and packs it as linear_q4gsw reads it.
wick_ir_value *wick_vulkan_q4gsw_requant(wick_graph *graph, wick_ir_value *const *args) {
  const wick_tensor *weight = wick_ir_tensor(args[0]);
  if (!vk_expect(graph, weight->rank == 2, "a matrix of weights")) return NULL;
  wick_ir_value *zero = wick_graph_int(graph, 0), *count = wick_graph_int(graph, weight->sizes[1]),
                *columns = NULL;
  wick_graph_call(graph, &wick_op_arange_end, &count, 1, &(wick_dtype){WICK_INT64}, 1, &columns);
  wick_ir_value *groups = WICK_ADD(graph, &wick_op_floor_divide, columns, args[2]);
  wick_ir_value *scales =
      WICK_ADD(graph, &wick_op_t, WICK_ADD(graph, &wick_op_index_select, args[1], zero, groups));
  wick_ir_value *steps = WICK_ADD(graph, &wick_op_round, over(graph, args[0], scales));
  steps = zeroed_where(graph, steps, vk_add_typed(graph, &wick_op_eq, WICK_BOOL, scales, zero));
  wick_ir_value *least = wick_graph_int(graph, -8);
  wick_ir_value *codes = vk_minus(
      graph, WICK_ADD(graph, &wick_op_clamp, steps, least, wick_graph_int(graph, 7)), least);
  codes = WICK_ADD(graph, &wick_op_pad, codes, WICK_INTS(graph, 0, weight->sizes[1] % 2), zero);
  codes = WICK_ADD(graph, &wick_op_view, codes, WICK_INTS(graph, weight->sizes[0], -1, 2));
  wick_ir_value *low = vk_member(graph, codes, 0);
  return vk_plus(graph, low, scaled(graph, vk_member(graph, codes, 1), 16));
}
