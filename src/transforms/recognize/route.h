// The way from a layer to a node that its epilogue could take in.
#ifndef WICK_TRANSFORMS_RECOGNIZE_ROUTE_H
#define WICK_TRANSFORMS_RECOGNIZE_ROUTE_H

#include "transforms/recognize/layers.h"

#define WICK_ROUTE_VIEWS 8

// A layer whose result reaches a node, and nothing else, through permutes and reshapes.
typedef struct wick_route {
  wick_node *layer;
  wick_layer_params *params;           // the layer's attributes
  wick_node *views[WICK_ROUTE_VIEWS];  // from the node back to the layer
  int view_count;
  wick_ir_value *end;
} wick_route;

// Whether there is such a route to an argument of `node` that has the shape of its output.
bool wick_route_find(const wick_graph *graph, const wick_node *node, int arg, wick_route *route);

// Makes a tensor at the route's end the layer's residual, if it can. The residual goes back along
// the route, and the layer moves down to where it is known.
bool wick_route_add_residual(wick_graph *graph, const wick_route *route, wick_ir_value *residual);

// Makes the layer, and the views after it, give another dtype.
bool wick_route_set_output(wick_graph *graph, const wick_route *route, wick_dtype dtype);

// Makes the layer give its result times `scale` plus `shift`. Either may be NULL.
bool wick_route_fold_affine(wick_graph *graph, const wick_route *route, wick_ir_value *scale,
                            wick_ir_value *shift);

#endif
