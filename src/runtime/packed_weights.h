// A model's packed weights. Steps, basic blocks and methods that would pack the same bytes share
// one copy, and so do equal constants that were folded at load.
#ifndef WICK_RUNTIME_PACKED_WEIGHTS_H
#define WICK_RUNTIME_PACKED_WEIGHTS_H

#include "ir/graph.h"
#include "runtime/file_holds.h"

// What a model's programs have stored so far. It lies in `arena`, and starts without a `root`.
typedef struct wick_weight_store {
  wick_arena *arena;
  wick_file_holds holds;  // with one on each method's constants, which compiling it drops
  struct wick_stored_weight *root;
} wick_weight_store;

// A lasting copy of a temporary constant's elements, or NULL if memory runs out.
void *wick_store_constant(wick_weight_store *store, const wick_tensor *constant);

// Holds the file's pages that a graph's nodes will pack from.
void wick_store_hold_weights(const wick_weight_store *store, const wick_graph *graph);

// Sets `packed` in each node's step, and drops those holds. `steps` and `operands` are the lasting
// copy of the graph.
wick_status wick_store_pack_weights(wick_weight_store *store, wick_graph *graph, wick_step *steps,
                                    const wick_operand *operands);

#endif
