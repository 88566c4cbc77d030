// What `wick inspect` shows of a file without compiling it: its methods, operators and weights.
#ifndef WICK_DEVTOOLS_SUMMARY_H
#define WICK_DEVTOOLS_SUMMARY_H

#include <stdbool.h>

#include "devtools/weights.h"
#include "wick/op.h"

typedef struct wick_operator_use {
  const char *name;
  size_t count;
  bool is_delegated;  // a node inside a blob, or another back end's blob as a whole
  bool is_supported;
} wick_operator_use;

typedef struct wick_value_summary {
  wick_value value;  // without data
  bool is_dynamic;
  bool is_planned;  // the exporter has given it memory, or it is a constant in the file
} wick_value_summary;

typedef struct wick_value_summaries {
  wick_value_summary *at;
  size_t count;
} wick_value_summaries;

typedef struct wick_method_summary {
  const char *name;
  wick_value_summaries inputs, outputs, attributes;  // the last are the tensors that have names
  const wick_operator_use *operators;
  size_t operator_count;
  size_t blob_count;
  uint64_t constant_bytes;  // inside blobs too; a shared weight counts each time
  uint64_t planned_bytes;   // by the exporter
} wick_method_summary;

typedef struct wick_summary {
  wick_source contents;  // of the file that is described
  size_t file_bytes, test_case_bytes;
  const wick_weight *weights;  // the largest first
  size_t weight_count;
  const wick_method_summary *methods;
  size_t method_count;
  const char *refusal;  // the operators or back ends that Wick lacks, as a sentence, or NULL
} wick_summary;

// Describes a file without compiling it, so also one that Wick cannot run.
wick_status wick_summary_open(const wick_source *source, const wick_options *options,
                              const wick_summary **summary, wick_error *error);
void wick_summary_close(const wick_summary *summary);

#endif
