// The element-wise operators, and chains of them, as programs of map.h.
#include <math.h>
#include <string.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/map.h"
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/ops.h"

static const wick_op *const binary_ops[WICK_BINARY_COUNT] = {
    [WICK_BINARY_ADD] = &wick_op_add,        [WICK_BINARY_SUB] = &wick_op_sub,
    [WICK_BINARY_MUL] = &wick_op_mul,        [WICK_BINARY_DIV] = &wick_op_div,
    [WICK_BINARY_MAX] = &wick_op_maximum,    [WICK_BINARY_MIN] = &wick_op_minimum,
    [WICK_BINARY_LEAK] = &wick_op_leaky_relu};

// The operator whose operation does the work of `op`.
static const wick_op *operation_of(const wick_op *op, wick_dtype dtype) {
  static const wick_op *const always[][2] = {{&wick_op_pow, &wick_op_pow_tensor},
                                             {&wick_op_prelu, &wick_op_leaky_relu},
                                             {&wick_op_lshift, &wick_op_left_shift},
                                             {&wick_op_rshift, &wick_op_right_shift}};
  static const wick_op *const on_masks[][2] = {{&wick_op_bitwise_not, &wick_op_logical_not},
                                               {&wick_op_bitwise_and, &wick_op_logical_and},
                                               {&wick_op_bitwise_or, &wick_op_logical_or}};
  for (size_t i = 0; i < WICK_COUNT(always); i++) {
    if (always[i][0] == op) return always[i][1];
  }
  for (size_t i = 0; dtype == WICK_BOOL && i < WICK_COUNT(on_masks); i++) {
    if (on_masks[i][0] == op) return on_masks[i][1];
  }
  return op;
}

static int add_argument(wick_vk_map *map, const wick_operand *argument, wick_dtype dtype) {
  return argument->kind == WICK_TENSOR
             ? wick_vk_map_input(map, wick_vk_operand_of(argument->tensor))
             : wick_vk_map_scalar(map, argument, dtype);
}

static void push_as(wick_vk_map *map, const wick_call *call, int index, wick_dtype dtype) {
  const wick_operand *argument = wick_arg(call, index);
  wick_vk_map_push(map, add_argument(map, argument, dtype));
  if (argument->kind == WICK_TENSOR && argument->tensor->dtype != dtype &&
      argument->tensor->dtype != WICK_BOOL)
    wick_vk_map_cast(map, dtype);
}

static bool encode_expression(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_expression *expression = call->step->attributes;
  wick_vk_map map = {.is_whole = false};
  for (int i = 0; i < WICK_MAP_INPUTS && wick_arg_given(call, i); i++)
    add_argument(&map, wick_arg(call, i), WICK_FLOAT32);
  for (int i = 0; i < expression->length; i++) {
    const wick_expression_instruction *next = &expression->instructions[i];
    if (next->code == WICK_EXPRESSION_PUSH) {
      wick_vk_map_push(&map, next->operand);
    } else if (next->code == WICK_EXPRESSION_UNARY) {
      wick_vk_map_unary(&map, (wick_unary)next->operand, next->min, next->max);
    } else if (next->code == WICK_EXPRESSION_BINARY) {
      wick_vk_map_apply(&map, binary_ops[next->operand], 2);
    } else {
      const wick_op *op = wick_expression_loops[next->operand].op;
      wick_vk_map_apply(&map, operation_of(op, WICK_BOOL), op->map.inputs);
    }
    bool is_stored = i + 1 == expression->length && next->half == wick_out(call, 0)->dtype;
    if (next->half && !is_stored) wick_vk_map_cast(&map, next->half);
  }
  return wick_vk_map_emit(encoder, &map, wick_out(call, 0));
}

// Pushes the inputs of an operator of ops/core/map.h, as that casts them. Gives their dtype.
static wick_dtype push_inputs(wick_vk_map *map, const wick_call *call, int count) {
  const wick_map *rules = &call->step->op->map;
  wick_dtype common = WICK_FLOAT64;
  map->is_refused = wick_map_dtype(call, &common) != WICK_OK || !wick_vk_is_real(common);
  map->is_whole = wick_vk_is_whole(common);
  for (int i = 0; i < count; i++) {
    const wick_tensor *input = wick_arg_tensor_or_null(call, i);
    bool stays_precise =
        rules->keeps_scalar_precision && i == 1 && !map->is_whole && (!input || input->rank == 0);
    push_as(map, call, i, stays_precise ? WICK_FLOAT32 : common);
  }
  return common;
}

static bool encode_operator(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_op *op = call->step->op;
  wick_vk_map map = {.is_whole = false};
  wick_unary function = wick_unary_function(call);
  if (!wick_vk_is_float(wick_out(call, 0)->dtype)) function = WICK_UNARY_NONE;
  int count = function == WICK_UNARY_NONE ? op->map.inputs : 1;
  wick_dtype common = push_inputs(&map, call, count);
  if ((op == &wick_op_add || op == &wick_op_sub) && wick_arg_real(call, 2) != 1)
    push_as(&map, call, count++, common);
  if (function != WICK_UNARY_NONE) {
    wick_vk_map_unary(&map, function, -INFINITY, INFINITY);
  } else if (op == &wick_op_relu && !map.is_whole) {
    wick_vk_map_unary(&map, WICK_UNARY_NONE, 0, INFINITY);
  } else {
    wick_vk_map_apply(&map, operation_of(op, common), count);
  }
  return wick_vk_map_emit(encoder, &map, wick_out(call, 0));
}

static bool encode_rsub(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_id *given = call->step->args.at;
  wick_id swapped[] = {given[1], given[0], given[2]};
  wick_call sub = wick_call_as(call, &wick_op_sub, (wick_ids){swapped, 3}, &(wick_step){0});
  return encode_operator(encoder, &sub);
}

// Truncated halves stay on the CPU, which knows when PyTorch rounds the quotient first.
static bool encode_rounded_division(wick_vk_encoder *encoder, const wick_call *call) {
  bool rounds = wick_arg_given(call, 2);
  wick_call as = wick_call_as(call, rounds ? &wick_op_floor_divide : &wick_op_div, call->step->args,
                              &(wick_step){0});
  if (!rounds || strcmp(wick_arg(call, 2)->string, "floor") == 0)
    return encode_operator(encoder, &as);
  wick_vk_map map = {.is_whole = false};
  if (wick_is_half(push_inputs(&map, &as, 2))) return false;
  wick_vk_map_apply(&map, &wick_op_div, 2);
  if (!map.is_whole) wick_vk_map_apply(&map, &wick_op_trunc, 1);
  return wick_vk_map_emit(encoder, &map, wick_out(call, 0));
}

// An integer's bounds stay in 64 bits, so that one beyond its range does not wrap.
static bool encode_clamp(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_vk_map map = {.is_whole = wick_vk_is_whole(out->dtype)};
  push_as(&map, call, 0, out->dtype);
  for (int i = 1; i <= 2; i++) {
    wick_operand_kind kind = wick_arg(call, i)->kind;
    if (kind == WICK_NONE) continue;
    if (map.is_whole && kind == WICK_DOUBLE) return false;
    push_as(&map, call, i, map.is_whole && kind != WICK_TENSOR ? WICK_INT64 : out->dtype);
    wick_vk_map_apply(&map, i == 1 ? &wick_op_maximum : &wick_op_minimum, 2);
  }
  return wick_vk_map_emit(encoder, &map, out);
}

static bool encode_masked_fill(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_vk_map map = {.is_whole = wick_vk_is_whole(out->dtype)};
  for (int i = 1; i <= 3; i++) push_as(&map, call, i % 3, out->dtype);
  wick_vk_map_apply(&map, &wick_op_where, 3);
  return wick_vk_map_emit(encoder, &map, out);
}

// x < 0 ? expm1(x * rate) * alpha * scale : x * scale
static bool encode_elu(wick_vk_encoder *encoder, const wick_call *call) {
  enum { ALPHA = 1, SCALE, RATE };
  if (wick_unary_function(call) != WICK_UNARY_NONE) return encode_operator(encoder, call);
  wick_vk_map map = {.is_whole = false};
  int x = add_argument(&map, wick_arg(call, 0), WICK_FLOAT32);
  wick_vk_map_push(&map, x);
  wick_vk_map_push_real(&map, 0);
  wick_vk_map_apply(&map, &wick_op_lt, 2);
  wick_vk_map_push(&map, x);
  push_as(&map, call, RATE, WICK_FLOAT32);
  wick_vk_map_apply(&map, &wick_op_mul, 2);
  wick_vk_map_apply(&map, &wick_op_expm1, 1);
  push_as(&map, call, ALPHA, WICK_FLOAT32);
  wick_vk_map_apply(&map, &wick_op_mul, 2);
  wick_vk_map_push(&map, x);
  wick_vk_map_apply(&map, &wick_op_where, 3);
  push_as(&map, call, SCALE, WICK_FLOAT32);
  wick_vk_map_apply(&map, &wick_op_mul, 2);
  return wick_vk_map_emit(encoder, &map, wick_out(call, 0));
}

static bool encode_glu(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  wick_vk_map map = {.is_whole = false};
  for (int i = 0; i < 2; i++) {
    int64_t size = out->sizes[dim];
    wick_tensor half = wick_narrow(wick_arg_tensor(call, 0), dim, i * size, size);
    wick_vk_map_push_tensor(&map, &half);
  }
  wick_vk_map_unary(&map, WICK_UNARY_SIGMOID, -INFINITY, INFINITY);
  wick_vk_map_apply(&map, &wick_op_mul, 2);
  return wick_vk_map_emit(encoder, &map, out);
}

#define OWN(name, function) {.op = &wick_op_##name, .encode = (function)},
#define FORMULA(name) OWN(name, encode_operator)
#define OPERATION(name, expression) FORMULA(name)
#define COMPARISON(name, of_nan) FORMULA(name)
// clang-format off
const wick_vk_kernel wick_vk_elementwise_kernels[] = {
    OWN(elementwise, encode_expression) OWN(rsub, encode_rsub) OWN(div_mode, encode_rounded_division)
    OWN(clamp, encode_clamp) OWN(hardtanh, encode_clamp) OWN(masked_fill, encode_masked_fill)
    OWN(elu, encode_elu) OWN(glu, encode_glu)
    FORMULA(gelu) FORMULA(hardsigmoid) FORMULA(hardswish) FORMULA(sigmoid) FORMULA(silu)
    FORMULA(tanh) FORMULA(exp) FORMULA(erf) FORMULA(reciprocal) FORMULA(rsqrt) FORMULA(sqrt)
    FORMULA(cos) FORMULA(log) FORMULA(sin) FORMULA(pow) FORMULA(prelu) FORMULA(lshift)
    FORMULA(rshift)
#include "backends/vulkan/shaders/float_operations.def"
#include "backends/vulkan/shaders/integer_operations.def"
#include "backends/vulkan/shaders/libm_operations.def"
    {0}};
// clang-format on
