#include "runtime/eager.h"

#include "import/executorch/call.h"
#include "import/executorch/split.h"
#include "ir/build.h"
#include "ir/pass.h"
#include "ops/cadence/cadence.h"
#include "ops/core/copy.h"
#include "ops/ops.h"
#include "runtime/values.h"

#define REQUIRE_ARG(condition, format, ...)                                                  \
  WICK_CHECK(self->graph.error, condition, WICK_BAD_ARGUMENT, "argument %zu " format, index, \
             __VA_ARGS__)

// Cadence's operators read their scales and weights while they are taken apart.
static bool is_constant(const wick_eager *self, size_t index) {
  return index > 0 && wick_as_cadence_op(self->op);
}

static wick_status check_tensor(wick_eager *self, wick_value value, size_t index,
                                wick_tensor *tensor) {
  REQUIRE_ARG(wick_dtype_name(value.dtype), "has the unknown dtype %d", (int)value.dtype);
  if (value.sizes && value.rank <= WICK_MAX_RANK) {
    for (size_t d = 0; d < value.rank; d++) tensor->sizes[tensor->rank++] = value.sizes[d];
    REQUIRE_ARG(wick_tensor_fits(tensor),
                "has shape %s, but sizes lie from 0 to 2^31 - 1, and their product up to 2^40",
                wick_shape(tensor).text);
  }
  bool is_read = self->runs || self->op->shape_reads || is_constant(self, index);
  if (!is_read) value.data = tensor;  // any aligned address passes
  wick_value_role role = {"argument", self->graph.name, index, false};
  WICK_TRY(wick_value_check(&value, &value, role, tensor, self->graph.error));
  if (!is_read) tensor->data = NULL;
  return WICK_OK;
}

// Operators take any strides but negative ones.
static wick_ir_value *tensor_value(wick_graph *graph, const wick_tensor *given) {
  bool is_reversed = false;
  for (int d = 0; d < given->rank; d++) is_reversed |= given->strides[d] < 0;
  if (!is_reversed) return wick_graph_tensor(graph, given);
  wick_tensor dense = *given;
  wick_tensor_lay_out(&dense, NULL);
  if (!given->data) return wick_graph_tensor(graph, &dense);
  wick_ir_value *copy = wick_graph_constant(graph, &dense);
  if (copy) wick_copy(graph->cpu, wick_ir_tensor(copy), given);
  return copy;
}

static wick_status read_item(wick_eager *self, const wick_value *value, size_t index,
                             wick_ir_value **ir_value) {
  if (value->kind == WICK_KIND_TENSOR) {
    wick_tensor tensor = {0};
    WICK_TRY(check_tensor(self, *value, index, &tensor));
    *ir_value = tensor_value(&self->graph, &tensor);
    if (*ir_value) (*ir_value)->is_constant |= is_constant(self, index);
    return self->graph.status;
  }
  wick_operand scalar = wick_scalar_of(value);
  REQUIRE_ARG(scalar.kind != WICK_STRING || scalar.string, "is a string that is %s", "NULL");
  REQUIRE_ARG(scalar.kind != WICK_NONE || value->kind == WICK_KIND_NONE, "has %s",
              value->kind == WICK_KIND_LIST ? "a list inside a list" : "an unknown kind");
  *ir_value = wick_graph_literal(&self->graph, scalar);
  return self->graph.status;
}

static wick_status read_list(wick_eager *self, const wick_value *list, size_t index,
                             wick_ir_value **value) {
  REQUIRE_ARG(list->integer >= 0 && list->integer < INT32_MAX, "is a list of %" PRId64 " items",
              list->integer);
  size_t count = (size_t)list->integer;
  REQUIRE_ARG(list->data || count == 0, "is a list of %zu items with no data", count);
  wick_ir_value **items = wick_graph_new(&self->graph, count, sizeof(wick_ir_value *));
  for (size_t i = 0; items && i < count; i++)
    WICK_TRY(read_item(self, (const wick_value *)list->data + i, index, &items[i]));
  *value = wick_graph_list(&self->graph, items, count);
  return self->graph.status;
}

static wick_status read_args(wick_eager *self, wick_ir_value **values) {
  self->graph.is_eager = !is_constant(self, 1);
  for (size_t i = 0; i < self->arg_count; i++) {
    const wick_value *arg = &self->args[i];
    WICK_TRY((arg->kind == WICK_KIND_LIST ? read_list : read_item)(self, arg, i, &values[i]));
  }
  return WICK_OK;
}

// What the nodes do not blame themselves.
static wick_status blame(const wick_eager *self, wick_status status) {
  if (status != WICK_OK) wick_error_prefix(self->graph.error, "%s", self->graph.name);
  return status;
}

// Before any node is added, the graph's tensors are the arguments.
static wick_dtype first_dtype(const wick_graph *graph) {
  for (wick_id id = 0; id < graph->value_count; id++) {
    if (graph->operands[id]->kind == WICK_TENSOR) return graph->operands[id]->tensor->dtype;
  }
  return WICK_FLOAT32;
}

static const wick_value *buffer_of(const wick_eager *self, size_t index) {
  bool is_given = index < self->buffer_count && self->buffers[index].kind == WICK_KIND_TENSOR;
  return is_given ? &self->buffers[index] : NULL;
}

static wick_ir_value **add_split(wick_eager *self, wick_ir_value **args) {
  self->output_count = wick_split_count(&self->graph, self->op, args, self->arg_count);
  return wick_import_split(&self->graph, self->op, args, self->arg_count, self->output_count);
}

static wick_ir_value **add_call(wick_eager *self, wick_ir_value **args) {
  wick_graph *graph = &self->graph;
  wick_dtype dtypes[WICK_MAX_ARGS], usual = first_dtype(graph);
  self->output_count = 1 + (size_t)self->op->extra_outputs;
  for (size_t i = 0; i < self->output_count; i++) {
    const wick_value *buffer = buffer_of(self, i);
    dtypes[i] = self->op->gives_scalar ? WICK_SCALAR_OUTPUT : buffer ? buffer->dtype : usual;
  }
  int order[WICK_MAX_RANK] = {0};
  const wick_tensor *first = self->arg_count ? wick_operand_tensor(&args[0]->operand) : NULL;
  if (first) wick_tensor_order(first, order);
  wick_ir_value **outs = wick_graph_new(graph, self->output_count, sizeof(wick_ir_value *));
  wick_import_call(graph, self->op, args, self->arg_count, first ? order : NULL, dtypes,
                   self->output_count, outs);
  return graph->status == WICK_OK ? outs : NULL;
}

// Where output `index` is to end up: its buffer, or new row-major memory.
static wick_status find_target(wick_eager *self, size_t index, const wick_operand *output,
                               wick_tensor *target) {
  wick_graph *graph = &self->graph;
  const wick_value *buffer = buffer_of(self, index);
  if (!self->runs || !buffer || !buffer->data) {
    if (output->kind != WICK_TENSOR) return WICK_OK;
    *target = *output->tensor;
    wick_tensor_lay_out(target, NULL);
    target->data = self->runs ? wick_arena_data(graph->arena, wick_tensor_bytes(target)) : NULL;
    return target->data || !self->runs ? WICK_OK
                                       : wick_memory_failure(graph->arena->memory, graph->error);
  }
  wick_value wanted = wick_value_of(output);
  wick_value_role role = {"output buffer", "the call", index, false};
  return wick_value_check_buffer(buffer, &wanted, role, target, graph->error);
}

static bool overlap(const wick_tensor *a, const wick_tensor *b) {
  const wick_tensor *both[] = {a, b};
  uintptr_t low[2], high[2];
  for (int i = 0; i < 2; i++) {
    low[i] = (uintptr_t)both[i]->data;
    high[i] = low[i] + (uintptr_t)wick_item_size(both[i]);
    for (int d = 0; d < both[i]->rank; d++) {
      int64_t reach = (both[i]->sizes[d] - 1) * both[i]->strides[d] * wick_item_size(both[i]);
      *(reach < 0 ? &low[i] : &high[i]) += (uintptr_t)reach;
    }
  }
  return low[0] < high[1] && low[1] < high[0];
}

// An argument that a buffer overlaps is copied first, so outputs can be written in any order.
static void protect_args(wick_eager *self, wick_id arg_values, const wick_tensor *target) {
  wick_graph *graph = &self->graph;
  for (wick_id id = 0; id < arg_values && wick_numel(target) > 0; id++) {
    wick_operand *arg = graph->operands[id];
    if (arg->kind != WICK_TENSOR || wick_numel(arg->tensor) == 0 || !overlap(arg->tensor, target))
      continue;
    wick_ir_value *copy = wick_graph_constant(graph, arg->tensor);
    if (!copy) return;
    wick_copy(graph->cpu, wick_ir_tensor(copy), arg->tensor);
    arg->tensor = copy->operand.tensor;
  }
}

static wick_status run_nodes(wick_eager *self, wick_ir_value *const *outs, wick_tensor *targets) {
  wick_graph *graph = &self->graph;
  WICK_TRY(wick_place_layouts(graph));
  wick_tensor **by_value = wick_graph_new(graph, (size_t)graph->value_count, sizeof(wick_tensor *));
  if (!by_value) return graph->status;
  for (size_t i = 0; i < self->output_count; i++) by_value[outs[i]->id] = &targets[i];
  for (wick_node *node = graph->first; node; node = node->next) {
    if (!wick_graph_shape(graph, node)) return graph->status;  // views have now given their strides
    WICK_TRY(wick_graph_evaluate(graph, node, by_value, graph->error));
  }
  for (size_t i = 0; i < self->output_count; i++) {
    const wick_tensor *out = wick_operand_tensor(&outs[i]->operand);
    if (out && out->data != targets[i].data) wick_copy(graph->cpu, &targets[i], out);
  }
  return WICK_OK;
}

wick_status wick_eager_call(wick_eager *self) {
  wick_graph *graph = &self->graph;
  wick_ir_value *args[WICK_MAX_ARGS];
  WICK_TRY(blame(self, read_args(self, args)));
  wick_id arg_values = graph->value_count;
  wick_ir_value **outs = wick_is_split(self->op) ? add_split(self, args) : add_call(self, args);
  wick_tensor *targets = wick_graph_new(graph, self->output_count, sizeof *targets);
  self->outputs = wick_graph_new(graph, self->output_count, sizeof(wick_value));
  if (!outs || !self->outputs) return graph->status;
  WICK_CHECK(graph->error, self->buffer_count <= self->output_count, WICK_BAD_ARGUMENT,
             "%s: %zu dtypes or buffers do not fit its %zu outputs", graph->name,
             self->buffer_count, self->output_count);
  for (size_t i = 0; i < self->output_count; i++) {
    wick_operand output = outs[i]->operand;
    WICK_TRY(blame(self, find_target(self, i, &output, &targets[i])));
    if (output.kind == WICK_TENSOR) output.tensor = &targets[i];
    if (targets[i].data && buffer_of(self, i)) protect_args(self, arg_values, &targets[i]);
    self->outputs[i] = wick_value_of(&output);
    wick_graph_retain(graph, outs[i]);
  }
  return self->runs ? run_nodes(self, outs, targets) : WICK_OK;
}
