#include "llm/stream.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "llm/tokenizer/unicode.h"

enum { LONGEST_CHARACTER = 4 };

bool wick_stream_init(wick_stream *self, const wick_tokenizer *tokenizer, wick_arena *arena) {
  size_t decoded = tokenizer ? wick_tokenizer_about(tokenizer)->decoded_room : 0;
  size_t room = WICK_MOST_STOP_BYTES + 2 * decoded + 1;  // a token, and then the end
  *self = (wick_stream){.decoder = wick_decoder_begin(tokenizer, 0),
                        .stops = WICK_NEW(arena, char, WICK_MOST_STOPS *(WICK_MOST_STOP_BYTES + 1)),
                        .held = WICK_NEW(arena, char, room),
                        .is_name = WICK_NEW(arena, bool, room),
                        .piece = WICK_NEW(arena, char, room)};
  return self->stops && self->held && self->is_name && self->piece;
}

wick_status wick_stops_check(const wick_stream *self, const wick_answer_options *options,
                             wick_error *error) {
  if (options->stop_count == 0) return WICK_OK;
  WICK_CHECK(error, self->decoder.tokenizer, WICK_BAD_ARGUMENT, "stop strings need a tokenizer");
  WICK_CHECK(error, options->stops, WICK_BAD_ARGUMENT, "stops is NULL, but stop_count is not 0");
  WICK_CHECK(error, options->stop_count <= WICK_MOST_STOPS, WICK_BAD_ARGUMENT,
             "%zu stop strings are above the limit of %d", options->stop_count, WICK_MOST_STOPS);
  for (size_t i = 0; i < options->stop_count; i++) {
    size_t size = options->stops[i] ? strlen(options->stops[i]) : 0;
    WICK_CHECK(error, size > 0 && size <= WICK_MOST_STOP_BYTES, WICK_BAD_ARGUMENT,
               "stop string %zu has %zu bytes, but must have from 1 to %d", i, size,
               WICK_MOST_STOP_BYTES);
    char what[40];
    snprintf(what, sizeof what, "stop string %zu", i);
    WICK_TRY(wick_utf8_check(wick_bytes_of(options->stops[i]), what, error));
  }
  return WICK_OK;
}

void wick_stream_drop_piece(wick_stream *self) { self->piece[self->piece_size = 0] = '\0'; }

void wick_stream_begin(wick_stream *self, const wick_answer_options *options, const int32_t *before,
                       size_t count) {
  char *stop = self->stops;
  for (size_t i = 0; i < options->stop_count; i++) {
    size_t size = strlen(options->stops[i]) + 1;
    stop = (char *)memcpy(stop, options->stops[i], size) + size;
  }
  self->stop_count = options->stop_count;
  self->held_size = 0;
  self->shown[0] = self->shown[1] = -1;
  // The last few tokens tell whether a text has begun, and may end inside a character.
  size_t first = count > LONGEST_CHARACTER ? count - LONGEST_CHARACTER : 0;
  self->decoder = wick_decoder_begin(self->decoder.tokenizer, first ? 0 : WICK_DECODING_START);
  for (size_t i = first; self->decoder.tokenizer && i < count; i++)
    wick_decoder_push(&self->decoder, before[i], self->held);
}

// The first place in the held text where a stop string lies, or with `partly`, where one may begin.
static size_t find_stop(const wick_stream *self, bool partly) {
  size_t first = self->held_size;
  const char *stop = self->stops;
  for (size_t i = 0, size = 0; i < self->stop_count; i++, stop += size + 1) {
    size = strlen(stop);
    for (size_t at = 0; at < first; at++) {
      size_t left = self->held_size - at;
      if ((partly || left >= size) && memcmp(self->held + at, stop, left < size ? left : size) == 0)
        first = at;
    }
  }
  return first;
}

static void drop_byte(wick_stream *self, size_t at) {
  size_t rest = --self->held_size - at;
  memmove(self->held + at, self->held + at + 1, rest);
  memmove(self->is_name + at, self->is_name + at + 1, rest * sizeof *self->is_name);
}

// As transformers' clean_up_tokenization. Gives the first place where it may yet drop a space.
static size_t clean_spaces(wick_stream *self) {
  static const char *const spaced[] = {" .",   " ?",  " !",  " ,",   " ' ",
                                       " n't", " 'm", " 's", " 've", " 're"};
  size_t open = SIZE_MAX;
  for (const char *const *text = spaced; text < spaced + WICK_COUNT(spaced); text++) {
    size_t size = strlen(*text);
    for (size_t at = 0; at + size <= self->held_size; at++) {
      if (memcmp(self->held + at, *text, size) != 0) continue;
      if ((*text)[size - 1] == ' ') drop_byte(self, at + size - 1);
      drop_byte(self, at);
    }
  }
  for (const char *const *text = spaced; text < spaced + WICK_COUNT(spaced); text++) {
    for (size_t size = 1; size < strlen(*text) && size <= self->held_size; size++) {
      size_t at = self->held_size - size;
      if (at < open && memcmp(self->held + at, *text, size) == 0) open = at;
    }
  }
  return open;
}

static bool release(wick_stream *self, bool is_last) {
  size_t open = self->cleans_spaces ? clean_spaces(self) : SIZE_MAX;
  size_t size = find_stop(self, false);
  bool has_stopped = size < self->held_size;
  if (!has_stopped && !is_last) size = find_stop(self, true);
  if (!has_stopped && !is_last && open < size) size = open;
  for (size_t i = 0; i < size; i++) {
    if (!self->is_name[i]) self->piece[self->piece_size++] = self->held[i];
  }
  self->piece[self->piece_size] = '\0';
  self->unsaid = self->held_size - size;
  self->held_size = has_stopped ? 0 : self->held_size - size;
  memmove(self->held, self->held + size, self->held_size);
  memmove(self->is_name, self->is_name + size, self->held_size * sizeof *self->is_name);
  return has_stopped;
}

static void hold(wick_stream *self, size_t size, bool is_name) {
  for (size_t i = 0; i < size; i++) self->is_name[self->held_size++] = is_name;
}

static bool is_named_by_stop(const wick_stream *self, wick_bytes name) {
  const char *stop = self->stops;
  for (size_t i = 0; name.size && i < self->stop_count; i++, stop += strlen(stop) + 1) {
    if (wick_bytes_find(wick_bytes_of(stop), 0, name) != SIZE_MAX) return true;
  }
  return false;
}

bool wick_stream_push(wick_stream *self, int32_t token) {
  const wick_tokenizer *tokenizer = self->decoder.tokenizer;
  if (!tokenizer) return false;
  wick_bytes name = wick_token_bytes(tokenizer, token);
  bool is_shown = token == self->shown[0] || token == self->shown[1];
  if (is_shown || (wick_token_is_control(tokenizer, token) && is_named_by_stop(self, name))) {
    hold(self, wick_decoder_end(&self->decoder, self->held + self->held_size), false);
    memcpy(self->held + self->held_size, name.data, name.size);
    hold(self, name.size, !is_shown);
  } else {
    hold(self, wick_decoder_push(&self->decoder, token, self->held + self->held_size), false);
  }
  return release(self, false);
}

bool wick_stream_end(wick_stream *self) {
  if (!self->decoder.tokenizer) return false;
  hold(self, wick_decoder_end(&self->decoder, self->held + self->held_size), false);
  return release(self, true);
}

wick_text wick_tokenizer_bytes(const wick_tokenizer *tokenizer, int32_t id) {
  wick_bytes bytes = tokenizer ? wick_token_bytes(tokenizer, id) : wick_bytes_of("");
  return (wick_text){(const char *)bytes.data, bytes.size};
}
