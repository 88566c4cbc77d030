#include "backends/cpu/layers/repacked_conv.h"

#include "ops/core/call.h"

static const wick_op *const inner_ops[] = {&wick_op_packed_conv, &wick_op_inverted_residual,
                                           &wick_op_transposed_conv};

wick_repacked_params wick_repacked_params_of(const wick_op *op, const wick_layer_params *layer) {
  wick_repacked_params params = {.group = {.layers = {*layer}, .count = 1}};
  for (size_t i = 0; i < WICK_COUNT(inner_ops); i++) {
    if (inner_ops[i] == op) params.op = (int64_t)i;
  }
  return params;
}

// The same call of the op that does the work, which keeps its step in `step`.
static wick_call inner_call(const wick_call *call, wick_step *step) {
  *step = *call->step;
  step->op = inner_ops[((const wick_repacked_params *)step->attributes)->op];
  wick_call inner = *call;
  inner.step = step;
  return inner;
}

static int64_t repacked_bytes(const wick_call *inner) {
  return wick_round_up(inner->step->op->packed_size(inner), WICK_ALIGNMENT);
}

static int64_t repacked_scratch_size(const wick_call *call) {
  wick_step step;
  wick_call inner = inner_call(call, &step);
  return wick_size_add(repacked_bytes(&inner), wick_call_scratch_size(&inner));
}

static int64_t repacked_multiplies(const wick_call *call) {
  wick_step step;
  wick_call inner = inner_call(call, &step);
  return step.op->multiplies(&inner);
}

static wick_status repacked_run(const wick_call *call) {
  wick_step step;
  wick_call inner = inner_call(call, &step);
  step.op->pack(&inner, call->scratch);
  step.packed = call->scratch;
  inner.scratch = (char *)call->scratch + repacked_bytes(&inner);
  return step.op->run(&inner);
}

const wick_op wick_op_repacked_conv = {.names = {"wick::repacked_conv"},
                                       .signature = WICK_LAYER_SIGNATURE,
                                       .attribute_size = sizeof(wick_repacked_params),
                                       .layouts = WICK_CONV_LAYOUTS,
                                       .shape = wick_layer_conv_shape,
                                       .scratch_size = repacked_scratch_size,
                                       .multiplies = repacked_multiplies,
                                       .run = repacked_run};
