// A basic block as a graph. Each value is written once, and nodes stand in an order in which they
// can run. All shapes are known, at their upper bounds where they are dynamic.
//
// The first failure sticks in `status`. After it, and when given a NULL value, the functions that
// build return NULL and those that edit do nothing, so a caller checks once at the end.
#ifndef WICK_IR_GRAPH_H
#define WICK_IR_GRAPH_H

#include "base/table.h"
#include "ops/core/op.h"

typedef struct wick_node wick_node;

typedef struct wick_ir_value {
  wick_operand operand;  // first, so that the table of operands is also the table of values
  wick_id id;
  int32_t uses;
  int32_t origin;       // which of the file's results it holds, counting from 1; or 0
  wick_node *producer;  // NULL for inputs, constants, literals and lists
  uint32_t **symbols;   // NULL, or of its dynamic sizes (transforms/symbols.h)
  bool is_constant;     // it is known at load
  bool is_dynamic;      // its shape, or the number if it is a scalar, may change from run to run
  bool is_unknown;      // a scalar of which nothing is known before a run, or a list with one
  bool is_temporary;    // a constant whose elements last only as long as the graph
} wick_ir_value;

struct wick_node {
  wick_step step;
  wick_node *previous, *next;

  // A call whose shapes cannot be found before a run has the bounds that the model declares. No
  // rule has checked it, so its op waits here, and the step has one that no pass knows.
  const wick_op *deferred;
};

// What a model declares of a call's output. A deferred node's output takes this shape.
typedef struct wick_bound {
  const wick_tensor *tensor;
  bool is_dynamic;
} wick_bound;

typedef struct wick_graph {
  wick_arena *arena;
  wick_cpu_context *cpu;
  wick_error *error;
  wick_status status;

  wick_operand **operands;
  int32_t value_count;
  wick_node *first, *last;
  int32_t node_count, origin_count;
  wick_ids inputs, outputs;
  // NULL but for half precision. For each input: -1, or the output that replaces it, if it is state
  // that begins as zeros and that only this graph sees. A pass may give both another dtype.
  const int32_t *private_updates;

  // New nodes go before `cursor`, or at the end, and take the blame as this instruction.
  wick_node *cursor;
  const char *name;
  int32_t instruction;
  const wick_bound *bounds;  // for each output of the call being imported, or NULL
  wick_table table;          // see wick_sweep_table
  bool folds_constants;      // a new node whose arguments are all constant runs at once
  bool is_eager;             // its arguments have data, but are a run's and no file's constants
} wick_graph;

static inline wick_ir_value *wick_graph_value(const wick_graph *graph, wick_id id) {
  return (wick_ir_value *)graph->operands[id];
}

static inline wick_ir_value *wick_node_arg(const wick_graph *graph, const wick_node *node,
                                           int index) {
  return wick_graph_value(graph, node->step.args.at[index]);
}

static inline wick_ir_value *wick_node_out(const wick_graph *graph, const wick_node *node,
                                           int index) {
  return wick_graph_value(graph, node->step.outs.at[index]);
}

// A node's own copy, which a pass may edit.
static inline void *wick_node_attributes(wick_node *node) { return (void *)node->step.attributes; }

static inline const wick_tensor *wick_ir_tensor(const wick_ir_value *value) {
  return value->operand.tensor;
}

// Where to write a failure. NULL after the first, whose message must stay.
static inline wick_error *wick_graph_error(const wick_graph *graph) {
  return graph->status == WICK_OK ? graph->error : NULL;
}

// Good until the next value is made.
static inline wick_call wick_node_call(const wick_graph *graph, const wick_node *node) {
  return (wick_call){&node->step, graph->operands, graph->cpu, NULL, wick_graph_error(graph)};
}

// Keeps the first failure. Returns whether all is well.
bool wick_graph_note(wick_graph *graph, wick_status status);

// Notes that memory has run out if `block` is NULL, and returns it.
void *wick_graph_note_memory(wick_graph *graph, void *block);

// Whether all is well and no value is NULL.
bool wick_graph_has_all(const wick_graph *graph, wick_ir_value *const *values, size_t count);

// Runs a node's shape rule, and notes its failure.
bool wick_graph_shape(wick_graph *graph, const wick_node *node);

// Zeroed memory that lasts as long as the graph.
void *wick_graph_new(wick_graph *graph, size_t count, size_t item_size);

wick_ir_value *wick_graph_literal(wick_graph *graph, wick_operand operand);
wick_ir_value *wick_graph_none(wick_graph *graph);
wick_ir_value *wick_graph_int(wick_graph *graph, int64_t value);
wick_ir_value *wick_graph_real(wick_graph *graph, double value);
wick_ir_value *wick_graph_ints(wick_graph *graph, const int64_t *values, size_t count);
wick_ir_value *wick_graph_dims(wick_graph *graph, const int *dims, int count);
wick_ir_value *wick_graph_list(wick_graph *graph, wick_ir_value *const *items, size_t count);

// A tensor that no node makes: a constant, or an input if it has elements but no data.
wick_ir_value *wick_graph_tensor(wick_graph *graph, const wick_tensor *tensor);

// A dense constant of this shape and layout, for the caller to fill.
wick_ir_value *wick_graph_constant(wick_graph *graph, const wick_tensor *like);

// In place of an output's dtype: the output is a scalar.
#define WICK_SCALAR_OUTPUT (-1)

// Adds a node, which is checked and given its shapes. `attributes` are copied, if the op has any.
// `dtypes` are the outputs' as declared.
wick_node *wick_graph_insert(wick_graph *graph, const wick_op *op, const void *attributes,
                             wick_ir_value *const *args, size_t arg_count, const wick_dtype *dtypes,
                             size_t out_count);

// The steps of wick_graph_insert, for defer.h. A new node has had its arguments' kinds checked, and
// the check runs its shape rule and looks at its constants.
wick_node *wick_graph_new_node(wick_graph *graph, const wick_op *op, const void *attributes,
                               wick_ir_value *const *args, size_t arg_count,
                               const wick_dtype *dtypes, size_t out_count);
bool wick_graph_check(wick_graph *graph, const wick_node *node);
void wick_graph_link(wick_graph *graph, wick_node *node);

// Counts one more reader of a value.
void wick_graph_retain(wick_graph *graph, wick_ir_value *value);

// Removes a node if nothing reads its outputs. Returns whether it did.
bool wick_graph_prune(wick_graph *graph, wick_node *node);

// Removes a new node that others have taken the place of. Those that made its arguments stay, even
// if nothing reads them yet, since a later instruction may.
void wick_graph_withdraw(wick_graph *graph, wick_node *node);

// A node that nothing reads any longer is removed.
void wick_graph_set_arg(wick_graph *graph, wick_node *node, int index, wick_ir_value *value);

// Makes the readers of `old` read `value`, and removes what is then unused.
void wick_graph_replace(wick_graph *graph, wick_ir_value *old, wick_ir_value *value);

// Gives a node its next output, of the first one's dtype.
wick_ir_value *wick_graph_add_output(wick_graph *graph, wick_node *node);

// Makes `node`'s arguments and outputs follow those of `earlier`, which becomes a call of `op`.
void wick_graph_absorb(wick_graph *graph, wick_node *earlier, wick_node *node, const wick_op *op);

// Moves a node to just before the cursor.
void wick_graph_move(wick_graph *graph, wick_node *node);

// Calls `visit`, unless it is NULL, on each node in order, with the cursor at it. `visit` may add
// nodes and edit earlier ones. It returns the value that replaces the node's first output, or NULL.
// Nodes that nothing reads are removed if `prunes`.
typedef wick_ir_value *wick_visit(wick_graph *graph, wick_node *node);
wick_status wick_graph_sweep(wick_graph *graph, wick_visit *visit, bool prunes);

// A table for the present sweep, empty at first, with room for an entry for each node. NULL if
// memory has run out.
wick_table *wick_sweep_table(wick_graph *graph);

#endif
