#include "llm/chat/reply_layout.h"

typedef struct survey {
  wick_chat_format *format;
  bool has_parts;
  wick_transcript prompt, text;
  wick_tokens ids;
  wick_tokens inner;  // those between a reply's reasoning and its content
} survey;

// Some files do not flag their markers as special, but no merge makes a token of this shape.
static bool is_marker(const wick_chat_format *format, int32_t id) {
  wick_bytes name = wick_token_bytes(format->tokenizer, id);
  return wick_token_is_control(format->tokenizer, id) ||
         (wick_chat_marker(format, id) && name.size > 3) ||
         (name.size > 3 && name.data[0] == '<' && name.data[name.size - 1] == '>');
}

static bool is_inner(const survey *self, int32_t id) {
  for (size_t i = 0; i < self->inner.count; i++) {
    if (self->inner.items[i] == id) return true;
  }
  return false;
}

static wick_status show(survey *self, json_t *messages, wick_error *error) {
  return wick_transcript_probe(self->format, &(wick_chat_request){0}, messages, false, &self->text,
                               error);
}

// What follows the first `tag`, up to `next` or the end. It is empty if there is no such tag.
static wick_span after(const wick_transcript *text, const char *tag, const char *next) {
  size_t begin = wick_transcript_find(text, 0, tag);
  if (begin == SIZE_MAX) return (wick_span){0};
  begin += strlen(tag);
  size_t end = wick_transcript_find(text, begin, next);
  return (wick_span){begin, end == SIZE_MAX ? text->text.size : end};
}

static wick_bytes text_of(const wick_transcript *text, wick_span part) {
  return wick_bytes_part(wick_buffer_bytes(&text->text), part.begin, part.end);
}

static wick_status list_ids(survey *self, wick_span part, wick_error *error) {
  self->ids.count = 0;
  return wick_transcript_encode(self->format, &self->text, part, &self->ids, error);
}

// What lies between the generation prompt and the tag.
static wick_span after_prompt(const survey *self, const char *tag) {
  wick_bytes prompt = text_of(&self->prompt, after(&self->prompt, WICK_OTHER_TAG, tag));
  wick_span part = after(&self->text, WICK_OTHER_TAG, tag);
  bool fits =
      part.end < self->text.text.size && wick_bytes_start_with(text_of(&self->text, part), prompt);
  return (wick_span){fits ? part.begin + prompt.size : part.end, part.end};
}

// The reply's reasoning is a field of its own, or else `content` holds it.
static json_t *thinker(bool has_parts, const wick_buffer *content) {
  json_t *messages = wick_stand_ins(2, has_parts);
  json_t *fields = content ? json_pack("{s:s%}", "content", content->data, content->size)
                           : json_pack("{s:s, s:s}", "reasoning_content", WICK_THOUGHT_TAG,
                                       "thinking", WICK_THOUGHT_TAG);
  bool has_failed = json_object_update(json_array_get(messages, 1), fields);
  json_decref(fields);
  return wick_json_finish(messages, has_failed);
}

static wick_status find_thought(survey *self, wick_reply_layout *layout, wick_error *error) {
  WICK_TRY(show(self, thinker(self->has_parts, NULL), error));
  wick_span between = after(&self->text, WICK_THOUGHT_TAG, WICK_TAG);
  if (between.end == self->text.text.size || !between.end) return WICK_OK;
  wick_buffer_append(&layout->before_thought,
                     text_of(&self->text, after_prompt(self, WICK_THOUGHT_TAG)));
  wick_buffer_append(&layout->after_thought, text_of(&self->text, between));
  return wick_transcript_encode(self->format, &self->text, between, &self->inner, error);
}

// A marker that also parts the blocks of one reply does not end it.
static wick_status find_end(survey *self, wick_reply_layout *layout, wick_error *error) {
  wick_span part = after(&self->text, WICK_TAG, WICK_OTHER_TAG);
  WICK_TRY(list_ids(self, part, error));
  for (size_t i = 0; i < self->ids.count && layout->end_of_turn < 0; i++) {
    int32_t id = self->ids.items[i];
    if (!is_marker(self->format, id) || is_inner(self, id)) continue;
    layout->end_of_turn = id;
    wick_bytes text = text_of(&self->text, part),
               name = wick_token_name(self->format->tokenizer, id);
    size_t end = wick_bytes_find(text, 0, name);
    if (end != SIZE_MAX) wick_buffer_append(&layout->closing, wick_bytes_part(text, 0, end));
  }
  return WICK_OK;
}

// They are those between a reply and the next message, and one right after a user's text.
static wick_status find_turn_markers(survey *self, wick_error *error) {
  for (int is_after_reply = 0; is_after_reply < 2; is_after_reply++) {
    wick_span part = is_after_reply ? after(&self->text, WICK_TAG, WICK_OTHER_TAG)
                                    : after(&self->text, WICK_OTHER_TAG, WICK_TAG);
    WICK_TRY(list_ids(self, part, error));
    for (size_t i = 0; i < self->ids.count; i++) {
      int32_t id = self->ids.items[i];
      if (wick_chat_marker(self->format, id) && !is_inner(self, id))
        self->format->markers[id] = WICK_MARKER_TURN;
      wick_bytes text = wick_token_bytes(self->format->tokenizer, id);
      if (!is_after_reply && wick_bytes_skip(text, 0, " \t\r\n") < text.size) break;
    }
  }
  return WICK_OK;
}

// Whether the template finds the reasoning in a content by itself.
static wick_status try_whole_reply(survey *self, const wick_reply_layout *layout, bool *is_read,
                                   wick_error *error) {
  wick_buffer content = {0};
  wick_buffer_append(&content, wick_buffer_bytes(&layout->before_thought));
  wick_buffer_append(&content, wick_bytes_of(WICK_THOUGHT_TAG));
  wick_buffer_append(&content, wick_buffer_bytes(&layout->after_thought));
  wick_buffer_append(&content, wick_bytes_of(WICK_TAG));
  wick_status status =
      show(self, content.has_failed ? NULL : thinker(self->has_parts, &content), error);
  wick_span part = after_prompt(self, WICK_TAG);
  *is_read = part.end - part.begin + strlen(WICK_TAG) == content.size;
  wick_buffer_free(&content);
  return status;
}

static bool has_control(const survey *self, const wick_tokens *ids) {
  for (size_t i = 0; i < ids->count; i++) {
    if (wick_token_is_control(self->format->tokenizer, ids->items[i])) return true;
  }
  return false;
}

static wick_status find_opening(survey *self, wick_reply_layout *layout, wick_error *error) {
  wick_span part = after_prompt(self, WICK_TAG);
  WICK_TRY(list_ids(self, part, error));
  wick_buffer_append(&layout->opening, text_of(&self->text, part));
  if (!layout->opening.size || !(has_control(self, &self->ids) || has_control(self, &self->inner)))
    return WICK_OK;
  bool is_read = false;
  if (layout->after_thought.size) WICK_TRY(try_whole_reply(self, layout, &is_read, error));
  layout->is_framed = !is_read;
  return WICK_OK;
}

static wick_status find_all(survey *self, wick_reply_layout *layout, wick_error *error) {
  WICK_TRY(wick_chat_needs_parts(self->format, &self->has_parts, error));
  WICK_TRY(wick_transcript_probe(self->format, &(wick_chat_request){0},
                                 wick_stand_ins(1, self->has_parts), true, &self->prompt, error));
  WICK_TRY(find_thought(self, layout, error));
  WICK_TRY(show(self, wick_stand_ins(2, self->has_parts), error));
  WICK_TRY(find_end(self, layout, error));
  WICK_TRY(show(self, wick_stand_ins(3, self->has_parts), error));
  WICK_TRY(find_end(self, layout, error));  // in some templates a turn ends where the next begins
  WICK_TRY(find_turn_markers(self, error));
  WICK_TRY(find_opening(self, layout, error));
  WICK_CHECK_MEMORY(error, !layout->opening.has_failed && !layout->before_thought.has_failed &&
                               !layout->after_thought.has_failed && !layout->closing.has_failed);
  return WICK_OK;
}

wick_status wick_reply_layout_find(wick_reply_layout *self, wick_chat_format *format,
                                   wick_error *error) {
  survey work = {.format = format};
  self->end_of_turn = -1;
  wick_status status = find_all(&work, self, error);
  wick_transcript_free(&work.prompt);
  wick_transcript_free(&work.text);
  wick_tokens_free(&work.ids);
  wick_tokens_free(&work.inner);
  return status;
}

void wick_reply_layout_free(wick_reply_layout *self) {
  wick_buffer_free(&self->opening);
  wick_buffer_free(&self->before_thought);
  wick_buffer_free(&self->after_thought);
  wick_buffer_free(&self->closing);
}

bool wick_reply_split(const wick_reply_layout *self, wick_bytes text, wick_span *thought,
                      wick_span *content) {
  wick_bytes closing = wick_buffer_bytes(&self->closing);
  if (wick_bytes_end_with(text, closing)) text.size -= closing.size;
  *thought = (wick_span){0};
  *content = (wick_span){self->opening.size, text.size};
  if (wick_bytes_start_with(text, wick_buffer_bytes(&self->opening))) return true;
  if (!self->after_thought.size ||
      !wick_bytes_start_with(text, wick_buffer_bytes(&self->before_thought)))
    return false;
  size_t begin = self->before_thought.size;
  size_t end = wick_bytes_find(text, begin, wick_buffer_bytes(&self->after_thought));
  *thought = (wick_span){begin, end == SIZE_MAX ? text.size : end};
  content->begin = end == SIZE_MAX ? text.size : end + self->after_thought.size;
  return true;
}
