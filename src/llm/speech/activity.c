#include "llm/speech/activity.h"

#include <math.h>

enum { BANDS = 5 };

// In frames, on each side: the reach of the mean that evens out noise, and of the search for a dip.
enum { SMOOTHING = 7, REACH = 100 };
enum { CUT_WORD = 30 };

// Steady noise stays within about 5 dB of its dips.
#define LEAST_RISE (6 / WICK_FEATURE_DECIBELS)

#define CLEAR_OF_NOISE (20 / WICK_FEATURE_DECIBELS)

// The features of white noise at 85 dB below full scale, which is two steps of a 16-bit sample.
#define INAUDIBLE (-1.0f)

bool wick_activity_open(wick_activity *self, int64_t frames, wick_arena *arena) {
  *self = (wick_activity){.is_active = WICK_NEW(arena, bool, (size_t)frames),
                          .levels = WICK_NEW(arena, float, (size_t)frames),
                          .loudness = WICK_NEW(arena, float, (size_t)frames),
                          .smooth = WICK_NEW(arena, float, (size_t)frames)};
  return self->is_active && self->levels && self->smooth && self->loudness;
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

// Whether the level falls well below that of frame `from` on the way to frame `last`.
static bool dips(const wick_activity *self, int64_t from, int64_t last) {
  float low = self->smooth[from] - LEAST_RISE;
  int64_t step = last < from ? -1 : 1;
  last = wick_clamp(last, 0, self->count - 1);
  while (from != last && self->smooth[from] >= low) from += step;
  return self->smooth[from] < low;
}

// A recording may begin or end within a word.
static void mark_peaks(wick_activity *self, bool is_first, bool is_last) {
  for (int64_t i = 0; i < self->count; i++) {
    if (self->smooth[i] > self->loudness[i]) self->loudness[i] = self->smooth[i];
    if (self->is_active[i]) continue;
    self->is_active[i] = dips(self, i, i - REACH)
                             ? (is_last && i >= self->count - CUT_WORD) || dips(self, i, i + REACH)
                             : is_first && i < CUT_WORD && dips(self, i, i + REACH);
  }
}

// Noise that is nearly as loud as the speech may hide more of it.
static void mark_loud_noise(wick_activity *self) {
  float peak = -INFINITY;
  for (int64_t i = 0; i < self->count; i++) {
    if (self->is_active[i] && self->loudness[i] > peak) peak = self->loudness[i];
  }
  float least = fmaxf(peak - CLEAR_OF_NOISE, INAUDIBLE + LEAST_RISE);
  for (int64_t i = 0; isfinite(peak) && i < self->count; i++)
    self->is_active[i] |= self->loudness[i] > least;
}

void wick_activity_find(wick_activity *self, const wick_spectrogram *spectrogram, int64_t first) {
  const wick_feature_shape *shape = &spectrogram->mel.shape;
  int64_t left = spectrogram->sample_count / shape->hop - first;
  self->count = wick_clamp(left, 0, shape->frames);
  for (int64_t i = 0; i < self->count; i++) {
    self->is_active[i] = false;
    self->loudness[i] = INAUDIBLE;
  }
  for (int64_t band = 0; band < BANDS; band++) {
    measure_band(self, spectrogram, first, band * shape->bins / BANDS,
                 (band + 1) * shape->bins / BANDS);
    mark_peaks(self, first == 0, left == self->count);
  }
  mark_loud_noise(self);
}

int64_t wick_activity_next(const wick_activity *self, int64_t from) {
  while (from < self->count && !self->is_active[from]) from++;
  return wick_min(from, self->count);
}

int64_t wick_activity_end(const wick_activity *self, int64_t end) {
  end = wick_min(end, self->count);
  while (end > 0 && !self->is_active[end - 1]) end--;
  return end;
}
