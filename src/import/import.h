// From a checked file to a graph.
#ifndef WICK_IMPORT_IMPORT_H
#define WICK_IMPORT_IMPORT_H

#include "formats/pte.h"
#include "ir/graph.h"

typedef struct wick_import {
  const wick_pte *pte;
  const wick_named_data *external;  // the .ptd files, or NULL
  const wick_op *const *ops;
} wick_import;

// Remedies, which follow "export it".
#define WICK_EXPORT_AGAIN "with XnnpackPartitioner or with no partitioner"
#define WICK_WITHOUT_TORCHAO \
  "with qmode 8da4w, and without the torchao kernels or use_moe_quantized_op"

// torchao's _linear_8bit_act_4bit_weight, _embedding_4bit and the like.
bool wick_takes_torchao_blob(const char *name);

// Fails with all the operators and back ends that the file needs and Wick lacks, or with
// a fault of its exporter.
wick_status wick_import_check(const wick_import *import, wick_arena *arena, wick_error *error);

// A value that is neither a tensor nor a list, as an operand. Those give None.
wick_operand wick_import_scalar(const wick_pte_value *value);

#endif
