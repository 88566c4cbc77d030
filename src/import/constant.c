#include "import/constant.h"

#include <string.h>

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
