#include "program/survey.h"

#include <math.h>

#include "ops/core/rules.h"
#include "ops/ops.h"

#define LARGEST_TAME_HALF 200  // whose square a half still holds
#define LARGEST_EXACT_SUM 0x1p24
#define LARGEST_SMALL_WHOLE 0x1p16

typedef struct number_summary {
  double largest;  // magnitude, among the finite ones
  bool has_fraction, has_minus_infinity, has_nan_or_plus_infinity;
} number_summary;

static number_summary summarize(const wick_tensor *t) {
  number_summary found = {0};
  for (int p = 0; p <= wick_dtype_is_complex(t->dtype); p++) {
    wick_tensor part = wick_complex_part(t, p);
    for (int64_t i = 0, count = wick_numel(t); i < count; i++) {
      double x = wick_load_real(&part, wick_offset_of(&part, i));
      if (isfinite(x)) found.largest = fmax(found.largest, fabs(x));
      found.has_fraction |= x != floor(x);
      found.has_minus_infinity |= x == -INFINITY;
      found.has_nan_or_plus_infinity |= !(x < INFINITY);
    }
  }
  return found;
}

// Of a step's arguments, or of its results.
typedef struct operand_summary {
  double product;  // of the two largest magnitudes
  double largest;
  bool has_minus_infinity;
} operand_summary;

static void note_operand(survey *self, const wick_operand *operand, operand_summary *all) {
  wick_tensor t = wick_as_tensor(operand);
  if (wick_dtype_category(t.dtype) < WICK_CATEGORY_FLOAT) return;
  number_summary found = summarize(&t);
  double most = t.dtype == WICK_FLOAT16 ? LARGEST_TAME_HALF : SURVEY_LARGEST_TAME;
  bool is_open_bound = operand->kind == WICK_DOUBLE && isinf(operand->real);
  self->has_met_extremes |= (found.has_nan_or_plus_infinity && !is_open_bound) ||
                            found.largest > most ||
                            (found.largest != 0 && found.largest < SURVEY_SMALLEST_TAME);
  self->may_round |=
      found.has_fraction || found.largest > LARGEST_SMALL_WHOLE || wick_item_size(&t) < 4;
  all->product = fmax(all->product, all->largest * found.largest);
  all->largest = fmax(all->largest, found.largest);
  all->has_minus_infinity |= found.has_minus_infinity;
}

static void note_operands(survey *self, const wick_call *call, wick_ids ids, uint32_t unread,
                          operand_summary *all) {
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *operand = call->operands[ids.at[i]];
    if (i < 32 && unread >> i & 1) continue;
    if (operand->kind == WICK_LIST) note_operands(self, call, operand->items, 0, all);
    if (operand->kind == WICK_DOUBLE || operand->kind == WICK_TENSOR)
      note_operand(self, operand, all);
  }
}

void survey_after_step(const wick_call *call, void *context) {
  survey *self = context;
  const wick_op *op = call->step->op;
  operand_summary args = {0}, results = {0};
  note_operands(self, call, call->step->args, op->shape_only, &args);
  note_operands(self, call, call->step->outs, 0, &results);
  // A mask hands its infinities on. Any other is an overflow.
  self->has_met_extremes |= results.has_minus_infinity && !args.has_minus_infinity;
  if (!op->multiplies) return;
  double terms = (double)op->multiplies(call) / (double)wick_max(wick_numel(wick_out(call, 0)), 1);
  self->may_round |= terms * args.product > LARGEST_EXACT_SUM;
}

static bool broadcasts_by_chance(const wick_plan *plan, const wick_step *step) {
  if (!step->op->map.inputs && step->op != &wick_op_expand) return false;
  const wick_tensor *out = wick_operand_tensor(plan->operands[step->outs.at[0]]);
  for (int i = 0; out && i < step->args.count; i++) {
    const wick_tensor *now = wick_operand_tensor(plan->operands[step->args.at[i]]),
                      *bound = wick_operand_tensor(&plan->program->operands[step->args.at[i]]);
    for (int d = -1; now && -d <= wick_min(now->rank, out->rank); d--) {
      if (wick_size(now, d) == 1 && wick_size(bound, d) != 1 && wick_size(out, d) != 1) return true;
    }
  }
  return false;
}

bool survey_broadcast_by_chance(const wick_session *session) {
  const wick_session_method *method = session->last_run;
  for (int32_t b = 0; b < method->method->block_count; b++) {
    const wick_plan *plan = &method->blocks[b].plan;
    for (int32_t i = 0; i < plan->program->step_count; i++) {
      if (broadcasts_by_chance(plan, &plan->program->steps[i])) return true;
    }
  }
  return false;
}
