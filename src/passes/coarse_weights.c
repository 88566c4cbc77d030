#include "passes/coarse_weights.h"

#include <math.h>

#include "base/minifloat.h"
#include "passes/layers.h"

// Trained weights that were rounded to 16 bits lie on a grid too, which is the finer the more of
// them there are. So a filter is coarse if its largest weight is at most so many steps for each.
enum { STEPS_PER_WEIGHT = 16, FEWEST_STEPS = 1 << 8, MOST_STEPS = 1 << 16 };

// Whole numbers are coarse however far apart they lie, and so are weights of four significant bits.
enum { MANTISSA = (1 << 23) - 1, FINE_BITS = (1 << 20) - 1 };

// The value of the last bit that is set.
static float last_bit(float size) {
  uint32_t bits = wick_float_bits(size);
  return bits & MANTISSA ? size - wick_bits_float(bits & (bits - 1)) : size;
}

// `filter` has three dimensions.
static void count_filter(const wick_tensor *filter, wick_filter_census *census) {
  const int64_t *sizes = filter->sizes, *strides = filter->strides;
  float steps = (float)wick_clamp(wick_numel(filter) * STEPS_PER_WEIGHT, FEWEST_STEPS, MOST_STEPS);
  float largest = 0, step = INFINITY;
  uint32_t bits = 0;
  for (int64_t c = 0; c < sizes[0]; c++) {
    for (int64_t y = 0; y < sizes[1]; y++) {
      const float *row = wick_at(filter, c * strides[0] + y * strides[1]);
      for (int64_t x = 0; x < sizes[2]; x++) {
        float size = fabsf(row[x * strides[2]]);
        if (size == 0) continue;
        bits |= wick_float_bits(size);
        if (size > largest) largest = size;
        if (last_bit(size) < step) step = last_bit(size);
        if (largest > step * steps && step < 1 && bits & FINE_BITS) {
          census->fine++;
          return;
        }
      }
    }
  }
  census->coarse += largest > 0;
}

wick_filter_census wick_count_filters(const wick_graph *graph, const wick_node *layer) {
  const wick_edge *edge = wick_node_arg(graph, layer, WICK_LAYER_WEIGHT);
  wick_filter_census census = {0, 0};
  if (!wick_is_weight(edge)) return census;
  const wick_tensor *weight = wick_edge_tensor(edge);
  wick_tensor filter = *weight;
  wick_tensor_remove_dim(&filter, 0);
  while (filter.rank < 3) wick_tensor_insert_dim(&filter, 0, 1, 0);
  for (int64_t i = 0; i < weight->sizes[0]; i++) {
    filter.data = wick_at(weight, i * weight->strides[0]);
    count_filter(&filter, &census);
  }
  return census;
}
