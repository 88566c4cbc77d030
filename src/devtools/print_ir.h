// A graph as text, a line for each node:
//
//   %7 = aten::add.out(%0, const float32[8], 1) { attributes } : float32[<=4, 8]
//
// A value keeps its number from pass to pass. A dynamic size is shown with its bound, and Nones at
// the end of the arguments are left out.
#ifndef WICK_DEVTOOLS_PRINT_IR_H
#define WICK_DEVTOOLS_PRINT_IR_H

#include <stdio.h>

#include "ir/graph.h"

void wick_print_graph(FILE *out, const wick_graph *graph);

// Leaves out those that have their default.
void wick_print_attributes(FILE *out, const wick_step *step);

#endif
