#include "program/noise.h"

#include <math.h>
#include <string.h>

#include "base/table.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "program/arguments.h"
#include "program/pte_writer.h"
#include "program/survey.h"

#define SMALLEST_NORMAL_HALF 0x1p-14  // below which its steps no longer shrink

// By `step` at most.
static double moved(noise *self, double x, double step) {
  if (self->kind == NOISE_COARSE)
    return fabs(x) < SURVEY_SMALLEST_TAME ? 0 : x - remainder(x, exp2(logb(step)));
  return x + ((double)(wick_mix(++self->draws) >> 11) * 0x1p-52 - 1) * step;
}

static void add_to_part(noise *self, const wick_tensor *t, double hidden) {
  double share = (wick_item_size(t) < 4 ? 2e-2 : 2e-5) / (self->kind == NOISE_FAINT ? 100 : 1);
  double least = t->dtype == WICK_FLOAT16 ? SMALLEST_NORMAL_HALF : 0;
  for (int64_t i = 0, count = wick_numel(t); i < count; i++) {
    int64_t at = wick_offset_of(t, i);
    double x = wick_load_real(t, at), magnitude = fmax(fabs(x), hidden);
    if (magnitude > 0 && isfinite(x))
      wick_store_real(t, at, moved(self, x, share * fmax(magnitude, least)));
  }
}

void noise_add(noise *self, const wick_tensor *t, double hidden) {
  if (wick_dtype_category(t->dtype) < WICK_CATEGORY_FLOAT) return;
  for (int i = 0; i <= wick_dtype_is_complex(t->dtype); i++) {
    wick_tensor part = wick_complex_part(t, i);
    add_to_part(self, &part, hidden);
  }
}

static void *duplicate(wick_arena *arena, const void *data, size_t bytes) {
  void *copy = listing_require_memory(wick_arena_data(arena, (int64_t)bytes));
  return bytes ? memcpy(copy, data, bytes) : copy;
}

wick_source noise_write_file(noise *self, const wick_pte_method *method) {
  wick_arena *arena = NULL;
  FUZZ_REQUIRE(wick_heap_arena_open(&arena, NULL) == WICK_OK, "the harness is out of memory");
  wick_pte_method noisy = *method;
  noisy.values = duplicate(arena, method->values, method->value_count * sizeof *method->values);
  for (size_t i = 0; i < noisy.value_count; i++) {
    wick_pte_value *value = &noisy.values[i];
    if (value->kind != WICK_PTE_TENSOR || !value->tensor->tensor.data) continue;
    wick_pte_tensor *constant = duplicate(arena, value->tensor, sizeof *constant);
    wick_tensor *t = &constant->tensor;
    t->data = duplicate(arena, t->data, (size_t)wick_tensor_bytes(t));
    noise_add(self, t, 0);
    value->tensor = constant;
  }
  wick_source file = pte_write(&noisy);
  wick_arena_free(arena);
  return file;
}

void noise_after_step(const wick_call *call, void *self) {
  // It takes the logarithm of a sum that includes 1, however near to 0 the result lies.
  double hidden = call->step->op == &wick_op_log_softmax;
  for (int i = 0; i < call->step->outs.count; i++) {
    const wick_tensor *out = wick_operand_tensor(call->operands[call->step->outs.at[i]]);
    if (out) noise_add(self, out, hidden);
  }
}
