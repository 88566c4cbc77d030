// The exporter narrows dtypes for the GPU, and this widens them again. With `force_fp16` a tensor
// still tells that it was float32. An int32 tensor does not tell whether it was int64, so all are
// taken as int64, and the call's outputs are cast to what the method declares.
#include "formats/vulkan.h"

#include "formats/vulkan_calls.h"

// The header before the flatbuffer, and the field numbers and tags of ExecuTorch's vkgraph schema.
enum { GRAPH_AT = 10, GRAPH_SIZE_AT = 14, BYTES_AT = 18, BYTES_SIZE_AT = 22, HEADER_SIZE = 30 };
enum { VK_CHAIN = 1, VK_VALUES, VK_INPUTS, VK_OUTPUTS, VK_CONSTANTS };
enum { VK_CALL_NAME = 1, VK_CALL_ARGS };
enum { VK_VALUE_TAG, VK_VALUE_TABLE };
enum { VK_CONTENTS };  // of a scalar, a string or a list
enum { VK_DATATYPE, VK_DIMS, VK_CONSTANT_ID, VK_STAGING_DATATYPE = 6 };
enum { VK_BYTES_OFFSET, VK_BYTES_LENGTH, VK_BYTES_KEY };
enum {
  VK_NULL = 1,
  VK_INT,
  VK_DOUBLE,
  VK_BOOL,
  VK_TENSOR,
  VK_INTS,
  VK_DOUBLES,
  VK_BOOLS,
  VK_LIST,
  VK_STRING,
  VK_SYMINT
};
enum { VK_UNSET = 127 };

enum { MOST_SLOTS = 32 };        // of a call
enum { STATE_MEMORY = 0x3FFF };  // the id of no file's planned buffer

// What one of the blob's ids stands for.
typedef struct vk_binding {
  int32_t value;     // of the method
  wick_dtype dtype;  // as which a call reads that tensor
  bool is_bound;
  bool is_stored;    // in the blob: a constant, or a buffer
  bool may_be_wide;  // float16 that may have been float32
  bool is_read;
} vk_binding;

typedef struct vk_reader {
  wick_inliner *inliner;
  wick_reader *base;
  wick_flat_vector values, constants;
  wick_bytes bytes;  // of the constants that are inline
  vk_binding *bindings;

  // Of the present call.
  wick_vulkan_call call;
  bool is_dynamic, has_halves;
} vk_reader;

typedef struct vk_value {
  uint64_t tag;
  wick_flat_table table;
  vk_binding *binding;
} vk_value;

static wick_status open_value(vk_reader *self, wick_flat_vector ids, size_t i, vk_value *value) {
  uint64_t id = wick_flat_uint_at(ids, i);
  WICK_EXPECT(self->base, id < self->values.count, "a blob refers to a value that it lacks");
  wick_flat_table entry = wick_flat_table_at(self->values, id);
  *value = (vk_value){wick_flat_uint(entry, VK_VALUE_TAG, 1),
                      wick_flat_child(entry, VK_VALUE_TABLE), &self->bindings[id]};
  return WICK_OK;
}

// NULL for a value of another kind.
static wick_pte_tensor *tensor_at(const vk_reader *self, int32_t index) {
  const wick_pte_value *value = &self->inliner->method->values[index];
  return value->kind == WICK_PTE_TENSOR ? value->tensor : NULL;
}

static wick_status add_number(vk_reader *self, wick_pte_kind kind, uint64_t bits, int32_t *index) {
  return wick_inline_value(self->inliner, (wick_pte_value){kind, .integer = (int64_t)bits}, index);
}

// A dtype that the staging buffer has is the one from before `force_fp16`.
static wick_status read_layout(vk_reader *self, wick_flat_table table, wick_tensor *out) {
  static const uint8_t dtypes[] = {WICK_BOOL,    WICK_UINT8,   WICK_INT8,    WICK_INT32,
                                   WICK_FLOAT16, WICK_FLOAT32, WICK_FLOAT64, WICK_INT64};
  uint64_t code = wick_flat_uint(table, VK_STAGING_DATATYPE, 1);
  if (!wick_flat_has(table, VK_STAGING_DATATYPE) || code == VK_UNSET)
    code = wick_flat_uint(table, VK_DATATYPE, 1);
  wick_flat_vector dims = wick_flat_scalars(table, VK_DIMS, 4);
  WICK_EXPECT(self->base, code < WICK_COUNT(dtypes) && dims.count <= WICK_MAX_RANK,
              "a tensor in a blob has rank %zu and VkDataType %d", dims.count, (int)code);
  *out = (wick_tensor){.dtype = dtypes[code], .rank = (int)dims.count};
  for (size_t d = 0; d < dims.count; d++) out->sizes[d] = (int64_t)wick_flat_uint_at(dims, d);
  return WICK_OK;
}

static wick_dtype widened(wick_dtype dtype) { return dtype == WICK_INT32 ? WICK_INT64 : dtype; }

static wick_status bind_constant(vk_reader *self, vk_value value) {
  uint64_t id = wick_flat_uint(value.table, VK_CONSTANT_ID, 4);
  WICK_EXPECT(self->base, value.tag == VK_TENSOR && id < self->constants.count,
              "a blob reads a value that nothing has written");
  wick_flat_table entry = wick_flat_table_at(self->constants, id);
  uint64_t offset = wick_flat_uint(entry, VK_BYTES_OFFSET, 8);
  wick_pte_tensor declared = {
      .external_name = offset == UINT64_MAX ? wick_flat_string(entry, VK_BYTES_KEY) : NULL};
  WICK_TRY(read_layout(self, value.table, &declared.tensor));
  wick_dtype dtype = declared.tensor.dtype;
  *value.binding =
      (vk_binding){0, widened(dtype), true, true, .may_be_wide = dtype == WICK_FLOAT16};
  WICK_TRY(wick_inline_tensor(self->inliner, declared, &value.binding->value));
  if (declared.external_name) return WICK_OK;
  wick_tensor *tensor = &tensor_at(self, value.binding->value)->tensor;
  wick_bytes data = {0};
  WICK_EXPECT(self->base,
              wick_bytes_slice(self->bytes, offset, (uint64_t)wick_tensor_bytes(tensor), &data),
              "a constant lies outside its blob");
  tensor->data = (void *)data.data;
  return WICK_OK;
}

static wick_status bind(vk_reader *self, vk_value value) {
  return value.binding->is_bound ? WICK_OK : bind_constant(self, value);
}

static wick_status add_cast(vk_reader *self, int32_t from, int32_t to) {
  int32_t args[] = {from, 0, 0, to};
  WICK_TRY(add_number(self, WICK_PTE_BOOL, false, &args[1]));
  WICK_TRY(add_number(self, WICK_PTE_NULL, 0, &args[2]));
  return wick_inline_call(self->inliner, "aten::_to_copy.out", args, WICK_COUNT(args));
}

static wick_status add_like(vk_reader *self, int32_t like, wick_dtype dtype, int32_t *index) {
  const wick_pte_tensor *source = tensor_at(self, like);
  wick_pte_tensor declared = {.tensor = source->tensor, .is_dynamic = source->is_dynamic};
  declared.tensor.dtype = dtype;
  declared.tensor.data = NULL;
  return wick_inline_tensor(self->inliner, declared, index);
}

// Each reader gets a cast of its own, since a buffer may be written in between.
static wick_status cast_to(vk_reader *self, wick_dtype dtype, int32_t *index) {
  int32_t from = *index;
  if (tensor_at(self, from)->tensor.dtype == dtype) return WICK_OK;
  WICK_TRY(add_like(self, from, dtype, index));
  return add_cast(self, from, *index);
}

static wick_status read_variable(vk_reader *self, vk_value value, bool is_first, int32_t *index) {
  WICK_TRY(bind(self, value));
  vk_binding *binding = value.binding;
  binding->is_read = true;
  const wick_pte_tensor *declared = tensor_at(self, *index = binding->value);
  self->is_dynamic |= !declared || declared->is_dynamic;
  if (!declared || (is_first && self->call.quirk == WICK_VULKAN_LOOKS_UP)) return WICK_OK;
  wick_dtype dtype = binding->may_be_wide && !self->has_halves ? WICK_FLOAT32 : binding->dtype;
  if (self->call.quantizes && is_first) {
    if (dtype == WICK_INT64) dtype = WICK_INT32;
  } else if (self->call.quantizes && declared->tensor.dtype != WICK_FLOAT16) {
    return WICK_OK;
  }
  return cast_to(self, dtype, index);
}

static wick_status read_item(vk_reader *self, vk_value value, bool is_first, int32_t *index) {
  switch (value.tag) {
    case VK_NULL: return add_number(self, WICK_PTE_NULL, 0, index);
    case VK_INT:
    case VK_DOUBLE:  // whose bits reach `real` through the union
      return add_number(self, value.tag == VK_INT ? WICK_PTE_INT : WICK_PTE_DOUBLE,
                        wick_flat_uint(value.table, VK_CONTENTS, 8), index);
    case VK_BOOL:
      return add_number(self, WICK_PTE_BOOL, wick_flat_uint(value.table, VK_CONTENTS, 1) != 0,
                        index);
    default: return read_variable(self, value, is_first, index);
  }
}

static wick_status read_list(vk_reader *self, vk_value value, int32_t *index) {
  wick_flat_vector items =
      wick_flat_scalars(value.table, VK_CONTENTS, value.tag == VK_INTS ? 8 : 4);
  wick_pte_value list = {WICK_PTE_INT_LIST, .items.count = items.count};
  bool has_none = false;
  WICK_READER_NEW(self->base, list.items.at, int32_t, items.count);
  for (size_t i = 0; i < items.count; i++) {
    if (value.tag == VK_INTS) {
      WICK_TRY(add_number(self, WICK_PTE_INT, wick_flat_uint_at(items, i), &list.items.at[i]));
      continue;
    }
    vk_value item;
    WICK_TRY(open_value(self, items, i, &item));
    WICK_TRY(read_item(self, item, false, &list.items.at[i]));
    if (item.tag == VK_TENSOR) list.kind = WICK_PTE_TENSOR_LIST;
    has_none |= item.tag == VK_NULL;
  }
  if (has_none) list.kind = WICK_PTE_OPTIONAL_TENSOR_LIST;
  return wick_inline_value(self->inliner, list, index);
}

static wick_status read_argument(vk_reader *self, wick_flat_vector ids, size_t i, int32_t *index) {
  vk_value value;
  WICK_TRY(open_value(self, ids, i, &value));
  wick_pte_value literal = {.kind = WICK_PTE_STRING};
  if (value.tag == VK_INTS || value.tag == VK_LIST) return read_list(self, value, index);
  if (value.tag == VK_STRING) {
    literal.string = wick_flat_string(value.table, VK_CONTENTS);
  } else if (value.tag == VK_DOUBLES || value.tag == VK_BOOLS) {
    literal.kind = value.tag == VK_BOOLS ? WICK_PTE_BOOL_LIST : WICK_PTE_DOUBLE_LIST;
    WICK_TRY(wick_pte_read_literals(self->base, value.table, &literal));
  } else {
    return read_item(self, value, i == 0, index);
  }
  return wick_inline_value(self->inliner, literal, index);
}

// The exporter stores a cache as a constant, whose contents the back end ignores. It becomes state
// that begins as zeros, in the dtype of what is written to it.
static wick_status make_cache(vk_reader *self, wick_flat_vector ids, size_t i, int32_t rows,
                              int32_t *index) {
  vk_value value;
  WICK_TRY(open_value(self, ids, i, &value));
  WICK_TRY(bind(self, value));
  wick_pte_tensor *cache = tensor_at(self, *index = value.binding->value);
  if (!value.binding->is_stored || !tensor_at(self, rows)) return WICK_OK;
  value.binding->dtype = cache->tensor.dtype = tensor_at(self, rows)->tensor.dtype;
  value.binding->may_be_wide = false;
  cache->tensor.data = NULL;
  cache->external_name = NULL;
  WICK_EXPECT(self->base, wick_tensor_fits(&cache->tensor), "a cache has an impossible shape");
  return WICK_OK;
}

static wick_status add_result(vk_reader *self, vk_value value, size_t position, int32_t first_arg,
                              int32_t *index) {
  if (value.tag == VK_SYMINT) return add_number(self, WICK_PTE_INT, 0, index);
  WICK_EXPECT(self->base, value.tag == VK_TENSOR, "a call in a blob writes to a literal");
  wick_pte_tensor declared = {.is_dynamic = self->is_dynamic};
  wick_dtype *dtype = &declared.tensor.dtype;
  WICK_TRY(read_layout(self, value.table, &declared.tensor));
  if (self->call.quirk == WICK_VULKAN_GIVES_FLOATS && !wick_dtype_is_float(*dtype))
    self->inliner->obstacle = "a linear_q8ta_q8csw whose floats the exporter has declared as int8";
  if (!self->call.quantizes) *dtype = widened(*dtype);
  if (self->call.quirk == WICK_VULKAN_CHOOSES_SCALES) *dtype = position ? WICK_INT64 : WICK_FLOAT64;
  if (self->call.quirk == WICK_VULKAN_LOOKS_UP && tensor_at(self, first_arg))
    *dtype = tensor_at(self, first_arg)->tensor.dtype;
  return wick_inline_tensor(self->inliner, declared, index);
}

// What the blob stores is then state, which is a planned tensor with a first value.
static wick_status overwrite(vk_reader *self, const vk_binding *target, int32_t source) {
  wick_pte_tensor *buffer = target->is_stored ? tensor_at(self, target->value) : NULL;
  if (buffer) {
    buffer->is_planned = true;
    buffer->memory_id = STATE_MEMORY;
    buffer->offset = (uint64_t)target->value;
  }
  return add_cast(self, source, target->value);
}

// With `alias_buffer_mutations`, the call that makes a buffer's new value writes to its id. The
// exporter does not see to it that the old value's readers come first, and keeps no buffer that has
// none. So if there has been none yet, the blob cannot tell them from those of the new value.
static wick_status bind_result(vk_reader *self, vk_value value, vk_binding result) {
  if (value.binding->is_bound && !(value.binding->is_stored && value.binding->is_read))
    self->inliner->obstacle = "a buffer that alias_buffer_mutations overwrites before it is read";
  if (value.binding->is_stored) return overwrite(self, value.binding, result.value);
  wick_tensor declared = {0};
  if (value.tag == VK_TENSOR) WICK_TRY(read_layout(self, value.table, &declared));
  *value.binding =
      (vk_binding){result.value, widened(declared.dtype), true, .is_stored = result.is_stored};
  return WICK_OK;
}

static wick_dtype dtype_at(const vk_reader *self, int32_t index) {
  return tensor_at(self, index) ? tensor_at(self, index)->tensor.dtype : WICK_FLOAT32;
}

// The narrowest that holds the range which a call's first two integers give. If it has none, the
// zero points' dtype tells the sign.
static wick_dtype quantized_dtype(const vk_reader *self, wick_pte_indices given, wick_dtype zeros) {
  const wick_pte_value *values = self->inliner->method->values;
  for (size_t i = 1; i < given.count; i++) {
    const wick_pte_value *min = &values[given.at[i - 1]], *max = &values[given.at[i]];
    if (min->kind != WICK_PTE_INT || max->kind != WICK_PTE_INT) continue;
    if (min->integer >= INT8_MIN && max->integer <= INT8_MAX) return WICK_INT8;
    return min->integer >= 0 && max->integer <= UINT8_MAX ? WICK_UINT8 : WICK_INT32;
  }
  return zeros == WICK_UINT8 ? WICK_UINT8 : WICK_INT8;
}

// For a letter of wick_vulkan_call's `arguments`.
static wick_status spell_argument(vk_reader *self, char letter, wick_pte_indices given,
                                  wick_pte_indices results, int32_t *index) {
  wick_dtype source = dtype_at(self, given.at[0]), result = dtype_at(self, results.at[0]);
  wick_dtype zeros = dtype_at(self, results.at[results.count - 1]);
  int64_t number = 0;
  switch (letter) {
    case 'n': return add_number(self, WICK_PTE_NULL, 0, index);
    case 'c':
      return add_number(self, result == source ? WICK_PTE_NULL : WICK_PTE_INT, result, index);
    case 'I': number = 1; break;
    case 's': number = source; break;
    case 'r': number = result; break;
    case 'z': number = zeros; break;
    case 'q': number = quantized_dtype(self, given, zeros); break;
    default:
      if ((size_t)(letter - '0') >= given.count) break;
      *index = given.at[letter - '0'];
      return WICK_OK;
  }
  return add_number(self, WICK_PTE_INT, (uint64_t)number, index);
}

static wick_status add_instructions(vk_reader *self, wick_pte_indices given,
                                    wick_pte_indices results) {
  const char *letters = self->call.arguments;
  wick_vulkan_quirk quirk = self->call.quirk;
  int32_t args[2 * MOST_SLOTS + 1];
  size_t count = 0;
  for (; letters && letters[count]; count++)
    WICK_TRY(spell_argument(self, letters[count], given, results, &args[count]));
  for (; !letters && count < given.count; count++) args[count] = given.at[count];
  if (quirk == WICK_VULKAN_LISTS_RESULTS) {
    wick_pte_value list = {WICK_PTE_TENSOR_LIST, .items = results};
    WICK_TRY(wick_inline_value(self->inliner, list, &args[count++]));
  } else if (quirk == WICK_VULKAN_GIVES_ITEM) {
    wick_pte_tensor element = {.tensor.dtype = dtype_at(self, given.at[0])};
    for (int d = 1; tensor_at(self, given.at[0]) && d < tensor_at(self, given.at[0])->tensor.rank;
         d++)
      element.tensor.sizes[element.tensor.rank++] = 1;
    WICK_TRY(wick_inline_tensor(self->inliner, element, &args[count++]));
  } else {
    WICK_EXPECT(self->base, results.count <= MOST_SLOTS, "a call in a blob has too many results");
    for (size_t i = 0; i < results.count; i++) args[count++] = results.at[i];
  }
  if (quirk == WICK_VULKAN_DROPS_INDICES && tensor_at(self, results.at[0]))
    WICK_TRY(add_like(self, results.at[0], WICK_INT64, &args[count++]));
  WICK_TRY(wick_inline_call(self->inliner, self->call.name.text, args, count));
  if (quirk != WICK_VULKAN_GIVES_ITEM) return WICK_OK;
  return wick_inline_call(self->inliner, "aten::_local_scalar_dense",
                          (int32_t[]){args[count - 1], results.at[0]}, 2);
}

// Whether the call is one on float16 in the model too, so that its constants stay so.
static wick_status find_halves(vk_reader *self, wick_flat_vector ids) {
  for (size_t i = 0; i < ids.count; i++) {
    vk_value value;
    wick_tensor declared;
    WICK_TRY(open_value(self, ids, i, &value));
    if (value.tag != VK_TENSOR ||
        wick_flat_uint(value.table, VK_CONSTANT_ID, 4) < self->constants.count)
      continue;
    WICK_TRY(read_layout(self, value.table, &declared));
    self->has_halves |= declared.dtype == WICK_FLOAT16;
  }
  return WICK_OK;
}

static wick_status read_arguments(vk_reader *self, wick_flat_vector ids, wick_pte_indices given) {
  wick_vulkan_quirk quirk = self->call.quirk;
  for (size_t i = 0; i < given.count; i++) {
    size_t back = quirk == WICK_VULKAN_UPDATES_CACHE && i == 1                ? 1
                  : quirk == WICK_VULKAN_UPDATES_CACHES && (i == 3 || i == 4) ? 2
                                                                              : 0;
    WICK_TRY(back ? make_cache(self, ids, i, given.at[i - back], &given.at[i])
                  : read_argument(self, ids, i, &given.at[i]));
  }
  return WICK_OK;
}

// The last id is the result, or a list of them.
static wick_status add_call(vk_reader *self, wick_flat_table table) {
  wick_flat_vector ids = wick_flat_scalars(table, VK_CALL_ARGS, 4);
  WICK_EXPECT(self->base, ids.count >= 2 && ids.count <= MOST_SLOTS,
              "a call in a blob has %zu arguments", ids.count);
  self->call = wick_vulkan_call_of(wick_flat_string(table, VK_CALL_NAME));
  self->is_dynamic = self->has_halves = false;
  vk_value value, last;
  WICK_TRY(open_value(self, ids, ids.count - 1, &last));
  if (self->call.quirk == WICK_VULKAN_RENAMES) {
    WICK_TRY(open_value(self, ids, 0, &value));
    WICK_TRY(bind(self, value));
    return bind_result(self, last, *value.binding);
  }
  int32_t arguments[MOST_SLOTS];
  wick_pte_indices given = {arguments, ids.count - 1}, results = {0};
  WICK_TRY(find_halves(self, ids));
  WICK_TRY(read_arguments(self, ids, given));
  wick_flat_vector result_ids =
      last.tag == VK_LIST ? wick_flat_scalars(last.table, VK_CONTENTS, 4) : ids;
  size_t first = last.tag == VK_LIST ? 0 : given.count;
  results.count = result_ids.count - first;
  WICK_EXPECT(self->base, results.count > 0, "a call in a blob has no results");
  WICK_READER_NEW(self->base, results.at, int32_t, results.count);
  for (size_t i = 0; i < results.count; i++) {
    WICK_TRY(open_value(self, result_ids, first + i, &value));
    WICK_TRY(add_result(self, value, i, given.at[0], &results.at[i]));
  }
  WICK_TRY(add_instructions(self, given, results));
  for (size_t i = 0; i < results.count; i++) {
    WICK_TRY(open_value(self, result_ids, first + i, &value));
    WICK_TRY(bind_result(self, value, (vk_binding){.value = results.at[i]}));
    if (self->call.quirk != WICK_VULKAN_WRITES_BACK || i >= given.count) continue;
    WICK_TRY(open_value(self, ids, i, &value));
    WICK_EXPECT(self->base, value.tag == VK_TENSOR, "a call in a blob writes to a literal");
    WICK_TRY(overwrite(self, value.binding, results.at[i]));
  }
  return WICK_OK;
}

// Early releases pass a position as a tensor of one element.
static wick_status bind_input(vk_reader *self, vk_value value, int32_t given) {
  int32_t item[] = {given, given};
  if (value.tag == VK_SYMINT && tensor_at(self, given)) {
    WICK_TRY(add_number(self, WICK_PTE_INT, 0, &item[1]));
    WICK_TRY(wick_inline_call(self->inliner, "aten::_local_scalar_dense", item, 2));
  }
  WICK_EXPECT(self->base, value.tag != VK_TENSOR || tensor_at(self, given),
              "a call lacks a tensor that its blob needs");
  return bind_result(self, value, (vk_binding){.value = item[1]});
}

static wick_status give_output(vk_reader *self, vk_value value, int32_t output) {
  WICK_TRY(bind(self, value));
  int32_t result = value.binding->value;
  return tensor_at(self, result) ? add_cast(self, result, output)
                                 : wick_inline_move(self->inliner, result, output);
}

static wick_status open_graph(vk_reader *self, wick_bytes blob, wick_flat_table *root) {
  wick_bytes graph = {0};
  bool is_whole = blob.size >= HEADER_SIZE && wick_bytes_have(blob, 4, "VH00") &&
                  wick_bytes_slice(blob, wick_read_le(blob.data + GRAPH_AT, 4),
                                   wick_read_le(blob.data + GRAPH_SIZE_AT, 4), &graph) &&
                  wick_bytes_slice(blob, wick_read_le(blob.data + BYTES_AT, 4),
                                   wick_read_le(blob.data + BYTES_SIZE_AT, 8), &self->bytes);
  if (!is_whole || !wick_bytes_have(graph, 4, "VK00"))
    return WICK_DAMAGED(self->base, "a blob of VulkanBackend is cut off, or lacks its identifier");
  *root = wick_flat_open(&self->base->flat, graph);
  self->values = wick_flat_tables(*root, VK_VALUES);
  self->constants = wick_flat_tables(*root, VK_CONSTANTS);
  WICK_READER_NEW(self->base, self->bindings, vk_binding, self->values.count);
  return WICK_OK;
}

wick_status wick_vulkan_inline(wick_inliner *inliner, const wick_pte_delegate *delegate,
                               wick_pte_indices args) {
  vk_reader self = {.inliner = inliner, .base = &inliner->base};
  wick_flat_table root;
  WICK_TRY(open_graph(&self, delegate->blob, &root));
  wick_flat_vector chain = wick_flat_tables(root, VK_CHAIN);
  wick_flat_vector inputs = wick_flat_scalars(root, VK_INPUTS, 4);
  wick_flat_vector outputs = wick_flat_scalars(root, VK_OUTPUTS, 4);
  // Buffers' new values are then outputs that the call lacks, and nothing tells whose they are.
  if (inputs.count <= args.count && inputs.count + outputs.count > args.count) {
    inliner->obstacle = "a mutable buffer, but was lowered without alias_buffer_mutations";
    return WICK_OK;
  }
  WICK_EXPECT(self.base, inputs.count + outputs.count == args.count,
              "a blob has %zu inputs and %zu outputs, but its call has %zu arguments", inputs.count,
              outputs.count, args.count);
  vk_value value;
  for (size_t i = 0; i < inputs.count; i++) {
    WICK_TRY(open_value(&self, inputs, i, &value));
    WICK_TRY(bind_input(&self, value, args.at[i]));
  }
  for (size_t i = 0; i < chain.count; i++) WICK_TRY(add_call(&self, wick_flat_table_at(chain, i)));
  for (size_t i = 0; i < outputs.count; i++) {
    WICK_TRY(open_value(&self, outputs, i, &value));
    WICK_TRY(give_output(&self, value, args.at[inputs.count + i]));
  }
  return WICK_OK;
}
