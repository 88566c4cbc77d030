// From one block of a method to a graph.
#ifndef WICK_IMPORT_EXECUTORCH_BLOCK_H
#define WICK_IMPORT_EXECUTORCH_BLOCK_H

#include "import/executorch/flow.h"

// What follows a block, and what its graph's last outputs are for.
typedef enum wick_exit {
  WICK_EXIT_NEXT,
  WICK_EXIT_JUMP,    // a condition: if it is false, block `target` is next
  WICK_EXIT_APPEND,  // a tensor and an index: it becomes that row of variable `target`, and the
                     // last
  WICK_EXIT_RETURN,  // the method's outputs
} wick_exit;

// How a block's graph joins the others.
typedef struct wick_links {
  wick_ids reads;   // the variable for each input
  wick_ids writes;  // the variable for each of the first outputs
  wick_exit exit;
  int32_t target;
  int32_t instruction;  // its last
} wick_links;

// Goes through a method's blocks in order.
typedef struct wick_importer {
  const wick_flow *flow;
  struct wick_binding *bindings;  // for each of the file's values
  int32_t block;
  size_t next_instruction;
  wick_graph *graph;
  wick_links *links;
} wick_importer;

bool wick_importer_init(wick_importer *self, const wick_flow *flow, wick_arena *arena);

// Fills an empty graph with the next block. The lists of `links` last as long as the graph.
wick_status wick_import_block(wick_importer *self, wick_graph *graph, wick_links *links);

#endif
