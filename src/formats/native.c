#include "formats/native.h"

#include <string.h>

// Field numbers and tags of ExecuTorch's native_graph.fbs.
enum { NATIVE_VERSION, NATIVE_METHODS };
enum { METHOD_GRAPH = 1, METHOD_CONSTANTS, METHOD_OUTPUT_SPECS, METHOD_MUTABLE_BUFFERS };
enum { BODY_NODES, BODY_INPUTS, BODY_TENSORS = 3 };
enum { FX_KIND = 1, FX_TARGET, FX_INPUTS, FX_OUTPUTS };
enum { FX_CALL, FX_PLACEHOLDER, FX_RETURN };
enum { NAME_FIELD };       // of a tensor, a constant, an argument and a result
enum { TENSOR_META = 1 };  // TensorValue
enum { REF_KEY = 1, REF_META, REF_IS_MUTATED = 4 };  // NamedTensorRef
enum { SPEC_KIND = 1 };                              // OutputSpec; 0 is a result
enum { META_DTYPE, META_SIZES, META_QUANT = 3 };
enum { DIM_MIN, DIM_MAX };
enum { NAMED_ARGUMENT = 1, NAMED_IS_MUTATED };
enum { ARGUMENT_TAG, ARGUMENT_TABLE };
enum { LITERAL_VALUE, LITERAL_REFERENCE };
enum { LIST_HAS_VALUE = 1 };
enum { RESULT_ALIAS = 1, RESULT_KIND, RESULT_NAMES };
enum { GIVES_TENSOR, GIVES_TENSORS, GIVES_INT, GIVES_BOOL, GIVES_FLOAT };
enum {
  ARG_TENSOR = 1,
  ARG_NONE,
  ARG_INT,
  ARG_FLOAT,
  ARG_BOOL,
  ARG_STRING,
  ARG_DTYPE,
  ARG_INTS,
  ARG_FLOATS,
  ARG_BOOLS,
  ARG_TENSORS,
  ARG_OPTIONAL_TENSORS,
  ARG_GRAPH
};
enum { NATIVE_UINT16 = 16, NATIVE_UINT64 = 18 };

static void name_value(wick_inliner *self, const char *name, int32_t index) {
  wick_table_set(&self->by_name, wick_hash_text(name), index);
}

static wick_status find_value(wick_inliner *self, const char *name, int32_t *index) {
  *index = wick_table_get(&self->by_name, wick_hash_text(name));
  WICK_EXPECT(&self->base, *index >= 0, "a blob refers to the unknown value \"%.100s\"", name);
  return WICK_OK;
}

static wick_dtype native_dtype(uint64_t code) {
  bool is_renumbered = code >= NATIVE_UINT16 && code <= NATIVE_UINT64;
  return (wick_dtype)(is_renumbered ? code - NATIVE_UINT16 + WICK_UINT16 : code);
}

// Weights are stored row-major, and any other tensor's dim order is only a hint.
static wick_status add_tensor(wick_inliner *self, const char *name, wick_flat_table meta,
                              const char *key) {
  wick_flat_vector sizes = wick_flat_tables(meta, META_SIZES);
  wick_dtype dtype = native_dtype(wick_flat_uint(meta, META_DTYPE, 1));
  WICK_EXPECT(&self->base, sizes.count <= WICK_MAX_RANK && wick_dtype_name(dtype),
              "a tensor in a blob has rank %zu and ScalarType %d", sizes.count, (int)dtype);
  wick_pte_tensor out = {.tensor = {.dtype = dtype, .rank = (int)sizes.count},
                         .external_name = key};
  for (size_t d = 0; d < sizes.count; d++) {
    wick_flat_table size = wick_flat_table_at(sizes, d);
    if (!wick_flat_has(size, DIM_MAX)) self->obstacle = "a size with no upper bound";
    out.tensor.sizes[d] = (int64_t)wick_flat_uint(size, DIM_MAX, 8);
    out.is_dynamic |= wick_flat_uint(size, DIM_MIN, 8) != (uint64_t)out.tensor.sizes[d];
  }
  if (wick_flat_has(meta, META_QUANT)) self->obstacle = "quantized tensors";
  int32_t index = 0;
  WICK_TRY(wick_inline_tensor(self, out, &index));
  name_value(self, name, index);
  return WICK_OK;
}

static wick_status add_scalar(wick_inliner *self, wick_pte_kind kind, uint64_t bits,
                              const char *reference, int32_t *index) {
  if (*reference) return find_value(self, reference, index);
  return wick_inline_value(self, (wick_pte_value){kind, .integer = (int64_t)bits}, index);
}

// Each item is the value that `names` names, if it does, or else one of `integers`. In a list of
// optional tensors those tell instead which items are not None.
static wick_status add_list(wick_inliner *self, wick_pte_kind kind, wick_flat_vector integers,
                            wick_flat_vector names, int32_t *index) {
  bool has_integers = kind == WICK_PTE_INT_LIST;
  wick_pte_indices items = {.count = has_integers ? integers.count : names.count};
  WICK_READER_NEW(&self->base, items.at, int32_t, items.count);
  for (size_t i = 0; i < items.count; i++) {
    bool has_name = i < names.count &&
                    (kind != WICK_PTE_OPTIONAL_TENSOR_LIST || wick_flat_uint_at(integers, i));
    WICK_TRY(add_scalar(self, has_integers ? WICK_PTE_INT : WICK_PTE_NULL,
                        has_integers ? wick_flat_uint_at(integers, i) : 0,
                        has_name ? wick_flat_string_at(names, i) : "", &items.at[i]));
  }
  return wick_inline_value(self, (wick_pte_value){kind, .items = items}, index);
}

static wick_status add_tensors(wick_inliner *self, wick_flat_vector names, int32_t *index) {
  return add_list(self, WICK_PTE_TENSOR_LIST, names, names, index);
}

static wick_status add_argument(wick_inliner *self, wick_flat_table named, int32_t *index) {
  wick_flat_table argument = wick_flat_child(named, NAMED_ARGUMENT);
  wick_flat_table table = wick_flat_child(argument, ARGUMENT_TABLE);
  uint64_t tag = wick_flat_uint(argument, ARGUMENT_TAG, 1);
  wick_pte_value value = {.kind = WICK_PTE_NULL};
  switch (tag) {
    case ARG_TENSOR: return find_value(self, wick_flat_string(table, NAME_FIELD), index);
    case ARG_INT:
    case ARG_FLOAT:  // whose bits reach `real` through the union
      return add_scalar(self, tag == ARG_INT ? WICK_PTE_INT : WICK_PTE_DOUBLE,
                        wick_flat_uint(table, LITERAL_VALUE, 8),
                        wick_flat_string(table, LITERAL_REFERENCE), index);
    case ARG_BOOL:
      return add_scalar(self, WICK_PTE_BOOL, wick_flat_uint(table, LITERAL_VALUE, 1) != 0,
                        wick_flat_string(table, LITERAL_REFERENCE), index);
    case ARG_DTYPE:
      return add_scalar(self, WICK_PTE_INT,
                        (uint64_t)native_dtype(wick_flat_uint(table, LITERAL_VALUE, 1)), "", index);
    case ARG_STRING:  // A memory format is written as its name, and changes no value.
      if (strcmp(wick_flat_string(named, NAME_FIELD), "memory_format") != 0)
        value = (wick_pte_value){WICK_PTE_STRING, .string = wick_flat_string(table, LITERAL_VALUE)};
      break;
    case ARG_INTS:
      return add_list(self, WICK_PTE_INT_LIST, wick_flat_scalars(table, LITERAL_VALUE, 8),
                      wick_flat_tables(table, LITERAL_REFERENCE), index);
    case ARG_FLOATS:
    case ARG_BOOLS:
      value.kind = tag == ARG_BOOLS ? WICK_PTE_BOOL_LIST : WICK_PTE_DOUBLE_LIST;
      WICK_TRY(wick_pte_read_literals(&self->base, table, &value));
      break;
    case ARG_TENSORS: return add_tensors(self, wick_flat_tables(table, NAME_FIELD), index);
    case ARG_OPTIONAL_TENSORS:
      return add_list(self, WICK_PTE_OPTIONAL_TENSOR_LIST,
                      wick_flat_scalars(table, LIST_HAS_VALUE, 1),
                      wick_flat_tables(table, NAME_FIELD), index);
    case ARG_NONE: break;
    default: self->obstacle = tag == ARG_GRAPH ? "control flow" : "an argument of a later release";
  }
  return wick_inline_value(self, value, index);
}

// Only a node's first result can be a scalar, so the table of names has room for it.
static wick_status add_result(wick_inliner *self, wick_flat_table result, bool is_first,
                              int32_t *index) {
  const char *name = wick_flat_string(result, NAME_FIELD);
  uint64_t kind = wick_flat_uint(result, RESULT_KIND, 1);
  if (kind == GIVES_TENSORS)
    return add_tensors(self, wick_flat_tables(result, RESULT_NAMES), index);
  if (kind == GIVES_TENSOR || !is_first) return find_value(self, name, index);
  wick_pte_kind scalar = kind == GIVES_INT    ? WICK_PTE_INT
                         : kind == GIVES_BOOL ? WICK_PTE_BOOL
                                              : WICK_PTE_DOUBLE;
  WICK_TRY(add_scalar(self, scalar, 0, "", index));
  name_value(self, name, *index);
  return WICK_OK;
}

static bool is_named(wick_flat_vector arguments, size_t index, const char *name) {
  return index < arguments.count &&
         strcmp(wick_flat_string(wick_flat_table_at(arguments, index), NAME_FIELD), name) == 0;
}

// A call in place may be read as its functional twin: the exporter writes one only where nothing
// reads the old value afterwards, or for state, which is an obstacle.
static wick_native_form form_of(wick_flat_vector inputs, wick_flat_vector results) {
  if (inputs.count == 0 || results.count == 0) return WICK_NATIVE_COMPUTES;
  wick_flat_table result = wick_flat_table_at(results, 0);
  if (wick_flat_uint(result, RESULT_KIND, 1) >= GIVES_INT) return WICK_NATIVE_GIVES_SCALAR;
  if (wick_flat_uint(wick_flat_table_at(inputs, 0), NAMED_IS_MUTATED, 1))
    return WICK_NATIVE_OVERWRITES;
  return *wick_flat_string(result, RESULT_ALIAS) ? WICK_NATIVE_VIEWS : WICK_NATIVE_COMPUTES;
}

static wick_status add_call(wick_inliner *self, wick_flat_table node) {
  wick_flat_vector inputs = wick_flat_tables(node, FX_INPUTS);
  wick_flat_vector results = wick_flat_tables(node, FX_OUTPUTS);
  wick_pte_indices args = {0};
  WICK_READER_NEW(&self->base, args.at, int32_t, inputs.count + results.count);
  for (size_t i = 0; i < inputs.count; i++) {
    // An `out` overload has no dtype, layout, device and pin_memory, which come in that order.
    if (is_named(inputs, i + 3, "pin_memory")) {
      i += 3;
      continue;
    }
    WICK_TRY(add_argument(self, wick_flat_table_at(inputs, i), &args.at[args.count++]));
  }
  if (self->obstacle) return WICK_OK;
  for (size_t i = 0; i < results.count; i++) {
    WICK_TRY(add_result(self, wick_flat_table_at(results, i), i == 0, &args.at[args.count++]));
  }
  wick_native_name name =
      wick_native_operator(wick_flat_string(node, FX_TARGET), form_of(inputs, results));
  return wick_inline_call(self, name.text, args.at, args.count);
}

static wick_status add_returns(wick_inliner *self, wick_flat_table node, wick_pte_indices outputs) {
  wick_flat_vector results = wick_flat_tables(node, FX_INPUTS);
  WICK_EXPECT(&self->base, results.count == outputs.count,
              "a blob gives %zu outputs, but its call has %zu", results.count, outputs.count);
  for (size_t i = 0; i < results.count; i++) {
    int32_t result = 0;
    WICK_TRY(add_argument(self, wick_flat_table_at(results, i), &result));
    WICK_TRY(wick_inline_move(self, result, outputs.at[i]));
  }
  return WICK_OK;
}

static wick_status add_named_tensors(wick_inliner *self, wick_flat_vector tensors,
                                     wick_flat_vector constants) {
  for (size_t i = 0; i < tensors.count; i++) {
    wick_flat_table table = wick_flat_table_at(tensors, i);
    WICK_TRY(add_tensor(self, wick_flat_string(table, NAME_FIELD),
                        wick_flat_child(table, TENSOR_META), NULL));
  }
  for (size_t i = 0; i < constants.count; i++) {
    wick_flat_table table = wick_flat_table_at(constants, i);
    WICK_TRY(add_tensor(self, wick_flat_string(table, NAME_FIELD), wick_flat_child(table, REF_META),
                        wick_flat_string(table, REF_KEY)));
  }
  return WICK_OK;
}

static bool has_state(wick_flat_table method) {
  wick_flat_vector specs = wick_flat_tables(method, METHOD_OUTPUT_SPECS);
  bool found = wick_flat_tables(method, METHOD_MUTABLE_BUFFERS).count > 0;
  for (size_t i = 0; i < specs.count; i++)
    found |= wick_flat_uint(wick_flat_table_at(specs, i), SPEC_KIND, 1) != 0;
  wick_flat_vector constants = wick_flat_tables(method, METHOD_CONSTANTS);
  for (size_t i = 0; i < constants.count; i++)
    found |= wick_flat_uint(wick_flat_table_at(constants, i), REF_IS_MUTATED, 1) != 0;
  return found;
}

static wick_status add_body(wick_inliner *self, wick_flat_table method, wick_pte_indices args) {
  wick_reader *base = &self->base;
  wick_flat_table body = wick_flat_child(method, METHOD_GRAPH);
  wick_flat_vector nodes = wick_flat_tables(body, BODY_NODES);
  wick_flat_vector inputs = wick_flat_tables(body, BODY_INPUTS);
  wick_flat_vector tensors = wick_flat_tables(body, BODY_TENSORS);
  wick_flat_vector constants = wick_flat_tables(method, METHOD_CONSTANTS);
  WICK_EXPECT(base, inputs.count <= args.count, "a blob takes %zu inputs, but its call has %zu",
              inputs.count, args.count);
  if (!wick_table_init(&self->by_name, base->arena,
                       nodes.count + inputs.count + tensors.count + constants.count))
    return wick_memory_failure(base->arena->memory, base->error);
  WICK_TRY(add_named_tensors(self, tensors, constants));
  for (size_t i = 0; i < inputs.count; i++)
    name_value(self, wick_flat_string_at(inputs, i), args.at[i]);
  wick_pte_indices outputs = {args.at + inputs.count, args.count - inputs.count};
  for (size_t i = 0; i < nodes.count && !self->obstacle; i++) {
    wick_flat_table node = wick_flat_table_at(nodes, i);
    uint64_t kind = wick_flat_uint(node, FX_KIND, 1);
    if (kind == FX_CALL) WICK_TRY(add_call(self, node));
    if (kind == FX_RETURN) WICK_TRY(add_returns(self, node, outputs));
  }
  return WICK_OK;
}

wick_status wick_native_inline(wick_inliner *self, const wick_pte_delegate *delegate,
                               wick_pte_indices args) {
  wick_bytes blob = delegate->blob;
  wick_flat_table root = wick_flat_open(&self->base.flat, blob);
  WICK_EXPECT(&self->base, wick_bytes_have(blob, 4, "NPTG"), "a blob lacks its identifier");
  wick_flat_table method = wick_flat_table_at(wick_flat_tables(root, NATIVE_METHODS), 0);
  self->obstacle = has_state(method) ? "a mutable buffer or input" : NULL;
  if (strncmp(wick_flat_string(root, NATIVE_VERSION), "1.", 2) != 0)
    self->obstacle = "the format of a later release";
  return self->obstacle ? WICK_OK : add_body(self, method, args);
}
