#include "import/import.h"

#include <string.h>

#include "import/vulkan/operators.h"
#include "ops/ops.h"

const wick_op *wick_import_op(const wick_op *const *ops, const char *name,
                              const char **found_name) {
  const wick_op *op = wick_op_find(ops, name, found_name);
  return op ? op : wick_op_find(wick_vulkan_ops, name, found_name);
}

wick_operand wick_import_scalar(const wick_pte_value *value) {
  switch (value->kind) {
    case WICK_PTE_INT: return (wick_operand){.kind = WICK_INT, .integer = value->integer};
    case WICK_PTE_BOOL: return (wick_operand){.kind = WICK_BOOLEAN, .integer = value->integer};
    case WICK_PTE_DOUBLE: return (wick_operand){.kind = WICK_DOUBLE, .real = value->real};
    case WICK_PTE_STRING: return (wick_operand){.kind = WICK_STRING, .string = value->string};
    default: return (wick_operand){.kind = WICK_NONE};
  }
}

wick_ir_value *wick_import_constant(wick_graph *graph, const wick_tensor *layout,
                                    wick_bytes bytes) {
  wick_tensor tensor = *layout;
  uint64_t size = (uint64_t)wick_tensor_bytes(&tensor);
  if (size > bytes.size) {
    wick_graph_note(graph, WICK_FAIL_DAMAGED(wick_graph_error(graph),
                                             "a constant of shape %s has only %zu bytes",
                                             wick_shape(&tensor).text, bytes.size));
    return NULL;
  }
  tensor.data = (void *)bytes.data;
  size_t alignment = wick_dtypes[wick_dtypes[tensor.dtype].component].size;
  if ((uintptr_t)bytes.data % alignment == 0) return wick_graph_tensor(graph, &tensor);
  wick_ir_value *copy = wick_graph_constant(graph, &tensor);
  if (copy) memcpy(wick_ir_tensor(copy)->data, bytes.data, (size_t)size);
  return copy;
}

const wick_named_entry *wick_import_find(const wick_import *import, const char *key) {
  const wick_named_entry *entry = wick_named_data_find(import->external, key);
  return entry ? entry : wick_named_data_find(&import->pte->named_data, key);
}

wick_bytes wick_import_bytes(const wick_import *import, wick_stored stored) {
  const wick_named_entry *entry = stored.key ? wick_import_find(import, stored.key) : NULL;
  return entry ? entry->bytes : stored.bytes;
}

const wick_named_entry *wick_import_named(const wick_import *import, wick_graph *graph,
                                          const char *key) {
  const wick_named_entry *entry = wick_import_find(import, key);
  if (entry) return entry;
  const char *remedy =
      import->external ? "and the data given does not hold it" : "so give its .ptd file as data";
  wick_graph_note(graph,
                  WICK_FAIL(wick_graph_error(graph), WICK_BAD_ARGUMENT,
                            "the weight \"%.200s\" is stored outside the model, %s", key, remedy));
  return NULL;
}
