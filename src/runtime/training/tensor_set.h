// The caller's named tensors, checked, copied and indexed by name.
#ifndef WICK_RUNTIME_TRAINING_TENSOR_SET_H
#define WICK_RUNTIME_TRAINING_TENSOR_SET_H

#include "base/table.h"
#include "base/tensor.h"
#include "wick/train.h"

typedef struct wick_tensor_set {
  char **names;
  wick_tensor *tensors;  // with the caller's elements
  wick_table by_name;
  size_t count;
} wick_tensor_set;

wick_status wick_tensor_set_read(const wick_named_tensor *given, size_t count, wick_arena *arena,
                                 wick_tensor_set *set, wick_error *error);

// The index of that name, or -1. `*key` is then where `by_name` has room for it.
int32_t wick_tensor_set_find(const wick_tensor_set *set, const char *name, uint64_t *key);

#endif
