#include "llm/speech/spectrogram.h"

#include <math.h>

// In windows: Whisper's are 30 seconds, so this looks ten minutes ahead.
enum { RING_WINDOWS = 21 };

bool wick_spectrogram_open(wick_spectrogram *self, wick_arena *arena) {
  const wick_feature_shape *shape = &self->mel.shape;
  int64_t frame_bytes = shape->bins * (int64_t)sizeof(float);
  self->capacity = RING_WINDOWS * shape->frames;
  self->samples = wick_arena_data(arena, (shape->frames * shape->hop + 1) * (int64_t)sizeof(float));
  self->chunk = wick_arena_data(arena, shape->frames * frame_bytes);
  self->ring = wick_arena_data(arena, self->capacity * frame_bytes);
  return self->samples && self->chunk && self->ring;
}

void wick_spectrogram_begin(wick_spectrogram *self, wick_audio *audio) {
  wick_audio_close(self->audio);
  self->audio = audio;
  self->kept = self->sample_count = self->frame_count = 0;
  self->loudest = -INFINITY;
}

bool wick_spectrogram_wants_more(const wick_spectrogram *self, int64_t first) {
  return self->audio && self->frame_count + self->mel.shape.frames <= first + self->capacity;
}

static void push_frame(wick_spectrogram *self, const float *frame) {
  int64_t bins = self->mel.shape.bins;
  memcpy(self->ring + self->frame_count++ % self->capacity * bins, frame,
         (size_t)bins * sizeof *frame);
  for (int64_t bin = 0; bin < bins; bin++) {
    if (frame[bin] > self->loudest) self->loudest = frame[bin];
  }
}

// The frames at a chunk's edges see mirrored samples, so chunks overlap and those are left out.
wick_status wick_spectrogram_read(wick_spectrogram *self, wick_error *error) {
  const wick_feature_shape *shape = &self->mel.shape;
  int64_t window = shape->frames * shape->hop, edge = wick_ceil_div(shape->fft / 2, shape->hop);
  size_t count = 0;  // one sample more than a window tells whether the recording goes on
  WICK_TRY(wick_audio_read(self->audio, self->samples + self->kept,
                           (size_t)(window + 1 - self->kept), &count, error));
  int64_t held = self->kept + (int64_t)count;
  bool is_first = self->kept == 0, is_last = held <= window;
  self->sample_count += (int64_t)count;
  if (is_last) memset(self->samples + held, 0, (size_t)(window - held) * sizeof(float));
  WICK_TRY(wick_mel_run(&self->mel, self->samples, held, self->chunk, error));
  int64_t end = !is_last ? shape->frames - edge : is_first ? shape->frames : held / shape->hop;
  for (int64_t frame = is_first ? 0 : edge; frame < end; frame++)
    push_frame(self, self->chunk + frame * shape->bins);
  if (is_last) {
    wick_audio_close(self->audio);
    self->audio = NULL;
  } else {
    self->kept = 2 * edge * shape->hop + 1;
    memmove(self->samples, self->samples + held - self->kept, (size_t)self->kept * sizeof(float));
  }
  return WICK_OK;
}

// As in transformers, a long recording's last window is filled up with zeros, not with silence.
const float *wick_spectrogram_window(wick_spectrogram *self, int64_t first) {
  const wick_feature_shape *shape = &self->mel.shape;
  float least = self->loudest - 80 / WICK_FEATURE_DECIBELS;
  int64_t count = wick_min(shape->frames, self->frame_count - first);
  if (count < shape->frames)
    memset(self->chunk, 0, (size_t)(shape->frames * shape->bins) * sizeof(float));
  for (int64_t i = 0; i < count; i++) {
    const float *frame = wick_spectrogram_frame(self, first + i);
    for (int64_t bin = 0; bin < shape->bins; bin++)
      self->chunk[bin * shape->frames + i] = frame[bin] > least ? frame[bin] : least;
  }
  return self->chunk;
}
