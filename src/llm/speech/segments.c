#include "llm/speech/segments.h"

// A segment is one line, and steers no terminal.
static void make_printable(wick_buffer *text) {
  for (size_t i = 0; i < text->size; i++) {
    if (text->data[i] < ' ') text->data[i] = ' ';
  }
  while (text->size && text->data[text->size - 1] == ' ') text->size--;
  wick_buffer_append(text, (wick_bytes){(const uint8_t *)"", 1});
  if (!text->has_failed) wick_text_sanitize((char *)text->data);
}

static wick_status spell(const wick_segment *segment, const wick_tokenizer *tokenizer,
                         int32_t end_of_text, wick_buffer *text, wick_error *error) {
  wick_tokens words = {0};
  bool has_room = true;
  for (size_t i = 0; has_room && i < segment->token_count; i++)
    has_room = segment->tokens[i] >= end_of_text || wick_tokens_push(&words, segment->tokens[i]);
  wick_status status = wick_tokens_decode(tokenizer, words.items, words.count, false, text, error);
  wick_tokens_free(&words);
  WICK_TRY(status);
  make_printable(text);
  WICK_CHECK_MEMORY(error, has_room && !text->has_failed);
  return WICK_OK;
}

static wick_status keep(wick_segments *self, wick_segment_entry entry, const char *text,
                        wick_error *error) {
  if (!self->arena) WICK_TRY(wick_heap_arena_open(&self->arena, error));
  size_t size = strlen(text), count = entry.segment.token_count;
  wick_segment_entry *kept = WICK_NEW(self->arena, wick_segment_entry, 1);
  char *kept_text = WICK_NEW(self->arena, char, size + 1);
  int32_t *kept_tokens = WICK_NEW(self->arena, int32_t, count);
  wick_segment_entry **entries = (wick_segment_entry **)wick_arena_grow(
      self->arena, (void *)self->entries, self->count, sizeof(wick_segment_entry *));
  WICK_CHECK_MEMORY(error, kept && kept_text && kept_tokens && entries &&
                               wick_buffer_reserve(&self->text, size + 1));
  entry.segment.text = memcpy(kept_text, text, size + 1);
  entry.segment.tokens = memcpy(kept_tokens, entry.segment.tokens, count * sizeof *kept_tokens);
  *kept = entry;
  self->entries = entries;
  self->entries[self->count++] = kept;
  wick_buffer_append(&self->text, wick_bytes_of(text + (self->text.size ? 0 : strspn(text, " "))));
  self->text.data[self->text.size] = 0;
  return WICK_OK;
}

wick_status wick_segments_add(wick_segments *self, wick_segment_entry entry,
                              const wick_tokenizer *tokenizer, int32_t end_of_text,
                              wick_error *error) {
  wick_buffer text = {0};
  wick_status status = spell(&entry.segment, tokenizer, end_of_text, &text, error);
  if (status == WICK_OK && text.size > 1)
    status = keep(self, entry, (const char *)text.data, error);
  wick_buffer_free(&text);
  return status;
}

void wick_segments_free(wick_segments *self) {
  if (self->arena) wick_arena_free(self->arena);
  wick_buffer_free(&self->text);
  *self = (wick_segments){0};
}
