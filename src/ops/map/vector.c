#include "ops/map/vector.h"

#include <math.h>
#include <string.h>

#include "ops/core/map.h"
#include "ops/core/walk.h"
#include "ops/ops.h"

static wick_unary power_function(double exponent) {
  return exponent == 2      ? WICK_UNARY_SQUARE
         : exponent == 0.5  ? WICK_UNARY_SQRT
         : exponent == -0.5 ? WICK_UNARY_RSQRT
         : exponent == -1   ? WICK_UNARY_RECIPROCAL
                            : WICK_UNARY_NONE;
}

wick_unary wick_unary_function(const wick_call *call) {
  static const wick_op *const ops[WICK_UNARY_COUNT] = {
      [WICK_UNARY_HARDSIGMOID] = &wick_op_hardsigmoid,
      [WICK_UNARY_HARDSWISH] = &wick_op_hardswish,
      [WICK_UNARY_SIGMOID] = &wick_op_sigmoid,
      [WICK_UNARY_SILU] = &wick_op_silu,
      [WICK_UNARY_TANH] = &wick_op_tanh,
      [WICK_UNARY_EXP] = &wick_op_exp,
      [WICK_UNARY_ABS] = &wick_op_abs,
      [WICK_UNARY_ERF] = &wick_op_erf,
      [WICK_UNARY_NEG] = &wick_op_neg,
      [WICK_UNARY_RECIPROCAL] = &wick_op_reciprocal,
      [WICK_UNARY_RSQRT] = &wick_op_rsqrt,
      [WICK_UNARY_SQRT] = &wick_op_sqrt,
      [WICK_UNARY_COS] = &wick_op_cos,
      [WICK_UNARY_LOG] = &wick_op_log,
      [WICK_UNARY_SIN] = &wick_op_sin};
  const wick_op *op = call->step->op;
  if (op == &wick_op_gelu)
    return strcmp(wick_arg(call, 1)->string, "tanh") == 0 ? WICK_UNARY_GELU_TANH : WICK_UNARY_GELU;
  if (op == &wick_op_elu) {
    bool is_plain =
        wick_arg_real(call, 1) == 1 && wick_arg_real(call, 2) == 1 && wick_arg_real(call, 3) == 1;
    return is_plain ? WICK_UNARY_ELU : WICK_UNARY_NONE;
  }
  if (op == &wick_op_pow) return power_function(wick_arg_real(call, 1));
  for (int function = 0; function < WICK_UNARY_COUNT; function++) {
    if (ops[function] == op) return (wick_unary)function;
  }
  return WICK_UNARY_NONE;
}

wick_binary wick_binary_operation(const wick_call *call) {
  static const wick_op *const ops[WICK_BINARY_COUNT] = {
      [WICK_BINARY_ADD] = &wick_op_add,     [WICK_BINARY_SUB] = &wick_op_sub,
      [WICK_BINARY_MUL] = &wick_op_mul,     [WICK_BINARY_DIV] = &wick_op_div,
      [WICK_BINARY_MAX] = &wick_op_maximum, [WICK_BINARY_MIN] = &wick_op_minimum,
      [WICK_BINARY_LEAK] = &wick_op_prelu};
  if (call->step->op == &wick_op_leaky_relu) return WICK_BINARY_LEAK;
  int operation = 0;
  while (operation < WICK_BINARY_COUNT && ops[operation] != call->step->op) operation++;
  return (wick_binary)operation;
}

void wick_unary_f32(wick_chunk *chunk) {
  wick_activation activation = {-INFINITY, INFINITY, .function = wick_unary_function(chunk->call)};
  wick_f32_activate[chunk->call->cpu->isa](&activation, 1, chunk->count, 0, chunk->in[0],
                                           chunk->out);
}

void wick_binary_f32(wick_chunk *chunk) {
  wick_f32_binary[chunk->call->cpu->isa](wick_binary_operation(chunk->call), chunk->count,
                                         chunk->in[0], chunk->in[1], chunk->out);
}

// Copies a run, and repeats its first element to fill the last group.
static const void *padded(const void *x, size_t count, size_t size, wick_buffer *buffer) {
  if (count % WICK_LIBM_GROUP == 0) return x;
  memcpy(buffer, x, count * size);
  for (; count % WICK_LIBM_GROUP; count++) memcpy((char *)buffer + count * size, x, size);
  return buffer;
}

void wick_libm_run(wick_chunk *chunk, wick_libm_function function, size_t size, wick_loop *plain) {
  wick_libm_fn *kernel = wick_libm[chunk->call->cpu->isa];
  if (!kernel) {
    plain(chunk);
    return;
  }
  wick_buffer first, second, y;
  for (size_t start = 0, total = (size_t)chunk->count * size; start < total; start += sizeof y) {
    size_t bytes = total - start < sizeof y ? total - start : sizeof y, count = bytes / size;
    const char *a = padded((const char *)chunk->in[0] + start, count, size, &first);
    const char *b = padded((const char *)chunk->in[1] + start, count, size, &second);
    char *out = (char *)chunk->out + start;
    bool is_direct = count % WICK_LIBM_GROUP == 0 && out != a && out != b;
    char *to = is_direct ? out : (char *)&y;
    bool has_nan = kernel(function, wick_ceil_div((int64_t)count, WICK_LIBM_GROUP), a, b, to);
    for (size_t i = 0; has_nan && i < count; i++) {
      if (!(size == sizeof(float) ? isnan(((float *)to)[i]) : isnan(((double *)to)[i]))) continue;
      plain(&(wick_chunk){.call = chunk->call,
                          .count = 1,
                          .in = {a + i * size, b + i * size, a + i * size},
                          .out = to + i * size});
    }
    if (!is_direct) memcpy(out, to, bytes);
  }
}

#define ON_DOUBLES(name, function)                                                               \
  WICK_LOOP(plain_##name##_of_doubles, double, name(a))                                          \
  WICK_LIBM_LOOP(name##_of_doubles, double, function, plain_##name##_of_doubles)                 \
  void wick_##name##_doubles(const wick_call *call, int64_t count, const double *x, double *y) { \
    name##_of_doubles(&(wick_chunk){.call = call, .count = count, .in = {x, x, x}, .out = y});   \
  }
ON_DOUBLES(cos, COS_F64)
ON_DOUBLES(exp, EXP_F64)
ON_DOUBLES(log, LOG_F64)
ON_DOUBLES(sin, SIN_F64)
