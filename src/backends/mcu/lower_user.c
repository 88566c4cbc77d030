// A user's operator. Its shape function has run here; the firmware calls its `run`.
#include <math.h>
#include <string.h>

#include "backends/mcu/lower.h"
#include "ops/core/value.h"
#include "ops/user/user.h"

enum { SCRATCH_ALIGNMENT = 64, VALUE_BYTES = 48, CALL_BYTES = 48, POINTER_BYTES = 6 };

// The texts of the values, of their pointers, and of the function's parameters.
typedef struct listing {
  embed_lowering *lowering;
  bool shows_strides;
  embed_text values, pointers, parameters;
  embed_operand *operands;
  int count, operand_count;
} listing;

static void list_tensor(listing *self, embed_tensor value, bool is_output) {
  embed_firmware *firmware = self->lowering->firmware;
  wick_tensor rows = value.tensor;
  wick_tensor_lay_out(&rows, NULL);
  if (!self->shows_strides && !wick_same_layout(&rows, &value.tensor))
    value = embed_arrange(self->lowering, value, &rows);
  const wick_tensor *t = &value.tensor;
  embed_print(
      &self->values, "      {.dtype = %d, .rank = %d, .sizes = %s, .strides = %s},\n",
      (int)t->dtype, t->rank, embed_array(firmware, WICK_INT64, t->sizes, t->rank),
      self->shows_strides ? embed_array(firmware, WICK_INT64, t->strides, t->rank) : "NULL");
  embed_print(&self->pointers, "x%d, ", self->operand_count);
  embed_print(&self->parameters, "%svoid *x%d, ", is_output ? "" : "const ", self->operand_count);
  self->operands = wick_arena_grow(firmware->arena, self->operands, (size_t)self->operand_count,
                                   sizeof(embed_operand));
  self->operands[self->operand_count++] = embed_operand_of(firmware, &value);
  self->count++;
}

// A list's rank is the index of its first item.
static void list_operand(listing *self, const wick_operand *operand, int first_item) {
  wick_arena *arena = self->lowering->arena;
  if (operand->kind == WICK_TENSOR) {
    embed_tensor value = embed_tensor_of(self->lowering, operand);
    if (embed_c_type(value.tensor.dtype)) {
      list_tensor(self, value, false);
    } else {
      embed_refuse(self->lowering, EMBED_LACKS_DTYPE,
                   embed_format(arena, "with %s", wick_dtype_name(value.tensor.dtype)));
    }
    return;
  }
  wick_value value = wick_value_of(operand);
  if (operand->kind == WICK_LIST)
    value =
        (wick_value){WICK_KIND_LIST, .rank = (size_t)first_item, .integer = operand->items.count};
  embed_print(&self->values,
              "      {.kind = %d, .rank = %zu, .string = %s, .real = %s, .integer = ",
              (int)value.kind, value.rank, value.string ? embed_quote(arena, value.string) : "NULL",
              isfinite(value.real) ? embed_format(arena, "%a", value.real)
                                   : embed_float(arena, (float)value.real));
  embed_print_element(&self->values, WICK_INT64, &value.integer);
  embed_print(&self->values, "},\n");
  embed_print(&self->pointers, "NULL, ");
  self->count++;
}

// The outputs come first, then the arguments, and then the items of lists.
static void list_call(listing *self) {
  const wick_call *call = self->lowering->call;
  int outputs = wick_result_count(call->step), args = call->step->args.count;
  for (int i = 0; i < outputs; i++) list_tensor(self, embed_result(self->lowering, i, false), true);
  for (int i = 0, items = outputs + args; i < args; i++) {
    list_operand(self, wick_arg(call, i), items);
    if (wick_arg(call, i)->kind == WICK_LIST) items += wick_arg_length(call, i);
  }
  for (int i = 0; i < args; i++) {
    for (int j = 0; wick_arg(call, i)->kind == WICK_LIST && j < wick_arg_length(call, i); j++)
      list_operand(self, wick_arg_item(call, i, j), 0);
  }
}

wick_step embed_taken_step(const wick_call *call) {
  wick_step step = *call->step;
  if (!step.op->is_users || step.op->lacks_schema) return step;
  step.outs.count = wick_result_count(call->step);
  bool needs_copies = false;
  for (int i = step.outs.count; i < call->step->outs.count; i++)
    needs_copies |= wick_user_out(call, i)->mark != 0;
  if (!wick_user_taker(call) && !needs_copies) step.op = step.op->replaces;
  return step;
}

bool embed_lower_user(embed_lowering *self) {
  const wick_call *call = self->call;
  if (!call->step->op->is_users) return false;
  if (call->step->op->lacks_schema) {
    embed_refuse(self, EMBED_LACKS_OPERATOR, "where your operator has no schema");
    return true;
  }
  const wick_user_op *first = (const wick_user_op *)call->step->op, *user = wick_user_taker(call);
  if (!user) {
    embed_refuse(self, EMBED_LACKS_OPERATOR, "where your operator declines it");
    return true;
  }
  int namesakes = 0;
  for (; first != user; first = first->next)
    namesakes += strcmp(first->given.schema, user->given.schema) == 0;
  listing list = {.lowering = self,
                  .shows_strides = user->given.flags & WICK_ANY_STRIDES,
                  .values = embed_text_new(self->arena),
                  .pointers = embed_text_new(self->arena),
                  .parameters = embed_text_new(self->arena)};
  list_call(&list);
  int64_t scratch = wick_user_scratch_size(call, user);
  if (scratch > EMBED_MOST_BYTES) embed_refuse(self, EMBED_IS_TOO_LARGE, "with its scratch");
  const char *body =
      embed_format(self->arena,
                   "(%svoid *scratch) {\n  static const wick_value values[] = {\n%s  };\n"
                   "  const void *const data[] = {%s};\n"
                   "  return wick_user_call(&(wick_user_site){%s, %d, %d, %d, %" PRId64
                   ", values, data, scratch});\n}\n",
                   list.parameters.at, list.values.at, list.pointers.at,
                   embed_quote(self->arena, user->given.schema), namesakes,
                   wick_result_count(call->step), (int)call->step->args.count, scratch);
  embed_step *step = embed_add_step(self, list.operand_count);
  step->operands = list.operands;
  step->can_fail = step->takes_scratch = true;
  step->scratch_bytes = scratch ? scratch + SCRATCH_ALIGNMENT - EMBED_ALIGNMENT : 0;
  step->function = embed_define(
      self->firmware,
      (embed_definition){.name = "user",
                         .before = "WICK_MICRO int ",
                         .after = body,
                         .code_bytes = CALL_BYTES + (VALUE_BYTES + POINTER_BYTES) * list.count +
                                       (int64_t)strlen(user->given.schema)});
  embed_need_source(self->firmware, "kernels/micro/user_call.h");
  self->firmware->calls_users = true;
  return true;
}
