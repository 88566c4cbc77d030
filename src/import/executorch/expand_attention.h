// llama::sdpa_with_kv_cache as the two cache updates and the attention that it stands for.
#ifndef WICK_IMPORT_EXECUTORCH_EXPAND_ATTENTION_H
#define WICK_IMPORT_EXECUTORCH_EXPAND_ATTENTION_H

#include "ir/graph.h"

// Adds the parts in place of `node`, and gives their outputs.
void wick_expand_attention(wick_graph *graph, wick_node *node, wick_ir_value *const *args,
                           wick_ir_value **outs);

#endif
