// An answer's text as it may be shown: whole characters, and nothing that could yet turn out to be
// a part of a stop string.
#ifndef WICK_LLM_STREAM_H
#define WICK_LLM_STREAM_H

#include "base/memory.h"
#include "llm/tokenizer/tokenizer.h"
#include "wick/llm.h"

enum { WICK_MOST_STOPS = 64, WICK_MOST_STOP_BYTES = 1024 };

typedef struct wick_stream {
  wick_decoder decoder;  // without a tokenizer there is no text
  char *stops;           // one after the other, each with its NUL
  size_t stop_count;
  bool cleans_spaces;  // the caller's to set
  int32_t shown[2];    // control tokens whose names count as text, or -1
  char *held;
  bool *is_name;  // for each held byte: it is of a control token, which only stop strings see
  size_t held_size;
  size_t unsaid;  // the bytes from the stop string on, once one is reached
  char *piece;    // what has been released, and a NUL
  size_t piece_size;
} wick_stream;

bool wick_stream_init(wick_stream *stream, const wick_tokenizer *tokenizer, wick_arena *arena);

wick_status wick_stops_check(const wick_stream *stream, const wick_answer_options *options,
                             wick_error *error);

// The text continues that of the tokens `before`; with none it is a text of its own.
void wick_stream_begin(wick_stream *stream, const wick_answer_options *options,
                       const int32_t *before, size_t count);

// Both add what they release to the piece, and say whether the text has reached a stop string.
bool wick_stream_push(wick_stream *stream, int32_t token);
bool wick_stream_end(wick_stream *stream);

void wick_stream_drop_piece(wick_stream *stream);

#endif
