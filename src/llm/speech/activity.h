// Finds where in a window something may be said. Whisper makes up words for silence.
//
// Speech rises and falls again within a second or so. Silence, hiss and hum are steady, and a noise
// that starts, stops or fades does only one of the two.
#ifndef WICK_LLM_SPEECH_ACTIVITY_H
#define WICK_LLM_SPEECH_ACTIVITY_H

#include "llm/speech/spectrogram.h"

typedef struct wick_activity {
  bool *is_active;  // for each frame of the window
  float *levels, *smooth;
  int64_t count;       // of the frames that hold audio
  int64_t begin, end;  // around the active ones; both are `count` if there are none
} wick_activity;

bool wick_activity_open(wick_activity *activity, int64_t frames, wick_arena *arena);

void wick_activity_find(wick_activity *activity, const wick_spectrogram *spectrogram, int64_t first,
                        int64_t count);

// How many frames in this range are active.
int64_t wick_activity_between(const wick_activity *activity, int64_t begin, int64_t end);

#endif
