// Filters whose weights lie on a coarse grid, such as small integers. Eager's sums of masks, counts
// and pixel levels under them are exact, so no pass may round their weights or reorder their sums.
#ifndef WICK_TRANSFORMS_RECOGNIZE_COARSE_WEIGHTS_H
#define WICK_TRANSFORMS_RECOGNIZE_COARSE_WEIGHTS_H

#include "ir/graph.h"

// A filter of zeros counts as neither.
typedef struct wick_filter_census {
  int64_t coarse, fine;
} wick_filter_census;

// Counts none in a layer whose weights are not floats.
wick_filter_census wick_count_filters(const wick_graph *graph, const wick_node *layer);

#endif
