#include "transforms/recognize/coarse_weights.h"

#include <math.h>

#include "base/minifloat.h"
#include "transforms/recognize/layers.h"

// Trained weights that were rounded to 16 bits lie on a grid too, which is the finer the more of
// them there are. So a filter is coarse if its largest weight is at most so many steps for each.
enum { STEPS_PER_WEIGHT = 16, FEWEST_STEPS = 1 << 8, MOST_STEPS = 1 << 16 };

// A finer grid is told by its large weights, which in fixed point use the last bit too and in
// floating point do not. That takes enough weights to be no chance.
enum { MOST_FIXED_STEPS = 1 << 20, FEWEST_FIXED_WEIGHTS = 128, FIXED_SAMPLE = 32 };

// Whole numbers are coarse however far apart they lie, and so are weights of four significant bits.
enum { MANTISSA = (1 << 23) - 1, FINE_BITS = (1 << 20) - 1 };

// The value of the last bit that is set.
static float last_bit(float size) {
  uint32_t bits = wick_float_bits(size);
  return bits & MANTISSA ? size - wick_bits_float(bits & (bits - 1)) : size;
}

// What is known of a filter's weights that are not 0.
typedef struct weight_grid {
  int64_t seen;
  float largest, step;
  float largest_odd;  // of the odd multiples of the step
  uint32_t bits;
} weight_grid;

static void meet_weight(weight_grid *grid, float size) {
  float bit = last_bit(size);
  grid->seen++;
  grid->bits |= wick_float_bits(size);
  if (size > grid->largest) grid->largest = size;
  if (bit < grid->step || (bit == grid->step && size > grid->largest_odd)) {
    grid->step = bit;
    grid->largest_odd = size;
  }
}

static bool is_fine(const weight_grid *grid, int64_t count) {
  float steps = grid->largest / grid->step;
  bool may_be_fixed = count >= FEWEST_FIXED_WEIGHTS && steps <= MOST_FIXED_STEPS &&
                      (grid->seen < FIXED_SAMPLE || 4 * grid->largest_odd >= grid->largest);
  return steps > (float)wick_clamp(count * STEPS_PER_WEIGHT, FEWEST_STEPS, MOST_STEPS) &&
         grid->step < 1 && grid->bits & FINE_BITS && !may_be_fixed;
}

// `filter` has four dimensions.
static void count_filter(const wick_tensor *filter, wick_filter_census *census) {
  const int64_t *sizes = filter->sizes, *strides = filter->strides, count = wick_numel(filter);
  weight_grid grid = {.step = INFINITY};
  for (int64_t c = 0; c < sizes[0]; c++) {
    for (int64_t y = 0; y < sizes[1] * sizes[2]; y++) {
      int64_t row = c * strides[0] + y / sizes[2] * strides[1] + y % sizes[2] * strides[2];
      for (int64_t x = 0; x < sizes[3]; x++) {
        int64_t at = row + x * strides[3];
        float weight = filter->dtype == WICK_FLOAT32 ? ((const float *)filter->data)[at]
                                                     : (float)wick_load_real(filter, at);
        if (weight == 0) continue;
        meet_weight(&grid, fabsf(weight));
        if (!is_fine(&grid, count)) continue;
        census->fine++;
        return;
      }
    }
  }
  // Float16 puts a faint filter on the grid of its subnormals.
  census->coarse += grid.seen > 0 && (filter->dtype != WICK_FLOAT16 || grid.step > 0x1p-24f);
}

wick_filter_census wick_count_filters(const wick_graph *graph, const wick_node *layer) {
  const wick_ir_value *value = wick_node_arg(graph, layer, WICK_LAYER_WEIGHT);
  wick_filter_census census = {0, 0};
  if (!wick_is_weight(value)) return census;
  const wick_tensor *weight = wick_ir_tensor(value);
  wick_tensor filter = *weight;
  wick_tensor_remove_dim(&filter, 0);
  while (filter.rank < 4) wick_tensor_insert_dim(&filter, 0, 1, 0);
  for (int64_t i = 0; i < weight->sizes[0]; i++) {
    filter.data = wick_at(weight, i * weight->strides[0]);
    count_filter(&filter, &census);
  }
  return census;
}
