// A method as its file gives it: each instruction is one call, on tensors at their planned offsets.
// It uses the readers and the operators of the rest of Wick, but has no graph and no plan of its
// own, for which a small firmware has no room.
#ifndef WICK_MCU_LOADER_LOADER_H
#define WICK_MCU_LOADER_LOADER_H

#include "formats/pte.h"
#include "ops/core/op.h"
#include "wick/device.h"

// A copy between two layouts, before or after a call. One side is the file's tensor, and the other
// stands in for it.
typedef struct wick_device_move {
  struct wick_device_move *next;
  wick_tensor own;
  wick_operand operand;  // for `own`
  const wick_tensor *declared;
  const wick_tensor
      *base;  // `own` lies `offset` bytes into this, or if it is NULL, into the scratch
  size_t offset;
  bool is_result;
} wick_device_move;

typedef struct wick_device_step {
  wick_step step;
  bool runs;  // a view only moves
  wick_device_move *moves;
  size_t scratch_offset, packed_offset;
} wick_device_step;

struct wick_device_model {
  wick_cpu_context cpu;
  wick_operand **operands;  // the file's values, and then what stands in for them
  wick_device_step *steps;
  size_t step_count;
  char *scratch;
  wick_value *ports;  // the inputs, and then the outputs
  size_t input_count, output_count;
};

typedef struct wick_device_loader {
  wick_device_model *model;
  const wick_pte_method *method;
  const wick_op *const *operators;
  wick_arena *arena;
  wick_error *error;
  int32_t operand_count;
  int64_t scratch_bytes, packed_bytes;
} wick_device_loader;

static inline wick_id wick_device_add_operand(wick_device_loader *self, wick_operand *operand) {
  self->model->operands[self->operand_count] = operand;
  return self->operand_count++;
}

static inline int64_t wick_device_align(int64_t bytes) {
  return (bytes + WICK_ALIGNMENT - 1) & -(int64_t)WICK_ALIGNMENT;
}

// Checks a call, and finds the copies that it needs. Variables have no data yet, and their offsets
// count from one start.
wick_status wick_device_prepare(wick_device_loader *loader, size_t index);

#endif
