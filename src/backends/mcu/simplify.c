// Steps that a firmware can do without.
#include "backends/mcu/firmware.h"

// Drops the step that quantizes an input or dequantizes an output. The port then holds the
// integers.
static void leave_to_port(embed_firmware *self, embed_port *port, bool is_input) {
  const embed_buffer *reals = port->value.buffer;
  if (reals->uses != 2 || port->value.tensor.dtype != WICK_FLOAT32 ||
      wick_tensor_bytes(&port->value.tensor) != reals->bytes)
    return;
  int32_t time = is_input ? reals->last : reals->first;
  if (time < 1 || (size_t)time > self->step_count) return;
  embed_step *step = &self->steps[time - 1];
  if (step->scale == 0 || !step->operands[0].is_whole || !step->operands[1].is_whole) return;
  port->value.buffer = step->operands[!is_input].buffer;
  port->value.tensor.dtype = step->stored;
  port->scale = step->scale;
  port->zero_point = step->zero_point;
  step->operand_count = 0;
}

static void drop_empty_steps(embed_firmware *self) {
  size_t kept = 0;
  for (size_t i = 0; i < self->step_count; i++) {
    const embed_step *step = &self->steps[i];
    bool stays = step->is_copy && embed_final_buffer(step->operands[0].buffer) ==
                                      embed_final_buffer(step->operands[1].buffer);
    if (step->operand_count > 0 && !stays) {
      self->steps[kept++] = *step;
    } else {
      embed_definition *unused = step->stage ? step->stage->constants : step->function;
      if (unused) unused->uses--;
    }
  }
  self->step_count = kept;
  embed_find_lifetimes(self);
}

// A copy that is the last to read its source and the first to write its target.
static void merge_ends(embed_firmware *self) {
  for (size_t i = 0; i < self->step_count; i++) {
    const embed_step *step = &self->steps[i];
    if (!step->is_copy) continue;
    embed_buffer *to = step->operands[0].buffer,
                 *from = embed_final_buffer(step->operands[1].buffer);
    if (to->is_state || from->is_state || to->first != (int32_t)i + 1 || from->last != to->first)
      continue;
    to->merged = from;
    from->last = to->last;
  }
}

// Whether the steps from `time` on, up to `end`, would still be right if `fresh` were `state`.
static bool can_replace(const embed_firmware *self, const embed_buffer *state,
                        const embed_buffer *fresh, size_t end) {
  for (size_t i = (size_t)fresh->first - 1; i < end; i++) {
    const embed_step *step = &self->steps[i];
    for (int j = 0; j < step->operand_count; j++) {
      const embed_operand *operand = &step->operands[j];
      if (operand->buffer == state && !(i + 1 == (size_t)fresh->first && operand->leads &&
                                        operand->is_whole && step->operands[0].is_whole))
        return false;
    }
  }
  return true;
}

// The state's next value is computed where the state lies.
static void merge_state(embed_firmware *self) {
  for (size_t i = 0; i < self->step_count; i++) {
    const embed_step *step = &self->steps[i];
    if (!step->is_copy) continue;
    embed_buffer *state = step->operands[0].buffer, *fresh = step->operands[1].buffer;
    if (state->is_state && !fresh->is_state && !fresh->merged && fresh->first > 0 &&
        can_replace(self, state, fresh, i))
      fresh->merged = state;
  }
}

void embed_simplify(embed_firmware *self) {
  embed_find_lifetimes(self);
  for (size_t i = 0; self->request->quantizes_ports && i < self->input_count; i++)
    leave_to_port(self, &self->inputs[i], true);
  for (size_t i = 0; self->request->quantizes_ports && i < self->output_count; i++)
    leave_to_port(self, &self->outputs[i], false);
  drop_empty_steps(self);
  merge_ends(self);
  drop_empty_steps(self);
  merge_state(self);
  drop_empty_steps(self);
}
