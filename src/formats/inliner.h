// Some back ends' blobs are lists of ATen calls, and so need no importer of their own: they become
// instructions of the method that calls them. This is what their readers share.
#ifndef WICK_FORMATS_INLINER_H
#define WICK_FORMATS_INLINER_H

#include "formats/pte.h"

typedef struct wick_inliner {
  wick_reader base;         // over the present blob
  wick_pte_method *method;  // whose values, operators and instructions grow
  wick_table by_name;       // for a blob that names its values
  const char *obstacle;     // see wick_pte_delegate
} wick_inliner;

// Adds a blob's calls, or sets the `obstacle`. `args` holds its inputs, and then its outputs.
typedef wick_status wick_blob_inliner(wick_inliner *self, const wick_pte_delegate *delegate,
                                      wick_pte_indices args);

// Replaces each call of a delegate that `is_inlined`. The caller must check the kinds of the new
// lists' items.
wick_status wick_inline_blobs(wick_pte_method *method, wick_blob_inliner *inline_blob,
                              uint64_t *items_left, wick_arena *arena, wick_error *error);

wick_status wick_inline_value(wick_inliner *self, wick_pte_value value, int32_t *index);

// Checks the sizes, and makes the tensor row-major.
wick_status wick_inline_tensor(wick_inliner *self, wick_pte_tensor tensor, int32_t *index);

// These copy `name` and `args`.
wick_status wick_inline_call(wick_inliner *self, const char *name, const int32_t *args,
                             size_t count);
wick_status wick_inline_move(wick_inliner *self, int32_t from, int32_t to);

#endif
