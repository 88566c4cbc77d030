// The segments of a transcript, their joined text, and the formats in which it is written out.
#ifndef WICK_LLM_SPEECH_SEGMENTS_H
#define WICK_LLM_SPEECH_SEGMENTS_H

#include "base/memory.h"
#include "llm/tokenizer/tokenizer.h"
#include "wick/speech.h"

typedef struct wick_segment_entry {
  wick_segment segment;
  int64_t seek;  // the first frame of its window
} wick_segment_entry;

// It starts zeroed.
typedef struct wick_segments {
  wick_arena *arena;
  wick_segment_entry **entries;
  size_t count;
  wick_buffer text;  // with a NUL after its size
  bool is_translation;
  double temperature;
} wick_segments;

// Copies the entry and its tokens, and spells those below `end_of_text`. A blank one is left out.
wick_status wick_segments_add(wick_segments *segments, wick_segment_entry entry,
                              const wick_tokenizer *tokenizer, int32_t end_of_text,
                              wick_error *error);
void wick_segments_free(wick_segments *segments);

// In formats.c.
wick_status wick_segments_format(const wick_segments *segments, const wick_transcript *transcript,
                                 wick_transcript_format format, wick_buffer *out,
                                 wick_error *error);

#endif
