// Finds where in a window something may be said. Whisper makes up words for silence.
//
// Speech rises and falls again within a second or so. Silence, hiss and hum are steady, and a noise
// that starts, stops or fades does only one of the two.
#ifndef WICK_LLM_SPEECH_ACTIVITY_H
#define WICK_LLM_SPEECH_ACTIVITY_H

#include "llm/speech/spectrogram.h"

typedef struct wick_activity {
  int64_t count;    // of the window's frames that hold audio
  bool *is_active;  // for each of those
  float *levels, *smooth, *loudness;
} wick_activity;

bool wick_activity_open(wick_activity *activity, int64_t frames, wick_arena *arena);

// For the window that begins at frame `first`.
void wick_activity_find(wick_activity *activity, const wick_spectrogram *spectrogram,
                        int64_t first);

// The first active frame at or after `from`, or else the count.
int64_t wick_activity_next(const wick_activity *activity, int64_t from);

// The frame after the last active one before `end`, or else 0.
int64_t wick_activity_end(const wick_activity *activity, int64_t end);

#endif
