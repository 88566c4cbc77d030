// A named rewrite of a graph, and the running of one.
#ifndef WICK_IR_PASS_H
#define WICK_IR_PASS_H

#include "ir/graph.h"

// A list of passes ends with one that has no name.
typedef struct wick_pass {
  const char *name;
  wick_visit *visit;                      // for a pass that is one sweep...
  wick_status (*run)(wick_graph *graph);  // ...or one that does its own
  const wick_op *makes;  // a transform is left out for a back end that lacks this op
  bool is_required;      // the back end cannot run a graph without it, so it is never skipped
} wick_pass;

// The start of a list's row for the function wick_NAME.
#define WICK_SWEEP(pass) .name = #pass, .visit = wick_##pass
#define WICK_PASS(pass) .name = #pass, .run = wick_##pass

// Lets a tool skip passes and see their results.
typedef struct wick_pass_hook {
  bool (*skips)(struct wick_pass_hook *self, const wick_pass *pass);
  void (*after)(struct wick_pass_hook *self, const wick_pass *pass, wick_graph *graph);
  const char *method;  // whose basic block is being compiled
  int32_t block;
} wick_pass_hook;

// `hook` may be NULL. Debug builds then verify the graph.
wick_status wick_pass_run(wick_graph *graph, const wick_pass *pass, wick_pass_hook *hook);

// Gives every node the layouts that its op asks for. An imported graph can then run.
wick_status wick_place_layouts(wick_graph *graph);

// Checks what every pass must leave true: values are made before they are read, their counts of
// uses are right, and each node has the arguments and the shapes that its op's rules give.
// The failure names `pass`, which has just run. The graph is not changed.
wick_status wick_graph_verify(wick_graph *graph, const char *pass);

#endif
