// The blobs of CpuBackend and NativeBackend: graphs of ATen calls over named values.
#ifndef WICK_FORMATS_NATIVE_H
#define WICK_FORMATS_NATIVE_H

#include "formats/inliner.h"

wick_blob_inliner wick_native_inline;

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
