// Checks what every pass must leave true: values are made before they are read, their counts of
// uses are right, and each node has the arguments and the shapes that its op's rules give.
#ifndef WICK_IR_VERIFY_H
#define WICK_IR_VERIFY_H

#include "ir/graph.h"

// The failure names `pass`, which has just run. The graph is not changed.
wick_status wick_graph_verify(wick_graph *graph, const char *pass);

#endif
