// The walk over a graph: its inputs and state, each node, and its outputs.
#include "backends/mcu/lower.h"

#include <string.h>

#include "import/executorch/values.h"
#include "ops/core/call.h"
#include "ops/core/copy.h"
#include "ops/core/view.h"
#include "ops/fused/layer.h"

static const char *const remedies[EMBED_OBSTACLE_COUNT] = {
    [EMBED_LACKS_OPERATOR] =
        ("no kernel for microcontrollers; leave that part of the model to the firmware, or give an "
         "operator of your own with --ops"),
    [EMBED_LACKS_DTYPE] = "export the model in float32 or int8",
    [EMBED_IS_DYNAMIC] = "export with fixed shapes and scalars, and without control flow",
    [EMBED_IS_BLOCKWISE] = "dynamic or weight-only quantization; use static int8 or float32",
    [EMBED_IS_TOO_LARGE] = "a tensor may have 1 GiB, and a layer's sizes may reach 65,535"};

void embed_refuse(embed_lowering *self, embed_obstacle obstacle, const char *detail) {
  const char *name = !self->call ? detail
                     : detail ? embed_format(self->arena, "%s %s", self->call->step->name, detail)
                              : self->call->step->name;
  const char *entry = embed_format(self->arena, ", %s,", name);
  embed_text *list = &self->refused[obstacle];
  if (!list->at) embed_print((list->arena = self->arena, list), ",");
  if (!strstr(list->at, entry)) embed_print(list, "%s", entry + 1);
}

static const char *list_refusals(const embed_lowering *self) {
  embed_text text = embed_text_new(self->arena);
  for (int i = 0; i < EMBED_OBSTACLE_COUNT; i++) {
    const embed_text *list = &self->refused[i];
    if (!list->at) continue;
    embed_print(&text, "%s%.*s (%s)", text.length ? "; " : "", (int)list->length - 3, list->at + 2,
                remedies[i]);
  }
  return text.length ? text.at : NULL;
}

static embed_tensor *entry_of(const embed_lowering *self, const wick_operand *operand) {
  return &self->tensors[((const wick_ir_value *)operand)->id];
}

embed_tensor embed_tensor_of(const embed_lowering *self, const wick_operand *operand) {
  const embed_tensor *value = entry_of(self, operand);
  return value->buffer ? *value : (embed_tensor){.tensor = wick_as_tensor(operand)};
}

void embed_set_result(embed_lowering *self, int index, embed_tensor value) {
  *entry_of(self, self->call->operands[self->call->step->outs.at[index]]) = value;
}

embed_tensor embed_result(embed_lowering *self, int index, bool is_q8) {
  embed_tensor value = embed_new_tensor(self->firmware, wick_out(self->call, index));
  value.is_shifted = is_q8 && value.tensor.dtype == WICK_UINT8;
  if (value.is_shifted) value.tensor.dtype = WICK_INT8;
  embed_set_result(self, index, value);
  return value;
}

embed_tensor embed_new_constant(embed_lowering *self, const wick_tensor *like) {
  embed_tensor value = {.tensor = *like};
  wick_tensor_make_dense(&value.tensor);
  value.tensor.data = WICK_NEW(self->arena, char, (size_t)wick_tensor_bytes(like));
  return value;
}

embed_tensor embed_cast_constant(embed_lowering *self, const wick_tensor *given, wick_dtype dtype) {
  wick_tensor from = *given;
  for (int d = 0; d < from.rank; d++) {
    if (from.strides[d] == 0) from.sizes[d] = wick_min(from.sizes[d], 1);
  }
  wick_tensor like = from;
  like.dtype = dtype;
  embed_tensor value = embed_new_constant(self, &like);
  wick_copy(self->graph->cpu, &value.tensor, &from);
  value.tensor = wick_tensor_expand(&value.tensor, given);
  return value;
}

embed_tensor embed_number(embed_lowering *self, double x, wick_dtype dtype) {
  return embed_cast_constant(self, &(wick_tensor){.data = &x, .dtype = WICK_FLOAT64}, dtype);
}

embed_step *embed_add_step(embed_lowering *self, int operand_count) {
  embed_step *step = EMBED_PUSH(self->firmware, steps, step_count);
  *step = (embed_step){.name = self->call ? self->call->step->name : "a copy of a result",
                       .instruction = self->call ? self->call->step->instruction : -1,
                       .operands = WICK_NEW(self->arena, embed_operand, (size_t)operand_count),
                       .operand_count = operand_count};
  return step;
}

static bool is_embeddable(embed_lowering *self, const wick_tensor *t, const char *what) {
  const char *dtype = wick_dtype_name(t->dtype);
  if (!embed_c_type(t->dtype))
    embed_refuse(self, EMBED_LACKS_DTYPE, embed_format(self->arena, "%s %s", what, dtype));
  if (wick_tensor_bytes(t) > EMBED_MOST_BYTES)
    embed_refuse(self, EMBED_IS_TOO_LARGE,
                 embed_format(self->arena, "%s shape %s", what, wick_shape(t).text));
  return embed_c_type(t->dtype) && wick_tensor_bytes(t) <= EMBED_MOST_BYTES;
}

// Constants are cast as needed. A variable that cannot be embedded has been refused where it was
// made.
static bool has_embeddable_args(const embed_lowering *self, wick_ids ids) {
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *arg = self->call->operands[ids.at[i]];
    if (arg->kind == WICK_LIST && !has_embeddable_args(self, arg->items)) return false;
    if (arg->kind == WICK_TENSOR && entry_of(self, arg)->buffer &&
        (!embed_c_type(arg->tensor->dtype) || wick_tensor_bytes(arg->tensor) > EMBED_MOST_BYTES))
      return false;
  }
  return true;
}

static void lower_view(embed_lowering *self, int64_t offset) {
  embed_tensor value = embed_arg(self, 0);
  wick_tensor *out = wick_out(self->call, 0);
  if (!value.buffer) {
    out->data = (char *)value.tensor.data + offset;
    return;
  }
  value.tensor = *out;
  value.offset += offset;
  if (value.is_shifted) value.tensor.dtype = WICK_INT8;
  is_embeddable(self, &value.tensor, "with");
  embed_set_result(self, 0, value);
}

static void lower_view_copy(embed_lowering *self) {
  embed_tensor from = embed_arg(self, 0), to = embed_result(self, 0, from.is_shifted);
  if (!wick_same_shape(&to.tensor, &from.tensor)) {
    wick_dtype dtype = to.tensor.dtype;
    to.tensor = from.tensor;
    to.tensor.dtype = dtype;
    wick_tensor_lay_out(&to.tensor, NULL);
  }
  embed_copy(self, &to, &from);
}

static void lower_call(embed_lowering *self) {
  static embed_family *const families[] = {
      embed_lower_user, embed_lower_layer, embed_lower_q8,        embed_lower_pool,
      embed_lower_move, embed_lower_index, embed_lower_reduction, embed_lower_map};
  const wick_call *call = self->call;
  const wick_op *op = call->step->op;
  if ((op == &wick_op_conv_layer || op == &wick_op_linear_layer) &&
      wick_is_blockwise_layer(call->step->attributes)) {
    embed_refuse(self, EMBED_IS_BLOCKWISE, NULL);
    return;
  }
  bool can = has_embeddable_args(self, call->step->args), has_work = false;
  for (int i = 0; can && i < call->step->outs.count; i++) {
    can = is_embeddable(self, wick_out(call, i), "with");
    has_work |= wick_numel(wick_out(call, i)) > 0;
  }
  if (!can || !has_work) return;
  if (op->run == wick_view_run) {
    lower_view_copy(self);
    return;
  }
  for (size_t i = 0; i < WICK_COUNT(families); i++) {
    if (families[i](self)) return;
  }
  embed_refuse(self, EMBED_LACKS_OPERATOR, NULL);
}

// The shape rules run again, since only now are the layouts known.
static wick_status lower_node(embed_lowering *self, const wick_node *node) {
  wick_call call = wick_node_call(self->graph, node);
  wick_step taken = node->step;
  int64_t offset = 0;
  self->call = &call;
  bool is_dynamic = node->deferred || node->step.op->gives_scalar;
  if (is_dynamic) embed_refuse(self, EMBED_IS_DYNAMIC, NULL);
  if (!is_dynamic) wick_graph_shape(self->graph, node);
  if (!is_dynamic && self->graph->status == WICK_OK) {
    taken = embed_taken_step(&call);
    call.step = &taken;
    if (wick_call_view(&call, &offset)) {
      lower_view(self, offset);
    } else {
      lower_call(self);
    }
  }
  // What was refused or is empty gets a place too, so that the walk can go on.
  for (int i = 0; i < taken.outs.count; i++) {
    const wick_operand *out = call.operands[taken.outs.at[i]];
    if (out->kind == WICK_TENSOR && !out->tensor->data && !entry_of(self, out)->buffer)
      embed_result(self, i, false);
  }
  self->call = NULL;
  return self->graph->status;
}

static wick_status make_variable(embed_lowering *self, const wick_flow *flow, int32_t variable,
                                 embed_tensor *value) {
  int32_t index = flow->variable_values[variable];
  const wick_pte_tensor *declared = wick_flow_tensor(flow, index);
  bool is_input = (size_t)variable < flow->method->inputs.count;
  const char *what = is_input ? embed_format(self->arena, "input %d", (int)variable) : "a buffer";
  if (declared ? is_input && declared->is_dynamic : flow->values[index].variable >= 0)
    embed_refuse(self, EMBED_IS_DYNAMIC, what);
  if (!declared) return WICK_OK;
  *value = embed_new_tensor(self->firmware, &declared->tensor);
  if (!is_embeddable(self, &value->tensor, embed_format(self->arena, "%s of", what)))
    return WICK_OK;
  if (is_input) {
    embed_port *port = EMBED_PUSH(self->firmware, inputs, input_count);
    *port = (embed_port){.index = (size_t)variable, .value = *value};
    memcpy(port->order, declared->order, sizeof port->order);
    return WICK_OK;
  }
  const void *initial = NULL;
  WICK_TRY(wick_import_initial(flow->import, declared, &initial, self->graph->error));
  value->buffer->is_state = true;
  bool is_zero = true;
  for (int64_t i = 0; initial && i < value->buffer->bytes; i++)
    is_zero &= ((const char *)initial)[i] == 0;
  if (!is_zero)
    value->buffer->initial = embed_array(self->firmware, WICK_UINT8, initial, value->buffer->bytes);
  return WICK_OK;
}

// A value that is not disturbed when the state is stored.
static embed_tensor set_apart(embed_lowering *self, wick_id id, const embed_buffer *own_state) {
  embed_tensor value = embed_tensor_of(self, self->graph->operands[id]);
  if (value.buffer ? !value.buffer->is_state : own_state != NULL) return value;
  embed_tensor copy = embed_new_tensor(self->firmware, &value.tensor);
  if (is_embeddable(self, &value.tensor, "a result of")) embed_copy(self, &copy, &value);
  return copy;
}

static void lower_results(embed_lowering *self, const wick_flow *flow, const wick_links *links,
                          const embed_tensor *variables) {
  const wick_id *ids = self->graph->outputs.at;
  for (size_t i = 0; i < flow->method->outputs.count; i++) {
    wick_id id = ids[(size_t)links->writes.count + i];
    const wick_pte_tensor *declared = wick_flow_tensor(flow, flow->method->outputs.at[i]);
    if (!declared) continue;  // a number that never changes, or None
    embed_tensor value = set_apart(self, id, NULL);
    embed_port *port = EMBED_PUSH(self->firmware, outputs, output_count);
    *port = (embed_port){.index = i, .value = value};
    memcpy(port->order, declared->order, sizeof port->order);
  }
  embed_tensor *fresh = WICK_NEW(self->arena, embed_tensor, (size_t)links->writes.count);
  for (int i = 0; i < links->writes.count; i++)
    fresh[i] = set_apart(self, ids[i], variables[links->writes.at[i]].buffer);
  for (int i = 0; i < links->writes.count; i++) {
    if (embed_c_type(fresh[i].tensor.dtype))
      embed_copy(self, &variables[links->writes.at[i]], &fresh[i]);
  }
}

wick_status embed_lower(embed_firmware *firmware, const wick_flow *flow, wick_graph *graph,
                        const wick_links *links, const char **refusal) {
  wick_arena *arena = firmware->arena;
  embed_lowering self = {.firmware = firmware,
                         .arena = arena,
                         .graph = graph,
                         .tensors = WICK_NEW(arena, embed_tensor, (size_t)graph->value_count)};
  embed_tensor *variables = WICK_NEW(arena, embed_tensor, (size_t)flow->variable_count);
  for (int32_t i = 0; i < flow->variable_count; i++)
    WICK_TRY(make_variable(&self, flow, i, &variables[i]));
  for (int i = 0; i < links->reads.count; i++)
    *entry_of(&self, graph->operands[graph->inputs.at[i]]) = variables[links->reads.at[i]];
  if (flow->block_count > 1)
    embed_refuse(&self, EMBED_IS_DYNAMIC, "control flow or a shape that depends on data");
  for (const wick_node *node = graph->first; node; node = node->next)
    WICK_TRY(lower_node(&self, node));
  if (!list_refusals(&self)) lower_results(&self, flow, links, variables);
  *refusal = list_refusals(&self);
  return WICK_OK;
}
