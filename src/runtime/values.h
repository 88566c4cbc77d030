// Describes a method's inputs and outputs as public wick_values, and checks the caller's by them.
#ifndef WICK_RUNTIME_VALUES_H
#define WICK_RUNTIME_VALUES_H

#include "formats/pte.h"
#include "ops/core/value.h"

// Describes some of a file's values in memory from `arena`. NULL when that runs out.
wick_value *wick_values_describe(const wick_pte_method *method, wick_pte_indices indices,
                                 wick_arena *arena);

// Checks a caller's value against what a method takes or gives. `role` is "input" or "output
// buffer". For a tensor this also fills `tensor`.
typedef struct wick_value_role {
  const char *role, *method;
  size_t index;
  bool is_dynamic;  // a tensor may be smaller than at export, and a number may be another
} wick_value_role;
wick_status wick_value_check(const wick_value *given, const wick_value *wanted,
                             wick_value_role role, wick_tensor *tensor, wick_error *error);

// The same for a buffer that is to be written, and so may have no stride of 0.
wick_status wick_value_check_buffer(const wick_value *given, const wick_value *wanted,
                                    wick_value_role role, wick_tensor *tensor, wick_error *error);

// Whether a tensor's first element lies in that memory. `bytes` may be negative, for none.
static inline bool wick_lies_in(const wick_tensor *tensor, const void *memory, int64_t bytes) {
  return bytes > 0 && (uintptr_t)tensor->data - (uintptr_t)memory < (uint64_t)bytes &&
         wick_numel(tensor) > 0;
}

#endif
