// Cuts a window's tokens into phrases at their timestamps, as transformers' long-form decoding
// does.
#ifndef WICK_LLM_SPEECH_PHRASES_H
#define WICK_LLM_SPEECH_PHRASES_H

#include "base/common.h"

typedef struct wick_phrases {
  const int32_t *tokens;
  size_t count;
  int32_t zero;    // the first timestamp's token, or INT32_MAX if the window is not timed
  int64_t frames;  // of the window
  size_t at;       // the tokens before this have been given
} wick_phrases;

typedef struct wick_phrase {
  const int32_t *tokens;
  size_t count;
  int64_t begin, end;  // in frames of the window
} wick_phrase;

// False after the last. One that the window's end has cut off is left to the next window.
bool wick_phrases_next(wick_phrases *phrases, wick_phrase *phrase);

// The frame at which the next window begins. It is above 0.
int64_t wick_phrases_advance(const wick_phrases *phrases);

#endif
