// The flash and the stack that a firmware will need. Data is exact. For code, only the firmware's
// compiler can tell: these figures are GCC's for a Cortex-M.
#include <string.h>

#include "backends/mcu/firmware.h"

enum {
  STAGE_BYTES = 72,  // of a wick_stage with 32-bit pointers
  CALL_BYTES = 8,
  ARGUMENT_BYTES = 5,
  FRAME_BYTES = 96,     // of a loop, of the run itself, or of one stage of a line-buffered group
  LIBRARY_FRAME = 128,  // for memmove, expm1f and their like
};

typedef struct cost {
  const char *name;
  int code_bytes, stack_bytes;
} cost;

static cost cost_of(const char *name) {
  static const cost costs[] = {
#define COST(kernel, code, stack) {#kernel, code, stack},
#include "backends/mcu/costs.def"
#undef COST
  };
  for (size_t i = 0; name && i < WICK_COUNT(costs); i++) {
    if (strcmp(costs[i].name, name) == 0) return costs[i];
  }
  return (cost){NULL, 0, 0};
}

// Whether `name` is new to the list, which ends with NULL and has room.
static bool note(const char **seen, const char *name) {
  while (*seen && name && strcmp(*seen, name) != 0) seen++;
  bool is_new = name && !*seen;
  if (is_new) *seen = name;
  return is_new;
}

void embed_estimate(const embed_firmware *self, wick_embedded *result) {
  const char **seen = WICK_NEW(self->arena, const char *, 2 * self->step_count + 2);
  int64_t deepest = 0, nesting = 0;
  for (size_t i = self->step_count; i-- > 0;) {
    const embed_step *step = &self->steps[i];
    const embed_stage *stage = step->stage;
    int64_t stack = FRAME_BYTES + (step->takes_scratch ? 2 * FRAME_BYTES : 0);
    if (stage) {
      const char *names[] = {"wick_stages_run", stage->kernel, stage->epilogue};
      stack = nesting * FRAME_BYTES;
      for (size_t j = 0; j < WICK_COUNT(names); j++) {
        stack += cost_of(names[j]).stack_bytes;
        if (note(seen, names[j])) result->code_bytes += cost_of(names[j]).code_bytes;
      }
    }
    nesting = stage && stage->is_fed ? nesting + 1 : 0;
    result->code_bytes += stage ? STAGE_BYTES : CALL_BYTES + ARGUMENT_BYTES * step->operand_count;
    deepest = wick_max(deepest, stack);
  }
  result->stack_bytes = FRAME_BYTES / 2 + deepest + LIBRARY_FRAME;
  for (size_t i = 0; i < self->definition_count; i++) {
    if (self->definitions[i]->uses == 0) continue;
    result->weight_bytes += self->definitions[i]->data_bytes;
    result->code_bytes += self->definitions[i]->code_bytes;
  }
}
