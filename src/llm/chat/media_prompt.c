#include "llm/chat/media_prompt.h"

#include <stdio.h>

#include "llm/tokenizer/vocabulary.h"

wick_media_prompt wick_media_prompt_of(const wick_media *media, const wick_media_turn *turn,
                                       const wick_chat_format *format) {
  wick_media_prompt self = {media, turn, .format = format};
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    if (json_array_size(turn->attachments[medium].list) &&
        !wick_chat_format_quotes(format, wick_bytes_of(wick_medium_name(medium))))
      snprintf(self.tags[medium], sizeof self.tags[medium], "%020" PRIu64,
               wick_unforeseen(&turn->attachments[medium]));
  }
  return self;
}

// Some templates look for the type, and some for a field of that name.
json_t *wick_media_prompt_message(const wick_media_prompt *self, json_t *message) {
  json_t *content = json_object_get(message, "content");
  if (!wick_content_has_media(content)) return json_incref(message);
  json_t *parts = json_array();
  for (size_t i = 0; parts && i < json_array_size(content); i++) {
    json_t *part = json_array_get(content, i);
    wick_medium medium = wick_part_medium(part);
    const char *name = wick_medium_name(medium);
    part = medium == WICK_MEDIUM_COUNT ? json_incref(part)
           : *self->tags[medium]
               ? json_pack("{s:s, s:s}", "type", "text", "text", self->tags[medium])
               : json_pack("{s:s, s:s}", "type", name, name, "");
    parts = wick_json_finish(parts, json_array_append_new(parts, part));
  }
  return wick_with_field(message, "content", parts);
}

// A marker that a caller's text spells is no place.
static size_t find_place(const wick_media_prompt *self, wick_medium medium,
                         const wick_transcript *text, wick_span within, wick_bytes *marker) {
  bool is_tag = *self->tags[medium];
  *marker = is_tag ? wick_bytes_of(self->tags[medium]) : self->media->modalities[medium].marker;
  const wick_span *plain = (const wick_span *)text->plain.data;
  size_t plain_count = text->plain.size / sizeof *plain, i = 0;
  wick_bytes all = wick_bytes_part(wick_buffer_bytes(&text->text), 0, within.end);
  for (size_t at = within.begin; (at = wick_bytes_find(all, at, *marker)) != SIZE_MAX; at++) {
    while (i < plain_count && plain[i].end <= at) i++;
    if (is_tag || i == plain_count || plain[i].begin >= at + marker->size) return at;
  }
  return SIZE_MAX;
}

// Takes `cut` out of the spans, and moves those after it to follow `size` bytes in its place.
static bool move_spans(wick_buffer *spans, wick_span cut, size_t size) {
  wick_buffer moved = {0};
  for (size_t i = 0; i < spans->size / sizeof(wick_span); i++) {
    wick_span span = ((const wick_span *)spans->data)[i];
    wick_span before = {span.begin, span.end < cut.begin ? span.end : cut.begin};
    if (before.begin < before.end) WICK_BUFFER_PUSH(&moved, &before);
    if (span.end <= cut.end) continue;
    wick_span after = {cut.begin + size + (span.begin > cut.end ? span.begin - cut.end : 0),
                       cut.begin + size + span.end - cut.end};
    WICK_BUFFER_PUSH(&moved, &after);
  }
  wick_buffer_free(spans);
  *spans = moved;
  return !moved.has_failed;
}

static bool replace(wick_transcript *self, wick_span cut, wick_bytes with) {
  if (!wick_buffer_reserve(&self->text, with.size)) return false;
  uint8_t *data = self->text.data;
  memmove(data + cut.begin + with.size, data + cut.end, self->text.size - cut.end);
  memcpy(data + cut.begin, with.data, with.size);
  self->text.size += with.size - (cut.end - cut.begin);
  return move_spans(&self->plain, cut, with.size) && move_spans(&self->foreign, cut, with.size);
}

wick_status wick_media_prompt_frame(const wick_media_prompt *self, wick_transcript *text,
                                    wick_span *part, wick_error *error) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    const json_t *list = self->turn->attachments[medium].list;
    for (size_t i = 0, from = part->begin; i < json_array_size(list); i++) {
      wick_bytes marker, framed = wick_json_field(json_array_get(list, i), "text");
      size_t at = find_place(self, medium, text, (wick_span){from, part->end}, &marker);
      WICK_CHECK(error, at != SIZE_MAX, WICK_BAD_ARGUMENT,
                 "the chat template has a place for only %zu of the %zu %s parts", i,
                 json_array_size(list), wick_medium_name(medium));
      WICK_CHECK_MEMORY(error, replace(text, (wick_span){at, at + marker.size}, framed));
      part->end += framed.size - marker.size;
      from = at + framed.size;
    }
  }
  return WICK_OK;
}

static wick_status repeat(const wick_media_prompt *self, wick_medium medium, const wick_tokens *ids,
                          wick_tokens *out, wick_error *error) {
  const json_t *list = self->turn->attachments[medium].list;
  size_t attachment = 0, piece = 0;
  for (size_t i = 0; i < ids->count; i++) {
    json_int_t count = 1;
    if (ids->items[i] == self->media->modalities[medium].placeholder) {
      const json_t *pieces = json_object_get(json_array_get(list, attachment), "pieces");
      WICK_CHECK(error, pieces, WICK_BAD_ARGUMENT,
                 "the prompt has more %s tokens than its parts account for",
                 wick_medium_name(medium));
      count = json_integer_value(json_array_get(pieces, piece++));
      if (piece == json_array_size(pieces)) attachment++, piece = 0;
    }
    while (count-- > 0) WICK_CHECK_MEMORY(error, wick_tokens_push(out, ids->items[i]));
  }
  WICK_CHECK(error, attachment == json_array_size(list), WICK_BAD_ARGUMENT,
             "the tokenizer does not read the %s token as one", wick_medium_name(medium));
  return WICK_OK;
}

wick_status wick_media_prompt_repeat(const wick_media_prompt *self, wick_tokens *ids,
                                     wick_error *error) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    if (self->media->modalities[medium].placeholder < 0) continue;
    wick_tokens repeated = {0};
    wick_status status = repeat(self, medium, ids, &repeated, error);
    wick_tokens_free(ids);
    *ids = repeated;
    WICK_TRY(status);
  }
  return WICK_OK;
}
