// An unrolled loop multiplies each slice of a sequence by the same weight, as a recurrent cell does
// with its input. One product of the whole sequence reads that weight once, and not for each step.
#include <string.h>

#include "base/table.h"
#include "ops/core/rules.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

// What the steps of one loop have in common. It is compared as bytes.
typedef struct loop_key {
  const wick_op *op;
  wick_ir_value *sequence, *weight, *bias;
} loop_key;

typedef struct unrolled_loop {
  loop_key key;
  int64_t steps, elements;  // that read the sequence, and how much of it
  wick_ir_value *whole;     // its product, once that is made
} unrolled_loop;

typedef struct loop_list {
  wick_table indices;  // by the hash of a key
  unrolled_loop *loops;
  int32_t count;
} loop_list;

// The select or slice that takes a step's input from a sequence, in whole rows; or NULL.
static const wick_node *find_cut(const wick_graph *graph, const wick_ir_value *input) {
  const wick_node *cut = input->producer;
  while (wick_is_reshape(cut)) cut = wick_node_arg(graph, cut, 0)->producer;
  if (!cut || (cut->step.op != &wick_op_select && cut->step.op != &wick_op_slice) ||
      !wick_has_constant_options(graph, cut))
    return NULL;
  const wick_ir_value *sequence = wick_node_arg(graph, cut, 0);
  const wick_tensor *t = wick_ir_tensor(sequence);
  double dim = 0;
  bool fits = !sequence->is_dynamic && !input->is_dynamic && wick_is_float(sequence) &&
              wick_constant_number(wick_node_arg(graph, cut, 1), &dim) &&
              wick_wrap_dim((int64_t)dim, t->rank) < t->rank - 1 &&
              wick_numel(wick_ir_tensor(input)) > 0 &&
              wick_size(t, -1) == wick_size(wick_ir_tensor(input), -1);
  return fits ? cut : NULL;
}

// Gives the loop that `node` is a step of, and its cut; or NULL.
static unrolled_loop *find_loop(wick_graph *graph, const wick_node *node, loop_list *list,
                                const wick_node **cut) {
  const wick_op *op = node->step.op;
  bool is_addmm = op == &wick_op_addmm;
  if (!is_addmm && op != &wick_op_mm && op != &wick_op_linear) return NULL;
  loop_key key = {op, .weight = wick_node_arg(graph, node, is_addmm + 1)};
  if (op != &wick_op_mm) key.bias = wick_node_arg(graph, node, is_addmm ? 0 : 2);
  if (key.bias && key.bias->operand.kind == WICK_NONE) key.bias = NULL;
  if (!wick_is_weight(key.weight) || wick_ir_tensor(key.weight)->rank != 2 ||
      (key.bias && (!wick_is_weight(key.bias) || wick_ir_tensor(key.bias)->rank != 1)) ||
      (is_addmm && !(wick_is_number(wick_node_arg(graph, node, 3), 1) &&
                     wick_is_number(wick_node_arg(graph, node, 4), 1))))
    return NULL;
  *cut = find_cut(graph, wick_node_arg(graph, node, is_addmm));
  if (!*cut) return NULL;
  key.sequence = wick_node_arg(graph, *cut, 0);
  uint64_t hash = wick_mix((uint64_t)key.sequence->id) + (uint64_t)key.weight->id;
  int32_t index = wick_table_get(&list->indices, hash);
  if (index < 0) {
    list->loops = wick_graph_note_memory(
        graph,
        wick_arena_grow(graph->arena, list->loops, (size_t)list->count, sizeof *list->loops));
    if (!list->loops) return NULL;
    wick_table_set(&list->indices, hash, index = list->count++);
    list->loops[index] = (unrolled_loop){.key = key};
  }
  return memcmp(&list->loops[index].key, &key, sizeof key) == 0 ? &list->loops[index] : NULL;
}

static void count_step(wick_graph *graph, const wick_node *node, loop_list *list) {
  const wick_node *cut = NULL;
  unrolled_loop *loop = find_loop(graph, node, list, &cut);
  if (!loop) return;
  loop->steps++;
  loop->elements += wick_numel(wick_ir_tensor(wick_node_out(graph, cut, 0)));
}

static wick_ir_value *multiply_sequence(wick_graph *graph, const wick_node *node,
                                        wick_ir_value *sequence) {
  wick_tensor whole = *wick_ir_tensor(sequence);
  int64_t depth = wick_size(&whole, -1);
  wick_ir_value *args[WICK_MAX_ARGS];
  size_t count = (size_t)wick_list_args(graph, node, args);
  args[node->step.op == &wick_op_addmm] = wick_graph_reshape(
      graph, sequence, &(wick_tensor){.rank = 2, .sizes = {wick_numel(&whole) / depth, depth}});
  whole.sizes[whole.rank - 1] = wick_size(wick_ir_tensor(wick_node_out(graph, node, 0)), -1);
  return wick_graph_reshape(
      graph, wick_graph_add_with(graph, node->step.op, NULL, args, count, whole.dtype), &whole);
}

static void replace_step(wick_graph *graph, wick_node *node, loop_list *list) {
  const wick_node *cut = NULL;
  unrolled_loop *loop = find_loop(graph, node, list, &cut);
  if (!loop || loop->steps < 2 || loop->elements < wick_numel(wick_ir_tensor(loop->key.sequence)))
    return;
  graph->cursor = node;
  graph->name = node->step.name;
  graph->instruction = node->step.instruction;
  if (!loop->whole) loop->whole = multiply_sequence(graph, node, loop->key.sequence);
  wick_ir_value *out = wick_node_out(graph, node, 0);
  wick_graph_replace(
      graph, out,
      wick_graph_reshape(graph, wick_repeat_on(graph, cut, loop->whole), wick_ir_tensor(out)));
}

wick_status wick_batch_linears(wick_graph *graph) {
  loop_list list = {.count = 0};
  if (!wick_table_init(&list.indices, graph->arena, 2 * (size_t)graph->node_count))
    return wick_memory_failure(graph->arena->memory, graph->error);
  for (const wick_node *node = graph->first; node && graph->status == WICK_OK; node = node->next)
    count_step(graph, node, &list);
  if (list.count == 0) return graph->status;
  for (wick_node *node = graph->first, *next = NULL; node && graph->status == WICK_OK;
       node = next) {
    next = node->next;
    replace_step(graph, node, &list);
  }
  return wick_graph_sweep(graph, NULL, true);  // leads the readers to the new values
}
