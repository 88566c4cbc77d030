// One call of an operator by name: a small graph, whose nodes run at once.
#ifndef WICK_RUNTIME_EAGER_H
#define WICK_RUNTIME_EAGER_H

#include "ir/graph.h"

typedef struct wick_eager {
  wick_graph graph;  // its `name` is the operator's
  const wick_op *op;
  bool runs;  // or else only the shapes are wanted
  const wick_value *args, *buffers;
  size_t arg_count, buffer_count;

  wick_value *outputs;
  size_t output_count;
} wick_eager;

// Fills `outputs`, in the graph's arena.
wick_status wick_eager_call(wick_eager *self);

#endif
