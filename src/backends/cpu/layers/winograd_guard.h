// Decides where float Winograd keeps the numerical contract.
//
// Its transforms mix all the pixels of a tile, so each output gets a rounding error in proportion
// to the Euclidean norm of the tile's terms. The contract allows one in proportion to the sum of
// the magnitudes of that output's own terms. A tile is therefore transformed only if every window's
// sum is larger than that norm. Zeros, outliers, NaN and infinities all fail this test.
//
// One test serves all filters: each input channel counts in a window's sum with the least weight
// that any filter gives it, and in the norm with the greatest.
#ifndef WICK_BACKENDS_CPU_LAYERS_WINOGRAD_GUARD_H
#define WICK_BACKENDS_CPU_LAYERS_WINOGRAD_GUARD_H

#include "backends/cpu/layers/winograd_job.h"

// A window's sum must be this many times the tile's norm. It then has at least four terms that
// matter, which are unlikely all to meet small weights.
#define WICK_WINOGRAD_MARGIN 2.0f

// In floats, for wick_winograd_weigh_channels.
int64_t wick_winograd_weighing_scratch(int64_t inputs);

// For one group, writes the least weight of each of its `inputs` and then the greatest. These are
// its channels, or wick_winograd_inputs. Returns false if the filters have a structure that this
// test cannot follow, such as a masked tap, or if most tiles would fail.
bool wick_winograd_weigh_channels(const wick_layer *layer, int64_t group, int64_t inputs,
                                  float *scratch, float *weights);

bool wick_winograd_tile_is_safe(const wick_winograd *job, int64_t group,
                                const wick_winograd_patch *patch);

#endif
