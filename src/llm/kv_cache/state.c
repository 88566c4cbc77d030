// Follows the tokens' positions through a language model's instructions, to the writes of its
// state. Each value gets a fact that holds for every run. What no rule below explains is UNKNOWN,
// which costs a replay where a rewind would have done, and never a wrong answer.
#include "llm/kv_cache/state.h"

#include <string.h>

#include "import/blob.h"
#include "ops/ops.h"
#include "runtime/parsed_model.h"
#include "runtime/session.h"

typedef enum meaning {
  UNKNOWN,
  START,      // one number: the position of the first token
  STEPS,      // 0, 1, ..., one for each token
  POSITIONS,  // their sum
  STATE,      // a variable as the run found it, but for the tokens' rows if there is an axis
} meaning;

typedef struct fact {
  meaning is;
  int32_t variable;
  int axis;       // or -1
  int64_t limit;  // it holds while all positions are below this
} fact;

typedef struct analysis {
  const wick_flow *flow;
  fact *facts;          // for each value that is its own base
  bool *is_read;        // for each variable
  int64_t token_count;  // at most, if it is dynamic
  bool is_dynamic;
} analysis;

static const fact unknown = {UNKNOWN, -1, -1, 0};

static const wick_tensor *tensor_of(const analysis *self, int32_t index) {
  const wick_pte_tensor *declared = index < 0 ? NULL : wick_flow_tensor(self->flow, index);
  return declared ? &declared->tensor : NULL;
}

// A fact survives a change of shape or dtype only if `index` can still hold it.
static fact fitted(const analysis *self, fact known, int32_t index) {
  const wick_tensor *tensor = tensor_of(self, index);
  if (known.is == STATE) {
    const wick_tensor *variable = tensor_of(self, self->flow->variable_values[known.variable]);
    bool is_same = tensor && tensor->dtype == variable->dtype && wick_same_shape(tensor, variable);
    return is_same ? known : unknown;
  }
  if (tensor && tensor->dtype != WICK_INT64 && tensor->dtype != WICK_INT32) return unknown;
  int64_t count = tensor ? wick_numel(tensor) : 1;
  if (known.is == POSITIONS && count == 1 && self->token_count == 1) known.is = START;
  if (known.is == START) return count == 1 ? known : unknown;
  bool is_dynamic = tensor && wick_flow_tensor(self->flow, index)->is_dynamic;
  return count == self->token_count && (count == 1 || is_dynamic == self->is_dynamic) ? known
                                                                                      : unknown;
}

static fact fact_of(const analysis *self, int32_t index) {
  int32_t base = index < 0 ? -1 : self->flow->values[index].base;
  return base < 0 ? unknown : fitted(self, self->facts[base], index);
}

static void set_fact(analysis *self, int32_t index, fact known) {
  if (index < 0) return;
  const wick_pte_value *value = &self->flow->method->values[index];
  for (size_t i = 0; value->kind == WICK_PTE_TENSOR_LIST && i < value->items.count; i++)
    set_fact(self, value->items.at[i], unknown);
  int32_t base = self->flow->values[index].base;
  if (base >= 0) self->facts[base] = fitted(self, known, index);
}

static void note_read(analysis *self, int32_t index) {
  if (index < 0) return;
  const wick_pte_value *value = &self->flow->method->values[index];
  for (size_t i = 0; value->kind >= WICK_PTE_TENSOR_LIST && i < value->items.count; i++)
    note_read(self, value->items.at[i]);
  int32_t base = self->flow->values[index].base;
  if (base >= 0 && self->facts[base].is == STATE) self->is_read[self->facts[base].variable] = true;
}

// `other` stands for anything but an integer that the file fixes.
static int64_t constant(const analysis *self, int32_t index, int64_t other) {
  const wick_pte_value *value = &self->flow->method->values[index];
  const wick_flow_value *use = &self->flow->values[index];
  bool is_fixed = value->kind == WICK_PTE_INT && use->first_write < 0 && !use->is_input;
  return is_fixed ? value->integer : other;
}

static bool is_position(fact known) { return known.is == START || known.is == POSITIONS; }

static fact with_rows(const analysis *self, int32_t target, int64_t axis, fact index) {
  fact state = fact_of(self, target);
  if (state.is != STATE || !is_position(index)) return unknown;
  int rank = tensor_of(self, target)->rank;
  if (axis < -rank || axis >= rank) return unknown;
  if (axis < 0) axis += rank;
  if (state.axis >= 0 && state.axis != axis) return unknown;
  return (fact){STATE, state.variable, (int)axis, wick_min(state.limit, index.limit)};
}

// A slice from `start` on, which is no longer than the tokens are many.
static fact with_slice(const analysis *self, int32_t target, int64_t axis, int32_t start,
                       int32_t source) {
  fact index = fact_of(self, start), state = with_rows(self, target, axis, index);
  const wick_tensor *rows = tensor_of(self, source);
  bool fits = state.is == STATE && index.is == START && rows && state.axis < rows->rank &&
              rows->sizes[state.axis] <= self->token_count;
  return fits ? state : unknown;
}

// With several indices, one that is the position is enough to keep the write to those rows. A mask
// would stand for more than one axis.
static fact with_indexed_rows(const analysis *self, const int32_t *args) {
  const wick_pte_value *list = &self->flow->method->values[args[1]];
  for (size_t i = 0; list->kind >= WICK_PTE_TENSOR_LIST && i < list->items.count; i++) {
    const wick_tensor *index = tensor_of(self, list->items.at[i]);
    fact known = fact_of(self, list->items.at[i]);
    if (index && wick_is_mask(index)) break;
    if (is_position(known)) return with_rows(self, args[0], (int64_t)i, known);
  }
  return unknown;
}

static fact sum_of(fact a, fact b) {
  bool is_run = (a.is == START && b.is == STEPS) || (a.is == STEPS && b.is == START);
  return is_run ? (fact){POSITIONS, -1, -1, wick_min(a.limit, b.limit)} : unknown;
}

static bool keeps_elements(const wick_op *op) {
  static const wick_op *const ops[] = {
      &wick_op_view,         &wick_op_unsqueeze, &wick_op_squeeze,      &wick_op_squeeze_dims,
      &wick_op_expand,       &wick_op_alias,     &wick_op_clone,        &wick_op_to,
      &wick_op_to_dim_order, &wick_op_item,      &wick_op_scalar_tensor};
  for (size_t i = 0; i < WICK_COUNT(ops); i++) {
    if (op == ops[i]) return true;
  }
  return false;
}

static fact first_of(const analysis *self, fact positions, int32_t index, int32_t out) {
  const wick_tensor *result = tensor_of(self, out);
  bool is_first = constant(self, index, -1) == 0 && result && wick_numel(result) == 1;
  return is_position(positions) && is_first ? (fact){START, -1, -1, positions.limit} : unknown;
}

static fact result_of(const analysis *self, const wick_op *op, const int32_t *args, int32_t out) {
  const fact first = fact_of(self, args[0]), steps = {STEPS, -1, -1, WICK_HUGE};
  if (keeps_elements(op)) return first;
  if (op == &wick_op_copy) return fact_of(self, args[1]);
  if (op == &wick_op_select || op == &wick_op_slice) return first_of(self, first, args[2], out);
  if (op == &wick_op_arange_end) return steps;
  if (op == &wick_op_arange && constant(self, args[2], 0) == 1)
    return constant(self, args[0], -1) == 0 ? steps : sum_of(first, steps);
  if (op == &wick_op_add && constant(self, args[2], 0) == 1)
    return sum_of(first, fact_of(self, args[1]));
  if (op == &wick_op_remainder && is_position(first) && constant(self, args[1], 0) > 0)
    return (fact){first.is, -1, -1, wick_min(first.limit, constant(self, args[1], 0))};
  if (op == &wick_op_index_put) return with_indexed_rows(self, args);
  if (op == &wick_op_slice_scatter && constant(self, args[5], 0) == 1)
    return with_slice(self, args[0], constant(self, args[2], WICK_HUGE), args[3], args[1]);
  return unknown;
}

// What a call makes of an argument that it writes. The caches of the llama operators are
// [batch, position, heads, size].
static fact written(const analysis *self, const wick_flow_op *called, const int32_t *args,
                    size_t i) {
  if (called->is_in_place) return result_of(self, wick_op_builtin(called->op), args, args[0]);
  if (strcmp(called->name, "llama::update_cache.out") == 0)
    return with_slice(self, args[i], 1, args[2], args[0]);
  if (strcmp(called->name, "llama::update_cache_with_indices.out") == 0)
    return with_rows(self, args[i], 1, fact_of(self, args[3]));
  if (strcmp(called->name, "llama::sdpa_with_kv_cache.out") == 0)
    return with_slice(self, args[i], 1, args[5], args[i - 2]);
  return unknown;
}

static void follow_schemaless(analysis *self, const wick_pte_instruction *instruction) {
  wick_site site;
  wick_site_read(self->flow, instruction, &site);
  for (size_t i = 0; i < site.args.count; i++) {
    note_read(self, site.args.at[i]);
    wick_pte_indices values = wick_site_values(self->flow, &site, i);
    for (size_t j = 0; j < values.count; j++) {
      if (wick_site_writes(self->flow, &site, i, values.at[j]))
        set_fact(self, values.at[j], unknown);
    }
  }
  for (size_t i = 0; i < site.outputs.count; i++) set_fact(self, site.outputs.at[i], unknown);
}

static void follow_kernel(analysis *self, const wick_pte_instruction *instruction) {
  const wick_flow_op *called = &self->flow->ops[instruction->target];
  if (called->op->lacks_schema) {
    follow_schemaless(self, instruction);
    return;
  }
  const wick_op *op = wick_op_builtin(called->op);
  const int32_t *args = instruction->args.at, *outs = args + called->arg_count;
  for (size_t i = op == &wick_op_copy; i < called->arg_count; i++) note_read(self, args[i]);
  bool is_simple = called->arg_count > 0 && called->result_count == 1;
  fact result = is_simple ? result_of(self, op, args, outs[0]) : unknown;
  for (size_t i = 0; i < called->result_count; i++) set_fact(self, outs[i], result);
  for (size_t i = 0; i < called->arg_count && i < 32; i++) {
    if (called->writes_args >> i & 1) set_fact(self, args[i], written(self, called, args, i));
  }
}

static void follow_delegate(analysis *self, const wick_pte_instruction *instruction) {
  const wick_blob *blob = wick_called_blob(self->flow->method, instruction);
  for (size_t i = 0; i < instruction->args.count; i++) note_read(self, instruction->args.at[i]);
  for (const wick_blob_port *port = blob->ports; port < blob->ports + blob->port_count; port++) {
    if (port->is_output) set_fact(self, instruction->args.at[port->argument], unknown);
  }
}

// False for a method that branches, in which facts would depend on the path.
static bool follow(analysis *self) {
  const wick_pte_method *method = self->flow->method;
  for (size_t i = 0; i < method->instruction_count; i++) {
    const wick_pte_instruction *instruction = &method->instructions[i];
    if (instruction->opcode == WICK_PTE_KERNEL) {
      follow_kernel(self, instruction);
    } else if (instruction->opcode == WICK_PTE_DELEGATE) {
      follow_delegate(self, instruction);
    } else if (instruction->opcode != WICK_PTE_FREE) {
      return false;
    }
  }
  for (size_t i = 0; i < method->outputs.count; i++) note_read(self, method->outputs.at[i]);
  return true;
}

// `is_followed` is false if the facts could not be found.
static wick_state_tensor describe_state(const analysis *self, int32_t index, bool is_followed,
                                        const wick_variable *variable, char *memory) {
  const wick_tensor *tensor = variable->first.tensor;
  int32_t value = self->flow->variable_values[index];
  size_t bytes = (size_t)wick_tensor_bytes(tensor);
  bool is_used =
      !is_followed || (self->flow->values[value].first_write >= 0 && self->is_read[index]);
  wick_state_tensor state = {.kind = bytes && is_used ? WICK_STATE_OPAQUE : WICK_STATE_UNUSED,
                             .value = (uint32_t)value,
                             .data = (uint8_t *)memory + variable->state_offset,
                             .initial = variable->initial,
                             .stretches = 1,
                             .stretch_bytes = bytes,
                             .is_narrowed = tensor->dtype != tensor_of(self, value)->dtype};
  fact last = self->facts[value];
  if (!bytes || !is_followed || last.is != STATE || last.variable != index || last.axis < 0)
    return state;
  state.kind = WICK_STATE_ROWS;
  for (const int *dim = variable->port.order; *dim != last.axis; dim++)
    state.stretches *= (size_t)tensor->sizes[*dim];
  state.stretch_bytes = bytes / state.stretches;
  state.row_bytes = state.stretch_bytes / (size_t)tensor->sizes[last.axis];
  state.row_limit = (size_t)wick_min(last.limit, tensor->sizes[last.axis]);
  state.wraps = last.limit <= tensor->sizes[last.axis];
  return state;
}

// The file is read again, since passes have changed the steps that a model keeps.
static wick_status list_state(wick_session *session, size_t method, wick_arena *arena,
                              wick_state_list *list, wick_error *error) {
  wick_parsed_method file;
  WICK_TRY(wick_parse_method(session->model, method, arena, &file, error));
  const wick_flow *flow = &file.flow;
  const wick_pte_indices inputs = flow->method->inputs;
  analysis self = {flow, WICK_NEW(arena, fact, flow->method->value_count),
                   WICK_NEW(arena, bool, (size_t)flow->variable_count), 0,
                   wick_flow_tensor(flow, inputs.at[0])->is_dynamic};
  if (!self.facts || !self.is_read) return wick_memory_failure(arena->memory, error);
  self.token_count = tensor_of(&self, inputs.at[0])->sizes[1];
  if (inputs.count > 1) {
    int32_t positions = inputs.at[inputs.count - 1];
    meaning is = wick_numel(tensor_of(&self, positions)) > 1 ? POSITIONS : START;
    set_fact(&self, positions, (fact){is, -1, -1, WICK_HUGE});
  }
  for (int32_t i = 0; i < flow->variable_count; i++) {
    if (flow->values[flow->variable_values[i]].is_state)
      self.facts[flow->variable_values[i]] = (fact){STATE, i, -1, WICK_HUGE};
  }
  bool is_followed = follow(&self);
  for (int32_t i = 0; i < flow->variable_count; i++) {
    const wick_variable *variable = &session->model->methods[method].variables[i];
    if (variable->is_state)
      list->tensors[list->count++] =
          describe_state(&self, i, is_followed, variable, session->state);
  }
  return WICK_OK;
}

wick_status wick_state_find(wick_session *session, size_t method, wick_arena *arena,
                            wick_state_list *list, wick_error *error) {
  size_t variables = (size_t)session->model->methods[method].variable_count;
  *list = (wick_state_list){WICK_NEW(arena, wick_state_tensor, variables), 0};
  if (!list->tensors) return wick_memory_failure(arena->memory, error);
  wick_arena scratch = wick_temporary_arena(arena->memory);
  wick_status status = list_state(session, method, &scratch, list, error);
  wick_arena_free(&scratch);
  return status;
}

void wick_state_drop_settled(const wick_session *session, size_t method, wick_state_list list) {
  const wick_session_method *own = &session->methods[method];
  for (int32_t b = 0; b < own->method->block_count; b++) {
    wick_ids reads = own->method->blocks[b].links.reads;
    for (int32_t i = 0; i < reads.count; i++) {
      if (!own->blocks[b].hoisting->is_settled[i]) continue;
      const char *data = session->state + own->method->variables[reads.at[i]].state_offset;
      for (wick_state_tensor *x = list.tensors; x < list.tensors + list.count; x++) {
        if ((const char *)x->data == data) x->kind = WICK_STATE_UNUSED;
      }
    }
  }
}
