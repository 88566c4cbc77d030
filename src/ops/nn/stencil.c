#include "ops/nn/stencil.h"

#include <math.h>

// How many channels are summed at once. Those that lie apart compete for the same cache sets.
enum { ADJACENT_CHANNELS = 64, SCATTERED_CHANNELS = 8 };

void wick_stencil_add(wick_stencil *stencil, int64_t index, double weight) {
  int64_t at = wick_max(stencil->count - 2, 0);
  while (at < stencil->count && stencil->taps[at].index != index) at++;
  if (at == stencil->count) stencil->taps[stencil->count++] = (wick_tap){index, 0};
  stencil->taps[at].weight += weight;
}

double wick_cubic_weight(double distance, double slope) {
  double x = fabs(distance);
  if (x < 1) return ((slope + 2) * x - (slope + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * slope : 0;
}

typedef struct channel_sums {
  const wick_tensor *input;
  const wick_stencil *stencils;
  int64_t count;
  double sums[ADJACENT_CHANNELS];
} channel_sums;

// Inlined into itself, it would take ten times the code.
WICK_NOINLINE static void add_taps(channel_sums *self, int dim, int64_t offset, double weight) {
  const wick_tensor *input = self->input;
  const wick_stencil *stencil = &self->stencils[dim - 2];
  int64_t count = self->count, step = input->strides[1];
  for (const wick_tap *tap = stencil->taps; tap < stencil->taps + stencil->count; tap++) {
    int64_t at = offset + tap->index * input->strides[dim];
    double factor = weight * tap->weight;
    if (dim + 1 < input->rank) {
      add_taps(self, dim + 1, at, factor);
    } else if (input->dtype == WICK_FLOAT32) {
      const float *x = (const float *)input->data + at;
      for (int64_t c = 0; c < count; c++) self->sums[c] += factor * x[c * step];
    } else {
      const double *x = (const double *)input->data + at;
      for (int64_t c = 0; c < count; c++) self->sums[c] += factor * x[c * step];
    }
  }
}

void wick_stencil_sample(const wick_tensor *input, int64_t image, const wick_stencil *stencils,
                         const wick_tensor *out, int64_t to) {
  channel_sums self;
  self.input = input;
  self.stencils = stencils;
  int64_t most = input->strides[1] == 1 ? ADJACENT_CHANNELS : SCATTERED_CHANNELS;
  for (int64_t first = 0; first < input->sizes[1]; first += most) {
    self.count = wick_min(input->sizes[1] - first, most);
    for (int64_t c = 0; c < self.count; c++) self.sums[c] = 0;
    add_taps(&self, 2, image * input->strides[0] + first * input->strides[1], 1);
    wick_row row = {wick_at(out, to + first * out->strides[1]),
                    out->strides[1] * wick_item_size(out), out->dtype};
    wick_convert(row, wick_dense_row(self.sums, WICK_FLOAT64), self.count);
  }
}
