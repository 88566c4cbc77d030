// A .pte file as plain structs, in which every index is in range and every tensor's data is whole.
// Names and data point into the file.
#ifndef WICK_FORMATS_PTE_H
#define WICK_FORMATS_PTE_H

#include "formats/named_data.h"

// The tags of the schema's KernelTypes.
typedef enum wick_pte_kind {
  WICK_PTE_NULL = 1,
  WICK_PTE_INT,
  WICK_PTE_BOOL,
  WICK_PTE_DOUBLE,
  WICK_PTE_TENSOR,
  WICK_PTE_STRING,
  WICK_PTE_INT_LIST,
  WICK_PTE_DOUBLE_LIST,
  WICK_PTE_BOOL_LIST,
  WICK_PTE_TENSOR_LIST,
  WICK_PTE_OPTIONAL_TENSOR_LIST,
} wick_pte_kind;

// Indices into a method's values.
typedef struct wick_pte_indices {
  int32_t *at;
  size_t count;
} wick_pte_indices;

typedef struct wick_pte_tensor {
  wick_tensor tensor;         // `data` is a constant's value, or a planned tensor's first one
  int order[WICK_MAX_RANK];   // strides alone leave the place of size-1 dimensions open
  const char *name;           // of a buffer or a weight, or NULL if the file gives none
  const char *external_name;  // set if that value is in a .ptd file instead
  bool is_dynamic;            // the sizes are upper bounds
  bool is_planned;
  uint32_t memory_id;
  uint64_t offset;
} wick_pte_tensor;

static inline wick_stored wick_pte_stored(const wick_pte_tensor *declared) {
  const wick_tensor *t = &declared->tensor;
  return (wick_stored){{t->data, t->data ? (size_t)wick_tensor_bytes(t) : 0},
                       declared->external_name};
}

typedef struct wick_pte_value {
  wick_pte_kind kind;
  union {
    int64_t integer;  // also a Bool
    double real;
    const char *string;
    wick_pte_tensor *tensor;
    wick_pte_indices items;  // an IntList or a list of tensors; -1 is None
    struct {
      struct wick_pte_value *at;
      size_t count;
    } literals;  // a DoubleList or a BoolList
  };
} wick_pte_value;

static inline bool wick_pte_is_number(const wick_pte_value *value) {
  return value->kind >= WICK_PTE_INT && value->kind <= WICK_PTE_DOUBLE;
}

static inline bool wick_pte_has_literals(const wick_pte_value *value) {
  return value->kind == WICK_PTE_DOUBLE_LIST || value->kind == WICK_PTE_BOOL_LIST;
}

static inline bool wick_pte_has_items(const wick_pte_value *value) {
  return value->kind >= WICK_PTE_INT_LIST && !wick_pte_has_literals(value);
}

static inline size_t wick_pte_list_length(const wick_pte_value *list) {
  return wick_pte_has_literals(list) ? list->literals.count : list->items.count;
}

// The tags of the schema's InstructionArguments.
typedef enum wick_pte_opcode {
  WICK_PTE_KERNEL = 1,
  WICK_PTE_DELEGATE,
  WICK_PTE_MOVE,        // from args[0] to args[1]
  WICK_PTE_JUMP_FALSE,  // on args[0]
  WICK_PTE_FREE,
} wick_pte_opcode;

typedef struct wick_pte_instruction {
  wick_pte_opcode opcode;
  size_t target;  // the index of the operator, the delegate, or the instruction to jump to
  wick_pte_indices args;
} wick_pte_instruction;

// A wick_blob_reader fills in what follows `blob`.
typedef struct wick_pte_delegate {
  const char *backend;
  wick_bytes blob;
  const struct wick_blob *contents;
  uint64_t item_count;   // of its vectors and strings, which each call of it will go through
  bool is_inlined;       // its calls have become instructions of the method: see inliner.h
  const char *obstacle;  // what kept them from that, as a phrase; the method is then incomplete
} wick_pte_delegate;

typedef struct wick_pte_method {
  const char *name;
  wick_pte_value *values;
  size_t value_count;
  wick_pte_indices inputs, outputs;
  wick_pte_instruction *instructions;  // of all chains, in order
  size_t instruction_count;
  const char **operators;  // such as "aten::add.out"; these names are in the arena
  size_t operator_count;
  wick_pte_delegate *delegates;
  size_t delegate_count;
  int64_t planned_bytes;
} wick_pte_method;

typedef struct wick_pte {
  wick_pte_method *methods;
  size_t method_count;
  wick_named_data named_data;
} wick_pte;

static inline bool wick_is_pte(wick_bytes file) { return wick_bytes_have(file, 4, "ET12"); }

// Reads the blobs of a method whose instructions have been read, and may replace their calls. It
// spends `items_left`, which keeps the work linear in the file's size.
typedef wick_status wick_blob_reader(wick_reader *reader, wick_pte_method *method,
                                     uint64_t *items_left);

// Takes a .bpte bundle too. Without `read_blobs`, as in a WICK_DEVICE build, blobs stay unread.
wick_status wick_pte_read(wick_bytes file, wick_blob_reader *read_blobs, wick_arena *arena,
                          wick_pte *pte, wick_error *error);

// Fills a DoubleList or a BoolList, whose kind is set, from the first field of `table`.
wick_status wick_pte_read_literals(wick_reader *reader, wick_flat_table table, wick_pte_value *out);

#endif
