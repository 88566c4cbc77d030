#include "transforms/recognize/half_weights.h"

#include <math.h>

#include "base/minifloat.h"
#include "kernels/vector/cast.h"

// Float16 is as fine as bfloat16 down to a 128th of this.
#define LEAST_PEAK 0x1p-10f
#define LARGEST_FLOAT16 65504.0f

float wick_float16_peak(wick_graph *graph, const wick_tensor *weight) {
  wick_tensor matrix = *weight, taps = *weight;
  for (int d = 0; d < 2; d++) wick_tensor_remove_dim(&taps, 0);
  if (matrix.strides[0] < matrix.strides[1]) wick_tensor_swap_dims(&matrix, 0, 1);
  int64_t rows = matrix.sizes[0], columns = matrix.sizes[1];
  // Magnitudes are in the order of their bits.
  int32_t *peaks = wick_graph_new(graph, (size_t)(rows + columns), sizeof *peaks);
  float *x = wick_graph_new(graph, (size_t)columns, sizeof *x), largest = 0;
  if (!peaks || !x) return NAN;
  for (int64_t row = 0; row < rows; row++) {
    int32_t peak = 0, *column_peaks = peaks + rows;
    for (int64_t tap = 0; tap < wick_numel(&taps); tap++) {
      wick_row given = {wick_at(weight, row * matrix.strides[0] + wick_offset_of(&taps, tap)),
                        matrix.strides[1] * wick_item_size(weight), weight->dtype};
      wick_cast(graph->cpu->isa, wick_dense_row(x, WICK_FLOAT32), given, columns);
      for (int64_t i = 0; i < columns; i++) {
        int32_t size = (int32_t)(wick_float_bits(x[i]) & INT32_MAX);
        peak = size > peak ? size : peak;
        column_peaks[i] = size > column_peaks[i] ? size : column_peaks[i];
      }
    }
    peaks[row] = peak;
  }
  for (int64_t i = 0; i < rows + columns; i++) {
    float peak = wick_bits_float((uint32_t)peaks[i]);
    if (peak != 0 && !(peak >= LEAST_PEAK && peak <= LARGEST_FLOAT16)) return NAN;
    largest = fmaxf(largest, peak);
  }
  return largest;
}
