#include "llm/speculation/isolation.h"

#include <string.h>

#include "ops/core/rules.h"
#include "ops/fused/rotary.h"
#include "ops/ops.h"

// Shorter rows are summed side by side, in an order that depends on how many there are.
enum { FEWEST_SUMMED = 16 };

static const wick_op *const movers[] = {&wick_op_arange,
                                        &wick_op_arange_end,
                                        &wick_op_cat,
                                        &wick_op_copy,
                                        &wick_op_embedding,
                                        &wick_op_embedding_2bit,
                                        &wick_op_embedding_2bit_as,
                                        &wick_op_embedding_4bit,
                                        &wick_op_embedding_4bit_as,
                                        &wick_op_embedding_byte,
                                        &wick_op_embedding_byte_as,
                                        &wick_op_embedding_int4,
                                        &wick_op_fill,
                                        &wick_op_flip,
                                        &wick_op_full,
                                        &wick_op_full_like,
                                        &wick_op_gather,
                                        &wick_op_index,
                                        &wick_op_index_put,
                                        &wick_op_index_select,
                                        &wick_op_ones,
                                        &wick_op_pad,
                                        &wick_op_repeat,
                                        &wick_op_scalar_tensor,
                                        &wick_op_select_scatter,
                                        &wick_op_slice_scatter,
                                        &wick_op_split,
                                        &wick_op_split_with_sizes,
                                        &wick_op_stack,
                                        &wick_op_tril,
                                        &wick_op_unbind,
                                        &wick_op_update_cache,
                                        &wick_op_update_cache_with_indices,
                                        &wick_op_zeros,
                                        &wick_op_rotary,
                                        &wick_op_rotary_pairs};

static const wick_op *const row_ops[] = {&wick_op_alias,
                                         &wick_op_choose_for_tokens,
                                         &wick_op_clone,
                                         &wick_op_dequantize,
                                         &wick_op_dequantize_blocks,
                                         &wick_op_dequantize_channels,
                                         &wick_op_dequantize_tokens,
                                         &wick_op_elementwise,
                                         &wick_op_hadamard,
                                         &wick_op_layout,
                                         &wick_op_quantize,
                                         &wick_op_quantize_blocks,
                                         &wick_op_quantize_tokens,
                                         &wick_op_to,
                                         &wick_op_to_dim_order};

// Those of a back end, whose headers are not this library's to include.
static const char *const row_layers[] = {"wick::blockwise_linear", "wick::blockwise_linears",
                                         "wick::dynamic_quantize", "wick::linear",
                                         "wick::linears",          "wick::paired_linear",
                                         "wick::quantize_rows",    "wick::xnnpack_quantize"};

static bool is_listed(const wick_op *op, const wick_op *const *ops, size_t count) {
  while (count > 0 && ops[count - 1] != op) count--;
  return count > 0;
}

static bool has_name(const wick_op *op, const char *name) {
  return op->names[0] && strcmp(op->names[0], name) == 0;
}

static bool sums_rows(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  return input->rank > 0 && wick_arg_length(call, 1) == 1 &&
         wick_wrap_dim(wick_arg_int_at(call, 1, 0), input->rank) == input->rank - 1 &&
         input->dtype == WICK_FLOAT32 && wick_out(call, 0)->dtype == WICK_FLOAT32 &&
         wick_stride(input, -1) == 1 && wick_size(input, -1) >= FEWEST_SUMMED;
}

static bool has_blocks_in_rows(const wick_call *call) {
  for (int i = 0; i < wick_arg_length(call, 2) - 1; i++) {
    if (wick_arg_int_at(call, 2, i) != 1) return false;
  }
  return true;
}

static bool computes_rows(const wick_call *call) {
  const wick_op *op = call->step->op;
  for (size_t i = 0; i < WICK_COUNT(row_layers); i++) {
    if (has_name(op, row_layers[i])) return true;
  }
  if (op == &wick_op_rms_norm || op == &wick_op_layer_norm) return wick_arg_length(call, 1) == 1;
  if (op == &wick_op_mean || op == &wick_op_sum) return sums_rows(call);
  if (op == &wick_op_choose_for_blocks) return has_blocks_in_rows(call);
  return op->map.inputs > 0 || is_listed(op, row_ops, WICK_COUNT(row_ops));
}

// Each token must be one query, and meet as many keys as it would alone.
static bool attends_by_token(const wick_program *program, const wick_call *call, size_t tokens) {
  const wick_tensor *keys = program->operands[call->step->args.at[1]].tensor;
  return wick_same_shape(wick_arg_tensor(call, 1), keys) &&
         (call->step->op != &wick_op_attention ||
          wick_size(wick_arg_tensor(call, 0), -2) == (int64_t)tokens);
}

static bool keeps_tokens_apart(const wick_program *program, const wick_call *call, size_t tokens) {
  const wick_op *op = call->step->op;
  if (op == &wick_op_attention || op == &wick_op_custom_sdpa ||
      op == &wick_op_custom_quantized_sdpa)
    return attends_by_token(program, call, tokens);
  if (op == &wick_op_matmul) return wick_size(wick_arg_tensor(call, 0), -1) == 1;  // it has no sums
  return op->view || op->gives_scalar || is_listed(op, movers, WICK_COUNT(movers));
}

wick_isolation wick_step_isolation(const wick_plan *plan, int32_t step, size_t tokens) {
  wick_call call = {.step = &plan->program->steps[step], .operands = plan->operands};
  if (call.step->op->is_users || call.step->op->is_random) return WICK_ISOLATION_UNKNOWN;
  if (computes_rows(&call)) return WICK_ISOLATION_ROWS;
  return keeps_tokens_apart(plan->program, &call, tokens) ? WICK_ISOLATION_TOKENS
                                                          : WICK_ISOLATION_UNKNOWN;
}
