#include "ops/fused/elementwise.h"

#include <string.h>

#include "kernels/vector/cast.h"
#include "kernels/vector/elementwise.h"
#include "ops/core/map.h"
#include "ops/core/walk.h"
#include "ops/map/formulas.h"
#include "ops/ops.h"

enum { PIECE = WICK_CHUNK_BYTES / sizeof(float) };

#define AS_FLOAT(name) \
  WICK_VECTOR_LOOP(name##_f32, float, wick_##name##_formula_f32(a, b, 0, 0) ? 1.0f : 0.0f)
AS_FLOAT(eq)
AS_FLOAT(ne)
AS_FLOAT(lt)
AS_FLOAT(le)
AS_FLOAT(gt)
AS_FLOAT(ge)
AS_FLOAT(logical_not)
AS_FLOAT(logical_and)
AS_FLOAT(logical_or)

// clang-format off
#define OWN(name) {&wick_op_##name, NULL}
#define TEST(name) {&wick_op_##name, name##_f32}
const wick_expression_loop wick_expression_loops[] = {
    OWN(where), OWN(pow), OWN(pow_tensor), OWN(log1p), OWN(expm1), OWN(log2), OWN(log10), OWN(exp2),
    OWN(floor), OWN(ceil), OWN(round), OWN(trunc), OWN(sign), OWN(copysign), OWN(fmod),
    OWN(remainder), OWN(floor_divide), OWN(tan), OWN(atan), OWN(atan2), OWN(asin), OWN(acos),
    OWN(sinh), OWN(cosh), OWN(asinh), OWN(acosh), OWN(atanh), OWN(erfc), OWN(erfinv), OWN(hypot),
    TEST(eq), TEST(ne), TEST(lt), TEST(le), TEST(gt), TEST(ge),
    TEST(logical_not), TEST(logical_and), TEST(logical_or), {&wick_op_bitwise_not, logical_not_f32},
    {&wick_op_bitwise_and, logical_and_f32}, {&wick_op_bitwise_or, logical_or_f32}, {NULL, NULL}};
// clang-format on

static void run_loop(const wick_call *call, const wick_expression_loop *entry, int64_t count,
                     const float *const *operands, float *result) {
  wick_chunk chunk = {.call = call, .count = count, .out = result};
  for (int i = 0; i < 3; i++) chunk.in[i] = operands[i < entry->op->map.inputs ? i : 0];
  (entry->loop ? entry->loop : entry->op->map.loops.f32)(&chunk);
}

static void run_piece(const wick_chunk *chunk, int64_t start, int64_t count) {
  const wick_call *call = chunk->call;
  wick_buffer results[WICK_EXPRESSION_DEPTH];
  const float *stack[WICK_EXPRESSION_DEPTH] = {NULL};
  const wick_expression *expression = call->step->attributes;
  for (int i = 0, top = -1; i < expression->length; i++) {
    const wick_expression_instruction *next = &expression->instructions[i];
    top += wick_expression_growth(next);
    if (top < 0) return;  // no pass writes such a program
    float *result = i + 1 == expression->length ? (float *)chunk->out + start : results[top].f32;
    if (next->code == WICK_EXPRESSION_BINARY) {
      wick_f32_binary[call->cpu->isa]((wick_binary)next->operand, count, stack[top], stack[top + 1],
                                      result);
    } else if (next->code == WICK_EXPRESSION_UNARY) {
      wick_activation activation = {next->min, next->max, .function = (wick_unary)next->operand};
      wick_f32_activate[call->cpu->isa](&activation, 1, count, 0, stack[top], result);
    } else if (next->code == WICK_EXPRESSION_LOOP) {
      run_loop(call, &wick_expression_loops[next->operand], count, &stack[top], result);
    }
    stack[top] = next->code == WICK_EXPRESSION_PUSH
                     ? (const float *)chunk->in[next->operand] + start
                     : result;
    bool is_last = i + 1 == expression->length;
    if (next->half && !(is_last && next->half == wick_out(call, 0)->dtype)) {
      wick_halves[call->cpu->isa]->round(next->half, count, stack[top], result);
      stack[top] = result;
    }
    if (is_last && stack[top] != result) memcpy(result, stack[top], (size_t)count * sizeof *result);
  }
}

static void expression_f32(wick_chunk *chunk) {
  for (int64_t start = 0; start < chunk->count; start += PIECE)
    run_piece(chunk, start, wick_min(chunk->count - start, PIECE));
}

// The result keeps the dtype that it was declared with.
static wick_status expression_shape(const wick_call *call) {
  wick_dtype declared = wick_out(call, 0)->dtype;
  wick_status status = wick_map_shape(call);
  wick_out(call, 0)->dtype = declared;
  return status;
}

static wick_status expression_run(const wick_call *call) {
  const wick_expression *expression = call->step->attributes;
  wick_map map = {.loops.f32 = expression_f32, .passes = expression->length / 2};
  wick_tensor inputs[WICK_MAP_INPUTS];
  for (; map.inputs < WICK_MAP_INPUTS && wick_arg_given(call, map.inputs); map.inputs++)
    inputs[map.inputs] = wick_as_tensor(wick_arg(call, map.inputs));
  return wick_map_tensors(call, &map, WICK_FLOAT32, wick_out(call, 0), inputs);
}

const wick_op wick_op_elementwise = {
    .names = {"wick::elementwise"},
    .signature = "Aaaaaaaa",
    .attribute_size = sizeof(wick_expression),
    .overwrites = (1 << WICK_MAP_INPUTS) - 1,
    .shape = expression_shape,
    .writes_part = wick_writes_any_part,
    .run = expression_run,
    .map = {.inputs = WICK_MAP_INPUTS, .dtypes = WICK_FLOATS, .to_float = true}};
