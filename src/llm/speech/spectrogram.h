// The features of a recording of any length, read ahead of the window that is being transcribed.
//
// transformers puts a floor 80 dB below the loudest value of the whole recording. Here it is below
// the loudest so far, so that memory stays flat. That is the same up to the length of the ring.
#ifndef WICK_LLM_SPEECH_SPECTROGRAM_H
#define WICK_LLM_SPEECH_SPECTROGRAM_H

#include "llm/speech/mel.h"
#include "wick/speech.h"

typedef struct wick_spectrogram {
  wick_mel mel;
  float *samples, *chunk;  // of one window, and their features
  float *ring;             // [capacity, bins]
  int64_t capacity;

  wick_audio *audio;  // NULL once it has ended
  int64_t kept;       // samples at the start of `samples`, with which the next chunk begins
  int64_t sample_count, frame_count;
  float loudest;
} wick_spectrogram;

// `mel` is open already.
bool wick_spectrogram_open(wick_spectrogram *spectrogram, wick_arena *arena);

// Takes over `audio`, and closes any before it. With NULL it only does that.
void wick_spectrogram_begin(wick_spectrogram *spectrogram, wick_audio *audio);

// Whether there is more to read, and room for it beside the frames from `first` on.
bool wick_spectrogram_wants_more(const wick_spectrogram *spectrogram, int64_t first);

// Reads about a window more. A recording within one window is padded to all its frames.
wick_status wick_spectrogram_read(wick_spectrogram *spectrogram, wick_error *error);

static inline const float *wick_spectrogram_frame(const wick_spectrogram *self, int64_t frame) {
  return self->ring + frame % self->capacity * self->mel.shape.bins;
}

// The encoder's input, [bins, frames], from frame `first` on. It lives until the next read.
const float *wick_spectrogram_window(wick_spectrogram *spectrogram, int64_t first);

#endif
