// Element-wise operators: a loop around the text of their formula in ops/map/formulas.def.
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "backends/mcu/lower.h"
#include "ops/core/map.h"
#include "ops/map/vector.h"

static const struct formula {
  const wick_op *op;
  bool takes_floats, takes_integers;
  const char *text;
} formulas[] = {
#define ON_FLOATS(result, op, expression) {&wick_op_##op, true, false, #expression},
#define ON_INTEGERS(result, op, expression) {&wick_op_##op, false, true, #expression},
#define ON_BOTH(result, op, expression) {&wick_op_##op, true, true, #expression},
#include "ops/map/formulas.def"
};

// Operators that run another's loop where they have no formula, and their arguments in its order.
static const struct {
  const wick_op *op, *lender;
  const char *args[EMBED_FORMULA_ARGS];
} borrowers[] = {{&wick_op_sub, &wick_op_add, {"a", "b", "c"}},
                 {&wick_op_rsub, &wick_op_add, {"b", "a", "c"}},
                 {&wick_op_pow, &wick_op_pow_tensor, {"a", "b"}},
                 {&wick_op_hardtanh, &wick_op_clamp, {"a", "b", "c"}},
                 {&wick_op_prelu, &wick_op_leaky_relu, {"a", "b"}},
                 {&wick_op_masked_fill, &wick_op_where, {"b", "c", "a"}},
                 {&wick_op_ceil, &wick_op_trunc, {"a"}},
                 {&wick_op_floor, &wick_op_trunc, {"a"}},
                 {&wick_op_round, &wick_op_trunc, {"a"}}};

// Puts the arguments, the types and the float functions in the place of their letters.
static const char *print_formula(wick_arena *arena, const char *at, wick_dtype compute,
                                 const char *const *args) {
  embed_text text = embed_text_new(arena);
  while (*at) {
    size_t length = 1;
    while (isalpha(*at) && isalnum(at[length])) length++;
    if (length == 1 && *at >= 'a' && *at < 'a' + EMBED_FORMULA_ARGS) {
      embed_print(&text, "%s", args[*at - 'a']);
    } else if (length == 1 && *at == 'U') {
      embed_print(&text, "u%s", embed_c_type(compute));
    } else if (length == 1 && *at == 'F') {
      length = strcspn(at, ")") + 1;
      embed_print(&text, "%.*sf", (int)(length - strlen("F()")), at + strlen("F("));
    } else {
      embed_append(&text, at, length);
    }
    at += length;
  }
  return text.at;
}

const char *embed_formula(embed_lowering *self, const wick_op *op, wick_dtype compute,
                          const char *const *args) {
  for (const struct formula *f = formulas; f < formulas + WICK_COUNT(formulas); f++) {
    if (f->op == op && (compute == WICK_FLOAT32 ? f->takes_floats : f->takes_integers))
      return print_formula(self->arena, f->text, compute, args);
  }
  return NULL;
}

// The present call's formula, of its arguments a, b, c and d; or NULL.
static const char *formula_of_call(embed_lowering *self, wick_dtype compute) {
  const wick_op *op = self->call->step->op;
  if (op == &wick_op_bitwise_not && wick_out(self->call, 0)->dtype == WICK_BOOL)
    op = &wick_op_logical_not;
  const char *own = EMBED_FORMULA(self, op, compute, "a", "b", "c", "d");
  for (size_t i = 0; !own && i < WICK_COUNT(borrowers); i++) {
    if (borrowers[i].op != op) continue;
    const char *const *args = borrowers[i].args, *third = args[2];
    if (borrowers[i].lender == &wick_op_add)
      third = embed_format(self->arena, "(%s)", EMBED_FORMULA(self, &wick_op_neg, compute, third));
    return EMBED_FORMULA(self, borrowers[i].lender, compute, args[0], args[1], third);
  }
  return own;
}

static bool is_clamp(const wick_op *op) { return op == &wick_op_clamp || op == &wick_op_hardtanh; }

// A bound that stops nothing.
static embed_tensor open_bound(embed_lowering *self, bool is_lower, wick_dtype compute) {
  if (compute == WICK_FLOAT32) return embed_number(self, is_lower ? -INFINITY : INFINITY, compute);
  int64_t end = is_lower ? INT64_MIN : INT64_MAX;  // a double would round it
  return embed_cast_constant(self, &(wick_tensor){.data = &end, .dtype = WICK_INT64}, compute);
}

// An argument, cast to the common dtype wherever that can change it. A clamp's numbers are not
// cast, and may be absent or beyond all integers.
static embed_tensor read_input(embed_lowering *self, int index, wick_dtype common,
                               wick_dtype compute) {
  const wick_operand *arg = wick_arg(self->call, index);
  bool clamps = is_clamp(self->call->step->op);
  bool is_beyond =
      compute != WICK_FLOAT32 && arg->kind == WICK_DOUBLE && !(fabs(arg->real) < 0x1p63);
  if (clamps && (arg->kind == WICK_NONE || is_beyond)) return open_bound(self, index == 1, compute);
  embed_tensor in = embed_arg(self, index);
  if (in.tensor.dtype == WICK_BOOL || (clamps && arg->kind != WICK_TENSOR)) return in;
  if (!in.buffer) return embed_cast_constant(self, &in.tensor, common);
  // Only a 0-dim tensor can be promoted to an integer dtype that lacks its value.
  if (in.tensor.rank > 0 || in.tensor.dtype == common || common == WICK_FLOAT32) return in;
  embed_tensor cast = embed_new_tensor(self->firmware, &(wick_tensor){.dtype = common});
  embed_copy(self, &cast, &in);
  return cast;
}

bool embed_lower_map(embed_lowering *self) {
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  wick_unary function = wick_unary_function(call);
  if (function == WICK_UNARY_NONE && !formula_of_call(self, WICK_FLOAT32) &&
      !formula_of_call(self, WICK_INT64))
    return false;

  embed_tensor out = embed_result(self, 0, false), in[EMBED_LOOP_INPUTS] = {embed_arg(self, 0)};
  wick_dtype common = out.tensor.dtype;
  if (op->map.to_bool && wick_map_dtype(call, &common) != WICK_OK) return false;
  if (common == WICK_FLOAT32 && function != WICK_UNARY_NONE && op != &wick_op_neg &&
      op != &wick_op_abs) {
    embed_map(self, &out, common, embed_function(self, (int)function, "a"), in, 1);
    return true;
  }
  wick_dtype compute = common == WICK_FLOAT32                 ? common
                       : common == WICK_INT64 || is_clamp(op) ? WICK_INT64
                                                              : WICK_INT32;
  const char *expression = embed_c_type(common) ? formula_of_call(self, compute) : NULL;
  if (!expression) {
    embed_refuse(self, EMBED_LACKS_OPERATOR,
                 embed_format(self->arena, "on %s", wick_dtype_name(common)));
    return true;
  }
  for (int i = 0; i < call->step->args.count; i++) in[i] = read_input(self, i, common, compute);
  embed_map(self, &out, compute, expression, in, call->step->args.count);
  return true;
}
