#include <string.h>

#include "mcu_loader/loader.h"
#include "ops/core/call.h"

// wick_copy would bring the casts between all dtypes into the firmware.
static void copy(const wick_tensor *to, const wick_tensor *from) {
  size_t size = (size_t)wick_item_size(to), count = (size_t)wick_numel(to);
  if (wick_same_layout(to, from)) {
    if (to->data != from->data && count > 0) memmove(to->data, from->data, count * size);
    return;
  }
  size_t at[WICK_MAX_RANK] = {0};
  char *target = to->data, *source = from->data;
  while (count-- > 0) {
    memmove(target, source, size);
    for (int d = to->rank - 1; d >= 0; d--) {
      ptrdiff_t steps = ++at[d] < (size_t)to->sizes[d] ? 1 : 1 - (ptrdiff_t)at[d];
      target += steps * (ptrdiff_t)to->strides[d] * (ptrdiff_t)size;
      source += steps * (ptrdiff_t)from->strides[d] * (ptrdiff_t)size;
      if (steps == 1) break;
      at[d] = 0;
    }
  }
}

wick_status wick_device_run(wick_device_model *model, wick_error *error) {
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the model is NULL");
  for (size_t i = 0; i < model->step_count; i++) {
    const wick_device_step *step = &model->steps[i];
    const wick_device_move *move = step->moves;
    for (; move && !move->is_result; move = move->next) copy(&move->own, move->declared);
    wick_call call = {&step->step, model->operands, &model->cpu,
                      model->scratch + step->scratch_offset, error};
    if (step->runs) WICK_TRY(wick_call_run(&call));
    for (; move; move = move->next) copy(move->declared, &move->own);
  }
  return WICK_OK;
}

const wick_value *wick_device_input(const wick_device_model *model, size_t index) {
  return model && index < model->input_count ? &model->ports[index] : NULL;
}

const wick_value *wick_device_output(const wick_device_model *model, size_t index) {
  return model && index < model->output_count ? &model->ports[model->input_count + index] : NULL;
}
