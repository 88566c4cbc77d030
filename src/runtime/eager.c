#include "runtime/eager.h"

#include "import/executorch/call.h"
#include "import/executorch/split.h"
#include "ir/build.h"
#include "ir/pass.h"
#include "ops/core/copy.h"
#include "ops/ops.h"
#include "runtime/values.h"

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
  WICK_TRY(blame(self, wick_eager_read_args(self, args)));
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
