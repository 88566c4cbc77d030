// Puts back together GELU from its two formulas, however their products are bracketed:
//   x / 2 * (1 + erf(x / sqrt 2))   and   x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3)))
#include <math.h>

#include "ops/core/rules.h"
#include "transforms/rewrites.h"

enum { MOST_FACTORS = 3, DEEPEST = 4 };

typedef struct product {
  double constant;
  wick_ir_value *factors[MOST_FACTORS];
  int count;  // may be more than fit
} product;

static void add_factor(product *found, wick_ir_value *value) {
  if (found->count < MOST_FACTORS) found->factors[found->count] = value;
  found->count++;
}

// Only sole uses are taken apart, so x itself, which has several, stays whole.
static void gather(const wick_graph *graph, wick_ir_value *value, int depth, product *found) {
  const wick_node *node =
      depth == 0 || (depth < DEEPEST && value->uses == 1) ? value->producer : NULL;
  double number = 0;
  wick_ir_value *rest = NULL;
  if ((rest = wick_with_number(graph, node, &wick_op_mul, &number))) {
    found->constant *= number;
    gather(graph, rest, depth + 1, found);
  } else if ((rest = wick_with_number(graph, node, &wick_op_div, &number))) {
    found->constant /= number;
    gather(graph, rest, depth + 1, found);
  } else if ((rest = wick_with_number(graph, node, &wick_op_pow, &number)) &&
             (number == 2 || number == 3)) {
    for (int i = 0; i < (int)number; i++) add_factor(found, rest);
  } else if (node && node->step.op == &wick_op_mul) {
    for (int side = 0; side < 2; side++)
      gather(graph, wick_node_arg(graph, node, side), depth + 1, found);
  } else {
    add_factor(found, value);
  }
}

// Whether `value` is `constant`, to its dtype's precision, times `count` factors.
static bool is_product(const wick_graph *graph, wick_ir_value *value, double constant, int count,
                       product *found) {
  *found = (product){.constant = 1};
  if (!value || !wick_is_float(value)) return false;
  gather(graph, value, 0, found);
  if (found->count != count) return false;
  // The exporter rounds some constants to a half type.
  double rounded = wick_round_to(wick_ir_tensor(value)->dtype, (float)constant),
         inverse = wick_round_to(wick_ir_tensor(value)->dtype, (float)(1 / constant));
  return fabs(found->constant / constant - 1) < 3e-7 || found->constant == rounded ||
         found->constant == 1 / inverse;
}

static bool is_tanh_argument(const wick_graph *graph, wick_ir_value *value,
                             const wick_ir_value *x) {
  product outer, cube;
  if (!is_product(graph, value, 0.7978845608028654, 1, &outer) ||
      !wick_is_plain_sum(graph, outer.factors[0]->producer))
    return false;
  for (int side = 0; side < 2; side++) {
    const wick_node *sum = outer.factors[0]->producer;
    if (wick_node_arg(graph, sum, side) == x &&
        is_product(graph, wick_node_arg(graph, sum, 1 - side), 0.044715, 3, &cube) &&
        cube.factors[0] == x && cube.factors[1] == x && cube.factors[2] == x) {
      return true;
    }
  }
  return false;
}

// GELU's `approximate`, if `gate` is one of the two brackets for x.
static const char *form_of(const wick_graph *graph, const wick_ir_value *gate,
                           const wick_ir_value *x) {
  double one = 0;
  product scaled;
  const wick_ir_value *curve = wick_with_number(graph, gate->producer, &wick_op_add, &one);
  if (!curve || one != 1) return NULL;
  if (is_product(graph, wick_arg_of(graph, curve, &wick_op_erf, 0), 0.7071067811865476, 1,
                 &scaled) &&
      scaled.factors[0] == x)
    return "none";
  return is_tanh_argument(graph, wick_arg_of(graph, curve, &wick_op_tanh, 0), x) ? "tanh" : NULL;
}

wick_ir_value *wick_recognize_gelu(wick_graph *graph, wick_node *node) {
  wick_ir_value *out = wick_node_out(graph, node, 0);
  product whole;
  if (!wick_is_float(out) || !is_product(graph, out, 0.5, 2, &whole)) return NULL;
  for (int side = 0; side < 2; side++) {
    wick_ir_value *x = whole.factors[side];
    const char *form =
        wick_are_like_floats(x, out) ? form_of(graph, whole.factors[1 - side], x) : NULL;
    wick_operand approximate = {.kind = WICK_STRING, .string = form};
    if (form) return WICK_ADD(graph, &wick_op_gelu, x, wick_graph_literal(graph, approximate));
  }
  return NULL;
}
