// Which half type a layer's weights can be rounded to.
#ifndef WICK_TRANSFORMS_RECOGNIZE_HALF_WEIGHTS_H
#define WICK_TRANSFORMS_RECOGNIZE_HALF_WEIGHTS_H

#include "ir/graph.h"

// The largest weight, if that of each filter and of each input channel lies well within float16's
// range, and otherwise NaN. Tiny weights may meet huge inputs, or a huge scale.
float wick_float16_peak(wick_graph *graph, const wick_tensor *weight);

#endif
