// Element-wise operators, as an expression of their arguments a, b, c and d.
#include <math.h>

#include "backends/mcu/lower.h"
#include "ops/core/map.h"
#include "ops/map/vector.h"

// Integers wrap around by way of U, which stands for their unsigned type.
#define WRAPPED(operator) "(U)a " operator" (U)b"
#define CLAMP "(a = a < b || b != b ? b : a) > c || c != c ? c : a"
#define BOTH(name, expression) \
  { &wick_op_##name, expression, expression }
#define LIBM(name) \
  { &wick_op_##name, #name "f(a)", NULL }
#define WHOLE(name, function) \
  { &wick_op_##name, #function "(a)", "a" }

static const struct formula {
  const wick_op *op;
  const char *real, *integer;
} formulas[] = {
    {&wick_op_add, "a + b * c", WRAPPED("+") " * (U)c"},
    {&wick_op_sub, "a - b * c", WRAPPED("-") " * (U)c"},
    {&wick_op_rsub, "b - a * c", "(U)b - (U)a * (U)c"},
    {&wick_op_mul, "a * b", WRAPPED("*")},
    {&wick_op_div, "a / b", NULL},
    {&wick_op_neg, "-a", "0 - (U)a"},
    {&wick_op_abs, "fabsf(a)", "a < 0 ? 0 - (U)a : (U)a"},
    {&wick_op_maximum, "a > b || a != a ? a : b", "a > b ? a : b"},
    {&wick_op_minimum, "a < b || a != a ? a : b", "a < b ? a : b"},
    {&wick_op_clamp, CLAMP, "(a = a < b ? b : a) > c ? c : a"},
    {&wick_op_hardtanh, CLAMP, "(a = a < b ? b : a) > c ? c : a"},
    {&wick_op_leaky_relu, "a > 0 ? a : a * b", NULL},
    {&wick_op_prelu, "a > 0 ? a : a * b", NULL},
    {&wick_op_elu, "a < 0 ? expm1f(a * d) * (b * c) : a * c", NULL},
    {&wick_op_pow, "powf(a, b)", NULL},
    {&wick_op_pow_tensor, "powf(a, b)", NULL},
    {&wick_op_atan2, "atan2f(a, b)", NULL},
    {&wick_op_fmod, "fmodf(a, b)", NULL},
    {&wick_op_remainder, "(a = fmodf(a, b)) != 0 && (a < 0) != (b < 0) ? a + b : a", NULL},
    {&wick_op_bitwise_and, NULL, "a & b"},
    {&wick_op_bitwise_or, NULL, "a | b"},
    {&wick_op_bitwise_xor, NULL, "a ^ b"},
    {&wick_op_bitwise_not, NULL, "~a"},
    {&wick_op_isnan, "a != a", NULL},
    {&wick_op_isinf, "isinf(a)", NULL},
    BOTH(relu, "a < 0 ? 0 : a"),
    BOTH(sign, "(a > 0) - (a < 0)"),
    BOTH(where, "a != 0 ? b : c"),
    BOTH(masked_fill, "b != 0 ? c : a"),
    BOTH(eq, "a == b"),
    BOTH(ne, "a != b"),
    BOTH(lt, "a < b"),
    BOTH(le, "a <= b"),
    BOTH(gt, "a > b"),
    BOTH(ge, "a >= b"),
    BOTH(logical_not, "a == 0"),
    BOTH(logical_and, "a != 0 && b != 0"),
    BOTH(logical_or, "a != 0 || b != 0"),
    BOTH(logical_xor, "(a != 0) != (b != 0)"),
    WHOLE(floor, floorf),
    WHOLE(ceil, ceilf),
    WHOLE(trunc, truncf),
    WHOLE(round, rintf),
    LIBM(acos),
    LIBM(acosh),
    LIBM(asin),
    LIBM(asinh),
    LIBM(atan),
    LIBM(atanh),
    LIBM(cosh),
    LIBM(exp2),
    LIBM(expm1),
    LIBM(log10),
    LIBM(log1p),
    LIBM(log2),
    LIBM(sinh),
    LIBM(tan),
};

static const char *with_unsigned_type(embed_lowering *self, const char *expression,
                                      wick_dtype compute) {
  embed_text text = embed_text_new(self->arena);
  for (; *expression; expression++) {
    if (*expression == 'U') embed_print(&text, "u%s", embed_c_type(compute));
    if (*expression != 'U') embed_append(&text, expression, 1);
  }
  return text.at;
}

static bool is_clamp(const wick_op *op) { return op == &wick_op_clamp || op == &wick_op_hardtanh; }

// A clamp's bounds are not cast to the tensor's dtype, and an absent one stops nothing.
static void read_inputs(embed_lowering *self, wick_dtype common, wick_dtype compute,
                        embed_value *in) {
  const wick_call *call = self->call;
  bool clamps = is_clamp(call->step->op);
  for (int i = 0; i < call->step->args.count; i++) {
    double widest = compute == WICK_FLOAT32 ? INFINITY : 0x1p63 - 1024;
    const wick_operand *arg = wick_arg(call, i);
    bool is_beyond = clamps && compute != WICK_FLOAT32 && arg->kind == WICK_DOUBLE &&
                     !(fabs(arg->real) <= widest);
    in[i] = arg->kind != WICK_NONE && !is_beyond
                ? embed_arg(self, i)
                : embed_number(self, i == 1 ? -widest : widest, compute);
    if (!in[i].buffer && !clamps && in[i].tensor.dtype != WICK_BOOL)
      in[i] = embed_cast_constant(self, &in[i].tensor, common);
  }
}

bool embed_lower_map(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  const struct formula *formula = formulas;
  while (formula < formulas + WICK_COUNT(formulas) && formula->op != op) formula++;
  wick_unary function = wick_unary_function(call);
  bool is_listed = formula < formulas + WICK_COUNT(formulas);
  if (!is_listed && function == WICK_UNARY_NONE) return false;

  embed_value out = embed_result(self, 0, false), in[EMBED_LOOP_INPUTS] = {embed_arg(self, 0)};
  wick_dtype common = out.tensor.dtype;
  if (op->map.to_bool && wick_map_dtype(call, &common) != WICK_OK) return false;
  if (common == WICK_FLOAT32 && function != WICK_UNARY_NONE && op != &wick_op_neg &&
      op != &wick_op_abs) {
    embed_map(self, &out, common, embed_function(self, (int)function, "a"), in, 1);
    return true;
  }
  const char *expression = !is_listed || !embed_c_type(common) ? NULL
                           : common == WICK_FLOAT32            ? formula->real
                                                               : formula->integer;
  if (!expression) {
    embed_refuse(self, EMBED_LACKS_OPERATOR,
                 embed_format(self->arena, "on %s", wick_dtype_name(common)));
    return true;
  }
  if (op == &wick_op_bitwise_not && common == WICK_BOOL) expression = "!a";
  wick_dtype compute = common == WICK_FLOAT32                 ? common
                       : common == WICK_INT64 || is_clamp(op) ? WICK_INT64
                                                              : WICK_INT32;
  read_inputs(self, common, compute, in);
  embed_map(self, &out, compute, with_unsigned_type(self, expression, compute), in,
            call->step->args.count);
  return true;
}
