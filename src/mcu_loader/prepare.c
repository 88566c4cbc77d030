// Prepares an instruction. An operator chooses its outputs' layout and may ask for one of its
// arguments', so where the file has another, or lets an output overlap an argument, a copy stands
// in.
#include <string.h>

#include "mcu_loader/loader.h"
#include "ops/core/call.h"
#include "ops/ops.h"

typedef struct preparer {
  wick_device_loader *loader;
  wick_device_step *step;
  wick_device_move **end;  // of its moves
  int64_t used;            // of the scratch
} preparer;

#define SUPPORTED(self, condition, what)                                                         \
  WICK_CHECK((self)->loader->error, condition, WICK_UNSUPPORTED,                                 \
             "instruction %d (%s) " what ", which a device cannot load; use wick embed instead", \
             (int)(self)->step->step.instruction, (self)->step->step.name)
#define SOUND(self, condition, what)                           \
  WICK_CHECK((self)->loader->error, condition, WICK_BAD_FILE,  \
             "the file is damaged: instruction %d (%s) " what, \
             (int)(self)->step->step.instruction, (self)->step->step.name)

static wick_status out_of_memory(const preparer *self) {
  return wick_memory_failure(self->loader->arena->memory, self->loader->error);
}

// NULL for any other value.
static const wick_pte_tensor *variable(const preparer *self, wick_id id) {
  const wick_pte_value *value = &self->loader->method->values[id];
  return value->kind == WICK_PTE_TENSOR && value->tensor->is_planned ? value->tensor : NULL;
}

// `*id` then names the stand-in, which starts as a copy of the description.
static wick_device_move *stand_in(preparer *self, wick_id *id) {
  wick_device_move *move = WICK_NEW(self->loader->arena, wick_device_move, 1);
  if (!move) return NULL;
  move->declared = self->loader->model->operands[*id]->tensor;
  move->own = *move->declared;
  move->operand = (wick_operand){.kind = WICK_TENSOR, .tensor = &move->own};
  *self->end = move;
  self->end = &move->next;
  *id = wick_device_add_operand(self->loader, &move->operand);
  return move;
}

static size_t take_scratch(preparer *self, int64_t bytes) {
  size_t offset = (size_t)self->used;
  self->used = wick_size_add(self->used, wick_device_align(bytes));
  self->loader->scratch_bytes = wick_max(self->loader->scratch_bytes, self->used);
  return offset;
}

static wick_status arrange_args(preparer *self, const wick_call *call) {
  const wick_op *op = call->step->op;
  const char *layouts = op->layouts ? op->layouts : "";
  for (int i = 0; i < call->step->args.count; i++, layouts += *layouts != '\0') {
    const wick_operand *arg = wick_arg(call, i);
    for (int j = 0; arg->kind == WICK_LIST && j < arg->items.count; j++) {
      const wick_tensor *item = wick_operand_tensor(wick_arg_item(call, i, j));
      SUPPORTED(self, !op->shape_reads || !item || !wick_is_mask(item), "has a mask");
    }
    if (arg->kind != WICK_TENSOR) continue;
    SUPPORTED(self, !wick_arg_is_in(op->shape_reads, i), "has a shape that depends on data");
    SUPPORTED(self, !op->widens || arg->tensor->dtype == wick_widened(arg->tensor->dtype),
              "has a narrow dtype");
    SUPPORTED(
        self,
        !op->reads_storage || i > 0 ||
            (op->updates_part ? wick_tensor_is_contiguous(arg->tensor) : arg->tensor->rank == 1),
        "counts elements as they lie in memory");
    if (!*layouts || *layouts == '-') continue;
    wick_tensor wanted = *arg->tensor;
    wick_tensor_lay_out(&wanted, NULL);
    if (*layouts == 'L') wick_tensor_set_channels_last(&wanted);
    if (wick_same_layout(&wanted, arg->tensor)) continue;
    SUPPORTED(self, !wick_arg_is_in(op->packed_args, i), "has weights in another layout");
    wick_device_move *move = stand_in(self, &call->step->args.at[i]);
    if (!move) return out_of_memory(self);
    move->own = wanted;
    move->own.data = NULL;
    move->offset = take_scratch(self, wick_tensor_bytes(&wanted));
  }
  return WICK_OK;
}

static bool overlaps(const preparer *self, const wick_pte_tensor *out, wick_id id) {
  const wick_operand *operand = self->loader->model->operands[id];
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++) {
    if (overlaps(self, out, operand->items.at[i])) return true;
  }
  const wick_pte_tensor *other =
      (size_t)id < self->loader->method->value_count ? variable(self, id) : NULL;
  return other && other->offset < out->offset + (uint64_t)wick_tensor_bytes(&out->tensor) &&
         out->offset < other->offset + (uint64_t)wick_tensor_bytes(&other->tensor);
}

// Whether the operator can write output `index` where the file has it.
static bool writes_in_place(const preparer *self, const wick_call *call, const int32_t *outs,
                            int index) {
  const wick_step *step = call->step;
  const wick_pte_tensor *out = variable(self, outs[index]);
  for (int i = 0; i < step->args.count; i++) {
    bool is_harmless =
        wick_arg_is_in(step->op->shape_only, i) ||
        (index == 0 && step->args.at[i] == outs[0] && wick_call_may_overwrite(call, i));
    if (!is_harmless && overlaps(self, out, step->args.at[i])) return false;
  }
  for (int i = 0; i < index; i++) {
    if (overlaps(self, out, outs[i])) return false;
  }
  return true;
}

// For a view whose copy would overwrite what it has yet to read.
static wick_status stop_in_scratch(preparer *self, wick_device_move *view, wick_id out) {
  wick_device_move *onward = stand_in(self, &out);
  if (!onward) return out_of_memory(self);
  onward->offset = take_scratch(self, wick_tensor_bytes(&onward->own));
  onward->is_result = true;
  view->declared = &onward->own;
  return WICK_OK;
}

// `move` is the first output's, and the others' follow it.
static wick_status place_outputs(preparer *self, const wick_call *call, const int32_t *outs,
                                 wick_device_move *move) {
  for (int i = 0; i < call->step->outs.count; i++, move = move->next) {
    int64_t offset = 0;
    SOUND(self,
          move->own.dtype == move->declared->dtype && wick_same_shape(&move->own, move->declared),
          "gives another tensor than it declares");
    bool is_clear = writes_in_place(self, call, outs, i);
    if (wick_call_view(call, &offset)) {
      move->base = wick_arg_tensor(call, 0);
      move->offset = (size_t)offset;
      return is_clear ? WICK_OK : stop_in_scratch(self, move, outs[i]);
    }
    if (is_clear && wick_same_layout(&move->own, move->declared)) {
      move->base = move->declared;
    } else {
      move->offset = take_scratch(self, wick_tensor_bytes(&move->own));
    }
  }
  self->step->runs = wick_call_has_work(call);
  return WICK_OK;
}

// The file names the target of an update once more, as its result.
static wick_status pass_on(preparer *self, wick_id target, wick_id result) {
  const wick_tensor *from = &variable(self, target)->tensor;
  if (result == target) return WICK_OK;
  SOUND(self, variable(self, result), "writes what is no variable");
  wick_device_move *move = stand_in(self, &result);
  if (!move) return out_of_memory(self);
  SOUND(self, move->own.dtype == from->dtype && wick_same_shape(&move->own, from),
        "gives another tensor than it declares");
  move->own = *from;
  move->base = from;
  move->is_result = true;
  return WICK_OK;
}

static wick_status prepare_call(preparer *self, wick_pte_indices slots) {
  wick_device_loader *loader = self->loader;
  wick_step *step = &self->step->step;
  const wick_op *op = step->op;
  SUPPORTED(self, op->run && !op->writes_args, "is more than a step of a run");
  step->args = (wick_ids){slots.at, (int32_t)strlen(op->signature)};
  step->outs = (wick_ids){WICK_NEW(loader->arena, wick_id, 1 + (size_t)op->extra_outputs),
                          1 + op->extra_outputs};
  if (!step->outs.at) return out_of_memory(self);
  size_t spare = slots.count - (size_t)step->args.count - (size_t)step->outs.count;
  SOUND(self, spare <= 1, "has the wrong number of arguments");
  bool is_in_place = step->name[strlen(step->name) - 1] == '_' && step->outs.count == 1;
  wick_id target = slots.at[0];
  const int32_t *outs = is_in_place ? &target : slots.at + step->args.count;
  wick_call call = {step, loader->model->operands, &loader->model->cpu, NULL, loader->error};
  WICK_TRY(wick_call_check(&call));
  WICK_TRY(arrange_args(self, &call));
  wick_device_move **results = self->end;
  for (int i = 0; i < step->outs.count; i++) {
    SOUND(self, variable(self, step->outs.at[i] = outs[i]), "writes what is no variable");
    wick_device_move *move = stand_in(self, &step->outs.at[i]);
    if (!move) return out_of_memory(self);
    move->is_result = true;
  }
  WICK_TRY(wick_call_shape(&call));
  if (op->check_constants) WICK_TRY(wick_call_blame(&call, op->check_constants(&call)));
  WICK_TRY(place_outputs(self, &call, outs, *results));
  if (self->step->runs)
    self->step->scratch_offset = take_scratch(self, wick_call_scratch_size(&call));
  self->step->packed_offset = (size_t)loader->packed_bytes;
  if (op->pack)
    loader->packed_bytes =
        wick_size_add(loader->packed_bytes, wick_device_align(op->packed_size(&call)));
  return is_in_place ? pass_on(self, target, slots.at[step->args.count]) : WICK_OK;
}

wick_status wick_device_prepare(wick_device_loader *loader, size_t index) {
  const wick_pte_instruction *instruction = &loader->method->instructions[index];
  wick_device_step *step = &loader->model->steps[index];
  preparer self = {loader, step, &step->moves, 0};
  step->step.instruction = (int32_t)index;
  step->step.name = instruction->opcode == WICK_PTE_DELEGATE ? "a delegate" : "control flow";
  if (instruction->opcode == WICK_PTE_FREE) return WICK_OK;
  SUPPORTED(&self, instruction->opcode == WICK_PTE_KERNEL, "is no operator");
  const char *name = loader->method->operators[instruction->target];
  step->step.op = wick_op_find(loader->operators, name, &step->step.name);
  WICK_CHECK(loader->error, step->step.op, WICK_UNSUPPORTED,
             "the firmware lacks the operator %.100s", name);
  return prepare_call(&self, instruction->args);
}
