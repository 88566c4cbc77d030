// Which value was last written to each part of a method's planned memory.
#ifndef WICK_IMPORT_EXECUTORCH_WRITES_H
#define WICK_IMPORT_EXECUTORCH_WRITES_H

#include "base/memory.h"
#include "formats/pte.h"
#include "ops/order/keys.h"

// The planned tensors' ends cut memory into stretches, which are the leaves of a binary tree. So a
// write or a question costs a logarithm, however many tensors overlap.
typedef struct wick_writes {
  wick_ranked *cuts;
  size_t cut_count, leaves;
  struct wick_write_mark *covers, *touches;  // for each node: the last write of all of it, of any
  int32_t time;
} wick_writes;

// An empty tensor has no place: its offset may be anyone's.
static inline bool wick_has_place(const wick_pte_tensor *declared) {
  return declared && declared->is_planned && wick_numel(&declared->tensor) > 0;
}

static inline int64_t wick_place_of(const wick_pte_tensor *declared) {
  return (int64_t)((declared->offset ^ (uint64_t)declared->memory_id << 48) & INT64_MAX >> 1);
}

static inline int64_t wick_end_of(const wick_pte_tensor *declared) {
  return wick_place_of(declared) + wick_tensor_bytes(&declared->tensor);
}

bool wick_writes_init(wick_writes *self, const wick_pte_method *method, wick_arena *arena);

void wick_writes_note(wick_writes *self, const wick_pte_tensor *declared, int32_t value);

// The value that was last written anywhere between two cuts, or -1.
int32_t wick_writes_last(const wick_writes *self, int64_t begin, int64_t end);

// The cut after this one.
int64_t wick_writes_next_cut(const wick_writes *self, int64_t cut);

#endif
