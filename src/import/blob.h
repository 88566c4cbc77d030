// A delegate's blob as everything but its own importer sees it, whichever back end it was made for.
#ifndef WICK_IMPORT_BLOB_H
#define WICK_IMPORT_BLOB_H

#include "formats/inliner.h"
#include "import/import.h"

struct wick_importer;

typedef struct wick_blob_operator {
  const char *name;
  size_t count;
  bool is_supported;
} wick_blob_operator;

typedef struct wick_blob_port {
  uint32_t argument;  // of the delegate call; the data-flow analysis checks it
  bool is_input, is_output;
} wick_blob_port;

typedef struct wick_blob_weight {
  wick_stored stored;
  const wick_tensor *tensor;
  const char *name, *reader;  // or NULL; the reader is the first operator that takes it
  bool is_4bit;
} wick_blob_weight;

// A mistake of ExecuTorch's exporter that shows in the file.
typedef struct wick_exporter_fault {
  const char *problem, *remedy;
} wick_exporter_fault;

// It is empty if Wick does not know the back end, or has inlined the blob's calls.
typedef struct wick_blob {
  const struct wick_delegate *delegate;
  const void *graph;  // in that delegate's own structs
  wick_blob_operator *operators;
  wick_blob_port *ports;
  wick_blob_weight *weights;
  size_t operator_count, port_count, weight_count;
} wick_blob;

// A row of the table in delegates.c.
typedef struct wick_delegate {
  const char *backend;  // its id in a file
  // Checks the blob's bytes, fills `blob`, and sets the `item_count` of `source`.
  wick_status (*read)(wick_reader *reader, wick_pte_delegate *source, wick_blob *blob);
  // Gives NULL for a sound call. The function is optional.
  const wick_exporter_fault *(*find_fault)(const wick_import *import, const wick_pte_method *method,
                                           const wick_blob *blob, wick_pte_indices args);
  // Reads a call's inputs, adds the blob's nodes, and writes the call's outputs.
  wick_status (*import)(struct wick_importer *importer, const wick_blob *blob,
                        wick_pte_indices args);
  wick_blob_inliner *inline_blob;  // in place of the other functions
} wick_delegate;

// NULL if the instruction calls no delegate.
static inline const wick_blob *wick_called_blob(const wick_pte_method *method,
                                                const wick_pte_instruction *call) {
  return call->opcode == WICK_PTE_DELEGATE ? method->delegates[call->target].contents : NULL;
}

#endif
