// The rewrites that turn an imported graph into a fast one.
#ifndef WICK_TRANSFORMS_TRANSFORMS_H
#define WICK_TRANSFORMS_TRANSFORMS_H

#include "ir/graph.h"

wick_status wick_passes_optimize(wick_graph *graph);

// Those of them that suit a microcontroller.
wick_status wick_passes_embed(wick_graph *graph);

// All that a graph needs in order to run: its ops get the layouts that they ask for.
wick_status wick_passes_prepare(wick_graph *graph);

#endif
