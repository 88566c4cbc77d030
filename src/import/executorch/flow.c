// The file gives instructions over planned offsets. A tensor that no instruction has written is a
// reshape of whatever was last written at its offset, or is made of pieces of what was written
// there. If nothing was, it is state.
#include "import/executorch/flow.h"

#include <string.h>

#include "base/table.h"
#include "import/blob.h"
#include "import/executorch/writes.h"
#include "ops/ops.h"

// Bounds the work of finding pieces.
enum { STRETCHES_PER_VALUE = 64 };

typedef struct walker {
  wick_flow *flow;
  wick_table owners;  // from a planned place to the value that is there now
  bool *begins_block;
  wick_writes writes;  // kept only where there are no jumps, which would make "last" unsure
  int64_t stretches_left;
  wick_arena *arena;
  wick_status status;
  int32_t instruction, block;
  wick_error *error;
} walker;

static bool has_stored_value(const wick_pte_tensor *declared) {
  return declared->tensor.data || declared->external_name;
}

static int32_t owner_of(const walker *self, const wick_pte_tensor *declared) {
  int32_t owner = wick_has_place(declared)
                      ? wick_table_get(&self->owners, (uint64_t)wick_place_of(declared))
                      : -1;
  bool fits =
      owner >= 0 && wick_flow_tensor(self->flow, owner)->tensor.dtype == declared->tensor.dtype;
  return fits ? owner : -1;
}

static void set_base(walker *self, int32_t index, int32_t base) {
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  self->flow->values[index].base = base;
  if (wick_has_place(declared))
    wick_table_set(&self->owners, (uint64_t)wick_place_of(declared), base);
}

static void note_bytes(walker *self, int32_t index) {
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  if (self->writes.cuts && wick_has_place(declared))
    wick_writes_note(&self->writes, declared, index);
}

// Cadence's exporter writes no instruction for a slice that it can plan inside its source, nor for
// a concatenation whose parts it can plan side by side.
static bool is_pieced(const walker *self, const wick_pte_tensor *declared) {
  if (!self->writes.cuts || !wick_has_place(declared) || declared->is_dynamic ||
      has_stored_value(declared))
    return false;
  int32_t last = wick_writes_last(&self->writes, wick_place_of(declared), wick_end_of(declared));
  const wick_pte_tensor *source = last < 0 ? NULL : wick_flow_tensor(self->flow, last);
  return source && !source->is_dynamic &&
         !self->flow->values[self->flow->values[last].base].is_state &&
         (wick_place_of(source) != wick_place_of(declared) ||
          wick_end_of(source) != wick_end_of(declared));
}

static wick_status find_pieces(walker *self, int32_t index) {
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  wick_flow_value *value = &self->flow->values[index];
  int64_t item = wick_item_size(&declared->tensor);
  for (int64_t at = wick_place_of(declared), end; at < wick_end_of(declared); at = end) {
    end = wick_writes_next_cut(&self->writes, at);
    int32_t last = wick_writes_last(&self->writes, at, end);
    const wick_pte_tensor *source = last < 0 ? NULL : wick_flow_tensor(self->flow, last);
    WICK_CHECK(self->error,
               source && !source->is_dynamic && source->tensor.dtype == declared->tensor.dtype &&
                   (wick_place_of(source) - wick_place_of(declared)) % item == 0 &&
                   wick_tensor_is_contiguous(&source->tensor) &&
                   wick_tensor_is_contiguous(&declared->tensor),
               WICK_BAD_FILE, "value %d is read, but nothing has written all of it", (int)index);
    WICK_CHECK(self->error, self->stretches_left-- > 0, WICK_UNSUPPORTED,
               "the memory plan lays too many tensors over parts of others");
    if (value->piece_count == 0 || value->pieces[value->piece_count - 1].value != last) {
      value->pieces = wick_arena_grow(self->arena, value->pieces, (size_t)value->piece_count,
                                      sizeof *value->pieces);
      if (!value->pieces) return wick_memory_failure(self->arena->memory, self->error);
      value->pieces[value->piece_count++] =
          (wick_flow_piece){last, (at - wick_place_of(source)) / item, 0};
    }
    wick_flow_piece *piece = &value->pieces[value->piece_count - 1];
    piece->count = (end - wick_place_of(source)) / item - piece->first;
  }
  return WICK_OK;
}

static wick_flow_value *resolve_read(walker *self, int32_t index) {
  wick_flow_value *values = self->flow->values;
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  if (values[index].base < 0 && self->status == WICK_OK && is_pieced(self, declared)) {
    values[index].base = index;
    values[index].written_in = self->block;
    self->status = find_pieces(self, index);
    if (self->status != WICK_OK) values[index].piece_count = 0;
  }
  if (values[index].base < 0) {
    int32_t owner = owner_of(self, declared);
    bool is_view = owner >= 0 && (values[owner].is_state || !has_stored_value(declared));
    set_base(self, index, is_view ? owner : index);
    values[index].is_state = !is_view && declared && wick_numel(&declared->tensor) > 0 &&
                             (declared->is_planned || !has_stored_value(declared));
  }
  return &values[values[index].base];
}

static void note_block(const walker *self, wick_flow_value *value) {
  value->block_count += value->block_count == 0 || value->last_block != self->block;
  value->last_block = self->block;
}

static void note_use(walker *self, wick_flow_value *value) {
  note_block(self, value);
  value->is_exposed |= value->written_in != self->block;
  for (int32_t i = 0; i < value->piece_count; i++) {
    wick_flow_value *source = resolve_read(self, value->pieces[i].value);
    note_block(self, source);
    source->is_exposed |= source->written_in != self->block;
  }
}

static void note_read(walker *self, int32_t index) {
  if (index < 0) return;
  const wick_pte_value *declared = &self->flow->method->values[index];
  for (size_t i = 0; wick_pte_has_items(declared) && i < declared->items.count; i++)
    note_read(self, declared->items.at[i]);
  wick_flow_value *value = resolve_read(self, index);
  value->is_read = true;
  note_use(self, value);
}

static void note_write(walker *self, int32_t index) {
  if (index < 0) return;
  wick_flow_value *values = self->flow->values;
  const wick_pte_value *declared = &self->flow->method->values[index];
  if (declared->kind == WICK_PTE_TENSOR_LIST) {
    for (size_t i = 0; i < declared->items.count; i++) note_write(self, declared->items.at[i]);
    return;
  }
  int32_t base = values[index].base;
  if (base < 0) {
    int32_t owner = owner_of(self, wick_flow_tensor(self->flow, index));
    base = owner >= 0 && values[owner].is_state ? owner : index;
  }
  if (values[base].piece_count > 0 && self->status == WICK_OK)
    self->status = WICK_FAIL(self->error, WICK_UNSUPPORTED,
                             "instruction %d writes to a tensor that lies over parts of others",
                             (int)self->instruction);
  set_base(self, index, base);
  note_bytes(self, index);
  if (values[base].first_write < 0) values[base].first_write = self->instruction;
  note_block(self, &values[base]);
  values[base].written_in = self->block;
  values[base].is_picked = false;
}

// Those views never need a copy, so their elements can be read while the block is planned.
static bool picks_elements(walker *self, const wick_op *op, int32_t source) {
  if ((op != &wick_op_select && op != &wick_op_slice) || source < 0) return false;
  const wick_flow_value *value = &self->flow->values[source];
  return value->base == source && (value->written_in != self->block || value->is_picked);
}

// Whether this block computes elements that a shape rule reads. In a list only masks count.
static bool awaits_elements(walker *self, int32_t index, bool is_item) {
  if (index < 0) return false;
  const wick_pte_value *declared = &self->flow->method->values[index];
  bool awaits = false;
  for (size_t i = 0; wick_pte_has_items(declared) && i < declared->items.count; i++)
    awaits |= awaits_elements(self, declared->items.at[i], true);
  if (declared->kind != WICK_PTE_TENSOR) return awaits;
  if (is_item && !wick_is_mask(&declared->tensor->tensor)) return false;
  self->flow->reads_elements = true;
  const wick_flow_value *value = resolve_read(self, index);
  return value->written_in == self->block &&
         !(value->is_picked && wick_numel(&declared->tensor->tensor) == 1);
}

// The first copy_ into a loop's carry makes it, and reads nothing that was there.
static wick_status note_update(walker *self, const wick_flow_op *op, const int32_t *slots) {
  const wick_pte_tensor *target = wick_flow_tensor(self->flow, slots[0]);
  int32_t result = slots[op->arg_count];
  if (!wick_flow_tensor(self->flow, result))
    return WICK_FAIL_DAMAGED(self->error, "instruction %d (%s) updates no tensor",
                             (int)self->instruction, op->name);
  bool is_known = self->flow->values[slots[0]].base >= 0;
  if (op->op != &wick_op_copy || (is_known && target->is_dynamic)) note_read(self, slots[0]);
  if (wick_is_shared(target)) resolve_read(self, slots[0]);
  note_write(self, slots[0]);
  if (self->flow->values[result].base < 0)
    set_base(self, result, self->flow->values[slots[0]].base);
  return WICK_OK;
}

static wick_status note_append(walker *self, int32_t target) {
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, target);
  wick_flow_value *value = &self->flow->values[target];
  note_write(self, target);
  if (!declared || declared->tensor.rank == 0 || value->base != target || value->is_state)
    return WICK_FAIL_DAMAGED(self->error, "instruction %d appends to what is no loop's result",
                             (int)self->instruction);
  value->is_appended = true;
  self->begins_block[self->instruction + 1] = true;
  return WICK_OK;
}

static wick_status walk_schemaless(walker *self, const wick_pte_instruction *instruction) {
  wick_flow *flow = self->flow;
  wick_site site;
  WICK_CHECK(self->error, wick_site_read(flow, instruction, &site), WICK_UNSUPPORTED,
             "instruction %d (%s) is no call of up to %d arguments whose outputs are tensors",
             (int)self->instruction, site.op->names[0], WICK_MAX_ARGS);
  for (size_t i = 0; i < site.args.count; i++) note_read(self, site.args.at[i]);
  for (size_t i = 0; i < site.args.count; i++) {
    wick_pte_indices values = wick_site_values(flow, &site, i);
    for (size_t j = 0; j < values.count; j++) {
      if (wick_site_writes(flow, &site, i, values.at[j])) note_write(self, values.at[j]);
    }
  }
  if (site.alias >= 0 && flow->values[site.alias].base < 0)
    set_base(self, site.alias, flow->values[site.args.at[0]].base);
  for (size_t i = 0; i < site.outputs.count; i++) {
    note_write(self, site.outputs.at[i]);
    if (wick_flow_tensor(flow, site.outputs.at[i])->is_dynamic)
      self->begins_block[self->instruction + 1] = true;
  }
  return WICK_OK;
}

static wick_status walk_kernel(walker *self, const wick_pte_instruction *instruction) {
  const wick_flow_op *op = &self->flow->ops[instruction->target];
  if (op->op->lacks_schema) return walk_schemaless(self, instruction);
  const int32_t *slots = instruction->args.at;
  size_t count = op->arg_count + op->out_count;
  if (instruction->args.count != count && instruction->args.count != count + 1) {
    return WICK_FAIL_DAMAGED(self->error, "instruction %d (%s) has %zu arguments, but needs %zu",
                             (int)self->instruction, op->name, instruction->args.count, count + 1);
  }
  bool awaits = false, appends = op->op == &wick_op_append_row;
  for (size_t i = 0; i < op->arg_count && i < 32; i++) {
    if (op->op->shape_reads >> i & 1) awaits |= awaits_elements(self, slots[i], false);
  }
  self->block += awaits;
  for (size_t i = op->is_in_place || appends; i < op->arg_count; i++) {
    if (wick_flow_reads(op, i)) note_read(self, slots[i]);
  }
  for (size_t i = 0; i < op->arg_count && i < 32; i++) {
    if (!(op->writes_args >> i & 1) || wick_flow_tensor(self->flow, slots[i])) continue;
    return WICK_FAIL_DAMAGED(self->error, "instruction %d (%s) updates no tensor",
                             (int)self->instruction, op->name);
  }
  if (op->is_in_place) return note_update(self, op, slots);
  if (appends) return note_append(self, slots[0]);
  bool picks = picks_elements(self, op->op, slots[0]) && slots[op->arg_count] >= 0;
  for (size_t i = 0; i < op->result_count; i++) note_write(self, slots[op->arg_count + i]);
  if (picks) self->flow->values[slots[op->arg_count]].is_picked = true;
  for (size_t i = 0; i < op->arg_count && i < 32; i++) {
    if (op->writes_args >> i & 1) note_write(self, slots[i]);
  }
  return WICK_OK;
}

static wick_status walk_delegate(walker *self, const wick_pte_instruction *instruction) {
  const wick_blob *blob = wick_called_blob(self->flow->method, instruction);
  wick_pte_indices args = instruction->args;
  for (const wick_blob_port *port = blob->ports; port < blob->ports + blob->port_count; port++) {
    if (port->argument >= args.count || !wick_flow_tensor(self->flow, args.at[port->argument]))
      return WICK_FAIL_DAMAGED(self->error, "instruction %d lacks a tensor that its blob needs",
                               (int)self->instruction);
    if (port->is_input) note_read(self, args.at[port->argument]);
  }
  for (const wick_blob_port *port = blob->ports; port < blob->ports + blob->port_count; port++) {
    if (port->is_output) note_write(self, args.at[port->argument]);
  }
  return WICK_OK;
}

static wick_status walk_instruction(walker *self, const wick_pte_instruction *instruction) {
  wick_pte_opcode opcode = instruction->opcode;
  if (opcode == WICK_PTE_KERNEL) return walk_kernel(self, instruction);
  if (opcode == WICK_PTE_DELEGATE) return walk_delegate(self, instruction);
  if (opcode != WICK_PTE_FREE) note_read(self, instruction->args.at[0]);
  if (opcode == WICK_PTE_MOVE) note_write(self, instruction->args.at[1]);
  return WICK_OK;
}

static wick_status require_no_lists(const walker *self, wick_pte_indices indices,
                                    const char *what) {
  for (size_t i = 0; i < indices.count; i++) {
    if (self->flow->method->values[indices.at[i]].kind >= WICK_PTE_INT_LIST)
      return WICK_FAIL_DAMAGED(self->error, "an %s is a list", what);
  }
  return WICK_OK;
}

static wick_status walk(walker *self) {
  wick_flow *flow = self->flow;
  const wick_pte_method *method = flow->method;
  WICK_TRY(require_no_lists(self, method->inputs, "input"));
  WICK_TRY(require_no_lists(self, method->outputs, "output"));
  bool jumps = false;
  for (size_t i = 0; i < method->instruction_count; i++) {
    if (method->instructions[i].opcode != WICK_PTE_JUMP_FALSE) continue;
    jumps = self->begins_block[i + 1] = self->begins_block[method->instructions[i].target] = true;
  }
  if (!jumps && !wick_writes_init(&self->writes, method, self->arena))
    return wick_memory_failure(self->arena->memory, self->error);
  for (size_t i = 0; i < method->inputs.count; i++) {
    set_base(self, method->inputs.at[i], method->inputs.at[i]);
    note_bytes(self, method->inputs.at[i]);
    flow->values[method->inputs.at[i]].is_input = true;
  }
  for (size_t i = 0; i <= method->instruction_count; i++) {
    self->instruction = (int32_t)i;
    self->block += i > 0 && self->begins_block[i];
    if (i < method->instruction_count) WICK_TRY(walk_instruction(self, &method->instructions[i]));
    WICK_TRY(self->status);
    flow->block_of[i] = self->block;
  }
  flow->block_count = self->block + 1;
  for (size_t i = 0; i < method->outputs.count; i++)
    note_use(self, resolve_read(self, method->outputs.at[i]));
  return self->status;
}

// The exporter builds the value of a scalar input into the graph, unless it was marked dynamic. No
// instruction then reads the input, and it gets no variable.
static wick_status number_variables(wick_flow *flow, wick_error *error) {
  const wick_pte_method *method = flow->method;
  for (size_t i = 0; i < method->inputs.count; i++) {
    int32_t index = flow->variable_values[flow->variable_count++] = method->inputs.at[i];
    bool varies = wick_pte_is_number(&method->values[index]) && flow->values[index].is_read;
    if (varies || wick_flow_tensor(flow, index)) flow->values[index].variable = (int32_t)i;
  }
  for (int32_t index = 0; index < (int32_t)method->value_count; index++) {
    wick_flow_value *value = &flow->values[index];
    const wick_pte_tensor *declared = wick_flow_tensor(flow, index);
    bool is_written = value->first_write >= 0;
    WICK_CHECK(
        error,
        !value->is_state || is_written || has_stored_value(declared) || wick_is_shared(declared),
        WICK_UNSUPPORTED,  // the exporter writes such methods, and the file's others are sound
        "value %d is read, but has no stored contents and nothing writes it; if it is a buffer, "
        "export with InitializedMutableBufferPass",
        (int)index);
    bool crosses =
        is_written && value->is_exposed && (declared || wick_pte_is_number(&method->values[index]));
    if (value->is_input || !(crosses || value->is_state || value->is_appended)) continue;
    value->variable = flow->variable_count;
    flow->variable_values[flow->variable_count++] = index;
  }
  return WICK_OK;
}

wick_flow_op wick_flow_describe(const wick_op *const *ops, const char *name) {
  wick_flow_op found = {0};
  found.op = wick_import_op(ops, name, &found.name);
  if (!found.op) return found;
  found.arg_count = strlen(found.op->signature);
  if (found.op == &wick_op_append_row || found.op->lacks_schema) return found;
  const wick_op *builtin = wick_op_builtin(found.op);
  // One op serves both aten::add.out and aten::add_, so there the name decides.
  found.is_in_place = found.arg_count > 0 && found.op->extra_outputs == 0 &&
                      name[strlen(name) - 1] == '_' && !builtin->is_users;
  found.writes_args = found.is_in_place ? 1 : builtin->writes_args;
  if (found.op->is_users && builtin->functional) found.writes_args = 0;  // it lacks their outputs
  if (found.op->functional) found.op = found.op->functional;
  found.result_count = 1 + (size_t)found.op->extra_outputs;
  for (uint32_t bits = found.writes_args; bits; bits >>= 1) found.result_count -= bits & 1;
  found.out_count = found.result_count ? found.result_count : 1;
  return found;
}

wick_status wick_flow_find(const wick_import *import, const wick_pte_method *method,
                           wick_arena *arena, wick_flow *flow, wick_error *error) {
  *flow = (wick_flow){.import = import, .method = method};
  flow->ops = WICK_NEW(arena, wick_flow_op, method->operator_count);
  flow->values = WICK_NEW(arena, wick_flow_value, method->value_count);
  flow->block_of = WICK_NEW(arena, int32_t, method->instruction_count + 1);
  flow->variable_values = WICK_NEW(arena, int32_t, method->inputs.count + method->value_count);
  walker self = {.flow = flow,
                 .begins_block = WICK_NEW(arena, bool, method->instruction_count + 1),
                 .stretches_left = STRETCHES_PER_VALUE * (int64_t)method->value_count,
                 .arena = arena,
                 .error = error};
  if (!flow->ops || !flow->values || !flow->block_of || !flow->variable_values ||
      !self.begins_block || !wick_table_init(&self.owners, arena, method->value_count))
    return wick_memory_failure(arena->memory, error);
  for (size_t i = 0; i < method->operator_count; i++)
    flow->ops[i] = wick_flow_describe(import->ops, method->operators[i]);
  for (size_t i = 0; i < method->value_count; i++)
    flow->values[i] =
        (wick_flow_value){.base = -1, .variable = -1, .first_write = -1, .written_in = -1};
  WICK_TRY(walk(&self));
  return number_variables(flow, error);
}
