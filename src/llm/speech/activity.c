#include "llm/speech/activity.h"

#include <math.h>

enum { BANDS = 5 };

// In frames, on each side: the reach of the mean that evens out noise, and of the search for a dip.
enum { SMOOTHING = 7, REACH = 100 };

// Steady noise stays within about 5 dB of its dips.
#define LEAST_RISE (6 / WICK_FEATURE_DECIBELS)

// The features of white noise at 85 dB below full scale, which is two steps of a 16-bit sample.
#define INAUDIBLE (-1.0f)

bool wick_activity_open(wick_activity *self, int64_t frames, wick_arena *arena) {
  *self = (wick_activity){.is_active = WICK_NEW(arena, bool, (size_t)frames),
                          .levels = WICK_NEW(arena, float, (size_t)frames),
                          .smooth = WICK_NEW(arena, float, (size_t)frames)};
  return self->is_active && self->levels && self->smooth;
}

static void measure_band(wick_activity *self, const wick_spectrogram *spectrogram, int64_t first,
                         int64_t low, int64_t high) {
  for (int64_t i = 0; i < self->count; i++) {
    const float *frame = wick_spectrogram_frame(spectrogram, first + i);
    float sum = 0;
    for (int64_t bin = low; bin < high; bin++)
      sum += frame[bin] > INAUDIBLE ? frame[bin] : INAUDIBLE;
    self->levels[i] = sum / (float)(high - low);
  }
  for (int64_t i = 0; i < self->count; i++) {
    int64_t begin = wick_max(i - SMOOTHING, 0), end = wick_min(i + SMOOTHING + 1, self->count);
    float sum = 0;
    for (int64_t j = begin; j < end; j++) sum += self->levels[j];
    self->smooth[i] = sum / (float)(end - begin);
  }
}

static bool dips(const wick_activity *self, int64_t from, int64_t step) {
  float low = self->smooth[from] - LEAST_RISE;
  int64_t last = wick_clamp(from + step * REACH, 0, self->count - 1);
  while (from != last && self->smooth[from] >= low) from += step;
  return self->smooth[from] < low;
}

void wick_activity_find(wick_activity *self, const wick_spectrogram *spectrogram, int64_t first,
                        int64_t count) {
  int64_t bins = spectrogram->mel.shape.bins;
  self->count = self->begin = self->end = count;
  memset(self->is_active, 0, (size_t)count * sizeof *self->is_active);
  for (int64_t band = 0; band < BANDS; band++) {
    measure_band(self, spectrogram, first, band * bins / BANDS, (band + 1) * bins / BANDS);
    for (int64_t i = 0; i < count; i++)
      self->is_active[i] = self->is_active[i] || (dips(self, i, -1) && dips(self, i, 1));
  }
  for (int64_t i = 0; i < count; i++) {
    if (!self->is_active[i]) continue;
    self->begin = wick_min(self->begin, i);
    self->end = i + 1;
  }
}

int64_t wick_activity_between(const wick_activity *self, int64_t begin, int64_t end) {
  int64_t active = 0;
  for (int64_t i = wick_max(begin, 0); i < wick_min(end, self->count); i++)
    active += self->is_active[i];
  return active;
}
