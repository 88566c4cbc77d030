// Users' operators. All of one name form one wick_op, which no pass knows by its address. For each
// shape it offers the call to each of them in turn, and then to the built-in one.
//
// Whoever takes a call may need its tensors in another layout or dtype, so a node has spare outputs
// for copies: one for each true output, and then one for each tensor among the arguments. Those in
// use are marked, and the others are empty.
#ifndef WICK_OPS_USER_USER_H
#define WICK_OPS_USER_USER_H

#include "ops/core/op.h"
#include "wick/op.h"

typedef struct wick_user_op {
  wick_op op;
  wick_operator given;
  const char *own_signature;  // NULL if its schema is a name alone
  struct wick_user_op *next;  // of the same name
} wick_user_op;

// What `op` starts as.
extern const wick_op wick_user_op_template;

// Sets the name, and from a full schema the signatures and the number of outputs.
wick_status wick_user_read_schema(wick_user_op *user, wick_arena *arena, wick_error *error);

// After the shape rule: who takes the call. NULL means the built-in operator.
const wick_user_op *wick_user_taker(const wick_call *call);

// After the shape rule: whether the built-in operator takes these shapes in every layout.
bool wick_user_is_declined_for_good(const wick_call *call);

// The spare outputs that an argument needs.
static inline int wick_user_tensor_count(wick_operand *const *operands, const wick_operand *arg) {
  if (arg->kind != WICK_LIST) return arg->kind == WICK_TENSOR;
  wick_operand_kind first = arg->items.count ? operands[arg->items.at[0]]->kind : WICK_INT;
  return first == WICK_TENSOR || first == WICK_NONE ? arg->items.count : 0;
}

static inline wick_operand *wick_user_out(const wick_call *call, int index) {
  return call->operands[call->step->outs.at[index]];
}

// The index of an argument's first spare output.
static inline int wick_user_spare(const wick_call *call, int arg) {
  int index = 2 * wick_result_count(call->step);
  for (int i = 0; i < arg; i++) index += wick_user_tensor_count(call->operands, wick_arg(call, i));
  return index;
}

// These call a user's functions.
wick_status wick_user_shape(const wick_call *call, const wick_user_op *user);
int64_t wick_user_scratch_size(const wick_call *call, const wick_user_op *user);
wick_status wick_user_run(const wick_call *call, const wick_user_op *user);

// These call the built-in operator, on copies where the graph would have made them for it.
wick_status wick_fallback_shape(const wick_call *call);
int64_t wick_fallback_shape_scratch_size(const wick_call *call);
int64_t wick_fallback_scratch_size(const wick_call *call);
wick_status wick_fallback_run(const wick_call *call);

#endif
