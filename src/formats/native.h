// The blobs of CpuBackend and NativeBackend. Each is a graph of ATen calls over named values, and
// so needs no importer of its own: it becomes instructions of the method that calls it.
#ifndef WICK_FORMATS_NATIVE_H
#define WICK_FORMATS_NATIVE_H

#include "formats/pte.h"

// Replaces each call of a delegate that `is_inlined`, or sets its `obstacle`. The caller must check
// the kinds of the new lists' items.
wick_status wick_native_inline(wick_pte_method *method, uint64_t *items_left, wick_arena *arena,
                               wick_error *error);

// The name that a .pte file gives a node's target: "aten::add.out" for "torch.ops.aten.add.Tensor".
typedef enum wick_native_form {
  WICK_NATIVE_COMPUTES,
  WICK_NATIVE_VIEWS,
  WICK_NATIVE_OVERWRITES,
  WICK_NATIVE_GIVES_SCALAR,
} wick_native_form;
typedef struct wick_native_name {
  char text[128];
} wick_native_name;
wick_native_name wick_native_operator(const char *target, wick_native_form form);

#endif
