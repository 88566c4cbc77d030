#include "formats/pte.h"

#include <string.h>

#include "formats/bpte.h"
#include "formats/pte_fields.h"

enum {
  HEADER_AT = 8,
  HEADER_LENGTH_AT = 12,
  HEADER_PROGRAM_SIZE_AT = 16,
  HEADER_SEGMENT_BASE_AT = 24,
  HEADER_SEGMENT_SIZE_AT = 32,
  SHORTEST_HEADER = 24,
  HEADER_WITH_SEGMENT_SIZE = 32,
};

enum { SPARE_ITEMS = 1 << 22 };  // that any file may use, beside one for each of its bytes

// A segment that holds many tensors, and where each begins.
typedef struct tensor_store {
  wick_bytes segment;
  wick_flat_vector offsets;
} tensor_store;

typedef struct pte_reader {
  wick_reader base;
  tensor_store constants, initial_values;
  uint64_t initial_store;  // which of `mutable_stores` the latter is, once it has been read
  wick_flat_vector mutable_stores, inline_constants, inline_blobs;
  wick_pte_method *method;
  wick_flat_vector buffer_sizes;
  uint64_t items_left;  // for wick_reader_spend
} pte_reader;

static wick_status refuse_other_file(wick_bytes file, wick_error *error) {
  static const struct {
    size_t at;
    const char *magic, *what;
  } others[] = {
      {4, "FT01", "a .ptd file of weights, to be given as data beside its .pte"},
      {0, "PK\3\4", "a zip archive, as torch.save writes; export the model with ExecuTorch"},
      {0, "vers", "text, perhaps a Git LFS pointer; fetch the real file"},
  };
  WICK_CHECK(error, file.size > 0, WICK_BAD_FILE, "the file is empty");
  for (size_t i = 0; i < WICK_COUNT(others); i++) {
    WICK_CHECK(error, !wick_bytes_have(file, others[i].at, others[i].magic), WICK_BAD_FILE,
               "this is not a .pte file but %s", others[i].what);
  }
  return WICK_FAIL(error, WICK_BAD_FILE,
                   "this is not a .pte file (bytes 4 to 7 are not \"ET12\"); export the model with "
                   "ExecuTorch");
}

// Splits the file into its FlatBuffer and its segments.
static wick_status read_header(wick_reader *reader, wick_bytes file, wick_bytes *program) {
  *program = file;
  reader->segment_data = (wick_bytes){file.data, 0};
  if (!wick_bytes_have(file, HEADER_AT, "eh00")) return WICK_OK;
  WICK_TRY(wick_reader_need(reader, file, HEADER_AT, SHORTEST_HEADER));
  uint64_t length = wick_read_le(file.data + HEADER_LENGTH_AT, 4);
  uint64_t program_size = wick_read_le(file.data + HEADER_PROGRAM_SIZE_AT, 8);
  uint64_t base = wick_read_le(file.data + HEADER_SEGMENT_BASE_AT, 8);
  WICK_EXPECT(reader, length >= SHORTEST_HEADER, "its header is too short");
  WICK_TRY(wick_reader_need(reader, file, HEADER_AT, length));
  if (length >= HEADER_WITH_SEGMENT_SIZE) {
    uint64_t segment_size = wick_read_le(file.data + HEADER_SEGMENT_SIZE_AT, 8);
    if (segment_size) WICK_TRY(wick_reader_need(reader, file, base, segment_size));
  }
  WICK_TRY(wick_reader_need(reader, file, 0, program_size));
  program->size = (size_t)program_size;
  if (base > 0 && base <= file.size)
    wick_bytes_slice(file, base, file.size - base, &reader->segment_data);
  return WICK_OK;
}

static wick_status read_store(wick_reader *reader, wick_flat_table table, tensor_store *store) {
  store->offsets = wick_flat_scalars(table, SUBSEGMENTS_OFFSETS, 8);
  if (store->offsets.count <= 1) return WICK_OK;  // entry 0 is a placeholder
  return wick_reader_segment(reader, wick_flat_uint(table, SUBSEGMENTS_SEGMENT, 4),
                             &store->segment);
}

static wick_status choose_initial_values(pte_reader *reader, uint64_t store) {
  if (reader->initial_values.offsets.flat && reader->initial_store == store) return WICK_OK;
  reader->initial_store = store;
  reader->initial_values = (tensor_store){.segment.size = 0};
  return read_store(&reader->base, wick_flat_table_at(reader->mutable_stores, store),
                    &reader->initial_values);
}

static wick_status read_tensor_data(pte_reader *reader, uint64_t index, wick_pte_tensor *out) {
  const tensor_store *store = out->is_planned ? &reader->initial_values : &reader->constants;
  wick_bytes whole = store->segment, data = {0};
  uint64_t offset = 0;
  if (out->is_planned || store->offsets.count > 0) {
    offset = wick_flat_uint_at(store->offsets, index);
  } else {
    whole = wick_flat_bytes(wick_flat_table_at(reader->inline_constants, index), ONLY_FIELD);
  }
  uint64_t size = (uint64_t)wick_tensor_bytes(&out->tensor);
  WICK_EXPECT(&reader->base, size == 0 || wick_bytes_slice(whole, offset, size, &data),
              "the data of a tensor of shape %s is not all there", wick_shape(&out->tensor).text);
  out->tensor.data = (void *)data.data;
  return WICK_OK;
}

static wick_status read_allocation(pte_reader *reader, wick_flat_table table,
                                   wick_pte_tensor *out) {
  out->is_planned = true;
  out->memory_id = (uint32_t)wick_flat_uint(table, ALLOCATION_MEMORY_ID, 4);
  out->offset = wick_flat_uint(table, ALLOCATION_OFFSET_LOW, 4) |
                wick_flat_uint(table, ALLOCATION_OFFSET_HIGH, 4) << 32;
  uint64_t room = wick_flat_uint_at(reader->buffer_sizes, out->memory_id);
  WICK_EXPECT(&reader->base,
              out->memory_id > 0 && out->offset <= room &&
                  (uint64_t)wick_tensor_bytes(&out->tensor) <= room - out->offset,
              "a tensor lies outside the planned memory");
  return WICK_OK;
}

static wick_status read_tensor(pte_reader *reader, wick_flat_table table, wick_pte_tensor *out) {
  wick_reader *base = &reader->base;
  WICK_TRY(wick_reader_layout(base, (int8_t)wick_flat_uint(table, TENSOR_DTYPE, 1),
                              wick_flat_scalars(table, TENSOR_SIZES, 4),
                              wick_flat_scalars(table, TENSOR_DIM_ORDER, 1), &out->tensor,
                              out->order));
  WICK_EXPECT(base, wick_flat_uint(table, TENSOR_STORAGE_OFFSET, 4) == 0,
              "a tensor has a storage offset");
  WICK_CHECK(base->error, wick_flat_uint(table, TENSOR_LAYOUT, 1) == LAYOUT_STRIDED,
             WICK_UNSUPPORTED, "a tensor is sparse; export the model with dense tensors");
  uint64_t dynamism = wick_flat_uint(table, TENSOR_DYNAMISM, 1);
  WICK_CHECK(
      base->error, dynamism <= DYNAMISM_BOUND, WICK_UNSUPPORTED,
      "a tensor's size has no upper bound; give each dynamic dimension a max when exporting");
  out->is_dynamic = dynamism != DYNAMISM_STATIC;
  wick_flat_table allocation = wick_flat_child(table, TENSOR_ALLOCATION);
  if (allocation.at) WICK_TRY(read_allocation(reader, allocation, out));
  wick_flat_table extra = wick_flat_child(table, TENSOR_EXTRA);
  const char *name = wick_flat_string(extra, EXTRA_NAME);
  out->name = *name ? name : NULL;
  if (wick_flat_uint(extra, EXTRA_LOCATION, 1) == LOCATION_EXTERNAL) {
    out->external_name = name;
    return WICK_OK;
  }
  uint64_t data_index = wick_flat_uint(table, TENSOR_DATA_INDEX, 4);
  if (data_index && out->is_planned)
    WICK_TRY(choose_initial_values(reader, wick_flat_uint(extra, EXTRA_MUTABLE_SEGMENT, 8)));
  return data_index ? read_tensor_data(reader, data_index, out) : WICK_OK;
}

static wick_status check_index(pte_reader *reader, int64_t index, int32_t *out) {
  WICK_EXPECT(&reader->base, index >= 0 && (uint64_t)index < reader->method->value_count,
              "it refers to value %" PRId64 " of %zu", index, reader->method->value_count);
  *out = (int32_t)index;
  return WICK_OK;
}

static wick_status read_indices(pte_reader *reader, wick_flat_vector vector, bool allows_none,
                                wick_pte_indices *out) {
  WICK_READER_NEW(&reader->base, out->at, int32_t, vector.count);
  out->count = vector.count;
  for (size_t i = 0; i < vector.count; i++) {
    uint64_t bits = wick_flat_uint_at(vector, i);
    int64_t index = vector.item_size == 4 ? (int32_t)bits : (int64_t)bits;
    out->at[i] = -1;
    if (index != -1 || !allows_none) WICK_TRY(check_index(reader, index, &out->at[i]));
  }
  return WICK_OK;
}

wick_status wick_pte_read_literals(wick_reader *reader, wick_flat_table table,
                                   wick_pte_value *out) {
  bool is_bool = out->kind == WICK_PTE_BOOL_LIST;
  wick_flat_vector vector = wick_flat_scalars(table, ONLY_FIELD, is_bool ? 1 : 8);
  WICK_READER_NEW(reader, out->literals.at, wick_pte_value, vector.count);
  out->literals.count = vector.count;
  for (size_t i = 0; i < vector.count; i++) {
    uint64_t bits = wick_flat_uint_at(vector, i);  // a double's bits reach `real` through the union
    out->literals.at[i].kind = is_bool ? WICK_PTE_BOOL : WICK_PTE_DOUBLE;
    out->literals.at[i].integer = is_bool ? bits != 0 : (int64_t)bits;
  }
  return WICK_OK;
}

static wick_status read_value(pte_reader *reader, wick_flat_table value, wick_pte_value *out) {
  wick_flat_table table = wick_flat_child(value, UNION_TABLE);
  uint64_t tag = wick_flat_uint(value, UNION_TAG, 1);
  WICK_EXPECT(&reader->base, tag >= WICK_PTE_NULL && tag <= WICK_PTE_OPTIONAL_TENSOR_LIST,
              "a value has the unknown kind %" PRIu64, tag);
  out->kind = (wick_pte_kind)tag;
  switch (out->kind) {
    case WICK_PTE_NULL: break;
    case WICK_PTE_INT: out->integer = (int64_t)wick_flat_uint(table, ONLY_FIELD, 8); break;
    case WICK_PTE_BOOL: out->integer = wick_flat_uint(table, ONLY_FIELD, 1) != 0; break;
    case WICK_PTE_DOUBLE: out->real = wick_flat_double(table, ONLY_FIELD); break;
    case WICK_PTE_STRING: out->string = wick_flat_string(table, ONLY_FIELD); break;
    case WICK_PTE_TENSOR:
      WICK_READER_NEW(&reader->base, out->tensor, wick_pte_tensor, 1);
      return read_tensor(reader, table, out->tensor);
    case WICK_PTE_DOUBLE_LIST:
    case WICK_PTE_BOOL_LIST: return wick_pte_read_literals(&reader->base, table, out);
    case WICK_PTE_INT_LIST:
    case WICK_PTE_TENSOR_LIST:
    case WICK_PTE_OPTIONAL_TENSOR_LIST:
      return read_indices(reader,
                          wick_flat_scalars(table, ONLY_FIELD, tag == WICK_PTE_INT_LIST ? 8 : 4),
                          tag == WICK_PTE_OPTIONAL_TENSOR_LIST, &out->items);
  }
  return WICK_OK;
}

// Lists hold only what their kind says, and so never other lists.
static wick_status check_list_items(pte_reader *reader, const wick_pte_value *list) {
  bool is_optional = list->kind == WICK_PTE_OPTIONAL_TENSOR_LIST;
  if (list->kind != WICK_PTE_INT_LIST && list->kind != WICK_PTE_TENSOR_LIST && !is_optional)
    return WICK_OK;
  wick_pte_kind wanted = list->kind == WICK_PTE_INT_LIST ? WICK_PTE_INT : WICK_PTE_TENSOR;
  for (size_t i = 0; i < list->items.count; i++) {
    int32_t index = list->items.at[i];
    wick_pte_kind kind = index < 0 ? WICK_PTE_NULL : reader->method->values[index].kind;
    WICK_EXPECT(&reader->base, kind == wanted || (is_optional && kind == WICK_PTE_NULL),
                "a list holds a value of another kind");
  }
  return WICK_OK;
}

static wick_status read_values(pte_reader *reader, wick_flat_vector values) {
  wick_pte_method *method = reader->method;
  WICK_READER_NEW(&reader->base, method->values, wick_pte_value, values.count);
  method->value_count = values.count;
  for (size_t i = 0; i < values.count; i++)
    WICK_TRY(read_value(reader, wick_flat_table_at(values, i), &method->values[i]));
  return WICK_OK;
}

static wick_status read_operators(pte_reader *reader, wick_flat_vector operators) {
  wick_pte_method *method = reader->method;
  WICK_READER_NEW(&reader->base, method->operators, const char *, operators.count);
  method->operator_count = operators.count;
  for (size_t i = 0; i < operators.count; i++) {
    wick_flat_table table = wick_flat_table_at(operators, i);
    const char *name = wick_flat_string(table, OPERATOR_NAME);
    const char *overload = wick_flat_string(table, OPERATOR_OVERLOAD);
    size_t length = strlen(name), rest = strlen(overload) + 1;
    char *full_name = NULL;
    WICK_READER_NEW(&reader->base, full_name, char, length + 1 + rest);
    method->operators[i] = memcpy(full_name, name, length + 1);
    if (*overload) full_name[length] = '.';
    memcpy(full_name + length + 1, overload, rest);
  }
  return WICK_OK;
}

static wick_status read_delegates(pte_reader *reader, wick_flat_vector delegates) {
  wick_pte_method *method = reader->method;
  method->delegate_count = delegates.count;
  if (WICK_DEVICE) return WICK_OK;  // which refuses every call of one
  WICK_READER_NEW(&reader->base, method->delegates, wick_pte_delegate, delegates.count);
  for (size_t i = 0; i < delegates.count; i++) {
    wick_pte_delegate *out = &method->delegates[i];
    wick_flat_table table = wick_flat_table_at(delegates, i);
    wick_flat_table reference = wick_flat_child(table, DELEGATE_DATA);
    uint64_t location = wick_flat_uint(reference, REFERENCE_LOCATION, 1);
    uint64_t index = wick_flat_uint(reference, REFERENCE_INDEX, 4);
    out->backend = wick_flat_string(table, DELEGATE_ID);
    WICK_EXPECT(&reader->base, reference.at && location <= REFERENCE_SEGMENT,
                "delegate %zu has no data", i);
    if (location == REFERENCE_SEGMENT) {
      WICK_TRY(wick_reader_segment(&reader->base, index, &out->blob));
    } else {
      out->blob = wick_flat_bytes(wick_flat_table_at(reader->inline_blobs, index), ONLY_FIELD);
    }
  }
  return WICK_OK;
}

// A chain's jumps count from its own first instruction.
typedef struct chain_span {
  size_t first, count;
} chain_span;

static wick_status read_instruction(pte_reader *reader, wick_flat_table instruction,
                                    chain_span chain, wick_pte_instruction *out) {
  const wick_pte_method *method = reader->method;
  wick_flat_table table = wick_flat_child(instruction, UNION_TABLE);
  uint64_t tag = wick_flat_uint(instruction, UNION_TAG, 1);
  WICK_EXPECT(&reader->base, tag >= WICK_PTE_KERNEL && tag <= WICK_PTE_FREE,
              "an instruction has the unknown kind %" PRIu64, tag);
  out->opcode = (wick_pte_opcode)tag;
  if (tag == WICK_PTE_KERNEL || tag == WICK_PTE_DELEGATE) {
    out->target = (size_t)wick_flat_uint(table, CALL_TARGET, 4);
    size_t limit = tag == WICK_PTE_KERNEL ? method->operator_count : method->delegate_count;
    WICK_EXPECT(&reader->base, out->target < limit, "an instruction calls entry %zu of %zu",
                out->target, limit);
    return read_indices(reader, wick_flat_scalars(table, CALL_ARGS, 4), false, &out->args);
  }
  if (tag == WICK_PTE_JUMP_FALSE) {
    uint64_t destination = wick_flat_uint(table, JUMP_DESTINATION, 4);
    WICK_EXPECT(&reader->base, destination <= chain.count, "a jump leaves its chain");
    out->target = chain.first + (size_t)destination;
  }
  out->args.count = tag == WICK_PTE_MOVE ? 2 : 1;
  WICK_READER_NEW(&reader->base, out->args.at, int32_t, out->args.count);
  for (size_t i = 0; i < out->args.count; i++)
    WICK_TRY(check_index(reader, (int32_t)wick_flat_uint(table, (int)i, 4), &out->args.at[i]));
  return WICK_OK;
}

static wick_flat_vector chain_instructions(wick_flat_vector chains, size_t index) {
  return wick_flat_tables(wick_flat_table_at(chains, index), CHAIN_INSTRUCTIONS);
}

static wick_status read_chains(pte_reader *reader, wick_flat_vector chains) {
  wick_pte_method *method = reader->method;
  size_t total = 0;
  for (size_t c = 0; c < chains.count; c++) total += chain_instructions(chains, c).count;
  WICK_TRY(wick_reader_status(&reader->base));
  WICK_READER_NEW(&reader->base, method->instructions, wick_pte_instruction, total);
  for (size_t c = 0; c < chains.count; c++) {
    wick_flat_vector instructions = chain_instructions(chains, c);
    chain_span chain = {method->instruction_count, instructions.count};
    for (size_t i = 0; i < chain.count; i++) {
      WICK_TRY(read_instruction(reader, wick_flat_table_at(instructions, i), chain,
                                &method->instructions[method->instruction_count++]));
    }
  }
  return WICK_OK;
}

static void make_integers(wick_pte_value *values, const bool *is_input, wick_pte_indices used) {
  for (size_t i = 0; i < used.count; i++) {
    if (is_input[used.at[i]] && values[used.at[i]].kind == WICK_PTE_NULL)
      values[used.at[i]].kind = WICK_PTE_INT;
  }
}

// The exporter writes an integer input that was marked dynamic as None. A real None is never used.
static wick_status find_integer_inputs(pte_reader *reader) {
  const wick_pte_method *method = reader->method;
  bool *is_input = NULL;
  WICK_READER_NEW(&reader->base, is_input, bool, method->value_count);
  for (size_t i = 0; i < method->inputs.count; i++) is_input[method->inputs.at[i]] = true;
  for (size_t i = 0; i < method->instruction_count; i++)
    make_integers(method->values, is_input, method->instructions[i].args);
  for (size_t i = 0; i < method->value_count; i++) {
    if (method->values[i].kind == WICK_PTE_INT_LIST)
      make_integers(method->values, is_input, method->values[i].items);
  }
  return WICK_OK;
}

static wick_status spend_on_call(pte_reader *reader, const wick_pte_instruction *call) {
  const wick_pte_method *method = reader->method;
  if (call->opcode == WICK_PTE_DELEGATE)
    WICK_TRY(wick_reader_spend(&reader->base, &reader->items_left,
                               method->delegates[call->target].item_count));
  for (size_t i = 0; i < call->args.count; i++) {
    const wick_pte_value *arg = &method->values[call->args.at[i]];
    uint64_t items = arg->kind >= WICK_PTE_INT_LIST ? wick_pte_list_length(arg)
                     : arg->kind == WICK_PTE_STRING ? strlen(arg->string)
                                                    : 0;
    WICK_TRY(wick_reader_spend(&reader->base, &reader->items_left, items));
  }
  return WICK_OK;
}

static wick_status read_method(pte_reader *reader, wick_flat_table plan,
                               wick_blob_reader *read_blobs) {
  wick_pte_method *method = reader->method;
  method->name = wick_flat_string(plan, PLAN_NAME);
  reader->buffer_sizes = wick_flat_scalars(plan, PLAN_BUFFER_SIZES, 8);
  for (size_t i = 1; i < reader->buffer_sizes.count; i++) {
    uint64_t size = wick_flat_uint_at(reader->buffer_sizes, i);
    WICK_EXPECT(&reader->base, size < (uint64_t)WICK_HUGE,
                "a planned buffer has an impossible size");
    method->planned_bytes = wick_size_add(method->planned_bytes, (int64_t)size);
  }
  WICK_TRY(read_values(reader, wick_flat_tables(plan, PLAN_VALUES)));
  WICK_TRY(read_indices(reader, wick_flat_scalars(plan, PLAN_INPUTS, 4), false, &method->inputs));
  WICK_TRY(read_indices(reader, wick_flat_scalars(plan, PLAN_OUTPUTS, 4), false, &method->outputs));
  WICK_TRY(read_operators(reader, wick_flat_tables(plan, PLAN_OPERATORS)));
  WICK_TRY(read_delegates(reader, wick_flat_tables(plan, PLAN_DELEGATES)));
  WICK_TRY(read_chains(reader, wick_flat_tables(plan, PLAN_CHAINS)));
  if (!WICK_DEVICE && read_blobs) WICK_TRY(read_blobs(&reader->base, method, &reader->items_left));
  for (size_t i = 0; !WICK_DEVICE && i < method->instruction_count; i++)
    WICK_TRY(spend_on_call(reader, &method->instructions[i]));
  WICK_TRY(find_integer_inputs(reader));
  for (size_t i = 0; i < method->value_count; i++)
    WICK_TRY(check_list_items(reader, &method->values[i]));
  return WICK_OK;
}

wick_status wick_pte_read(wick_bytes file, wick_blob_reader *read_blobs, wick_arena *arena,
                          wick_pte *pte, wick_error *error) {
  if (!WICK_DEVICE && wick_is_bpte(file)) WICK_TRY(wick_bpte_program(file, &file, error));
  if (!wick_is_pte(file)) return refuse_other_file(file, error);
  pte_reader reader = {.base = {.arena = arena, .error = error},
                       .items_left = SPARE_ITEMS + (uint64_t)file.size};
  wick_reader *base = &reader.base;
  wick_bytes flatbuffer;
  WICK_TRY(read_header(base, file, &flatbuffer));
  wick_flat_table program = wick_flat_open(&base->flat, flatbuffer);
  base->segments = wick_flat_tables(program, PROGRAM_SEGMENTS);
  reader.inline_constants = wick_flat_tables(program, PROGRAM_CONSTANT_BUFFERS);
  reader.inline_blobs = wick_flat_tables(program, PROGRAM_DELEGATE_DATA);
  WICK_TRY(read_store(base, wick_flat_child(program, PROGRAM_CONSTANT_SEGMENT), &reader.constants));
  reader.mutable_stores = wick_flat_tables(program, PROGRAM_MUTABLE_SEGMENTS);
  WICK_TRY(
      wick_named_data_read(base, wick_flat_tables(program, PROGRAM_NAMED_DATA), &pte->named_data));

  wick_flat_vector plans = wick_flat_tables(program, PROGRAM_PLANS);
  WICK_EXPECT(base, plans.count > 0, "it has no methods");
  WICK_READER_NEW(base, pte->methods, wick_pte_method, plans.count);
  pte->method_count = plans.count;
  for (size_t i = 0; i < plans.count; i++) {
    reader.method = &pte->methods[i];
    WICK_TRY(read_method(&reader, wick_flat_table_at(plans, i), read_blobs));
  }
  return wick_reader_status(base);
}
