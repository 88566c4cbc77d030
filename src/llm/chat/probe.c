#include "llm/chat/probe.h"

void wick_transcript_free(wick_transcript *self) {
  wick_buffer_free(&self->text);
  wick_buffer_free(&self->plain);
  wick_buffer_free(&self->foreign);
}

size_t wick_transcript_find(const wick_transcript *self, size_t from, const char *tag) {
  return wick_bytes_find(wick_buffer_bytes(&self->text), from, wick_bytes_of(tag));
}

// Such a role may help to spell a control token, as in <|user|>, but cannot be one.
static bool is_word(wick_bytes role) {
  return wick_bytes_skip(role, 0,
                         "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") ==
         role.size;
}

// Copies the messages with one shared string for each role, which `exempt` gets too.
static bool share_roles(json_t *messages, json_t *copies, json_t *exempt) {
  for (size_t i = 0; i < json_array_size(messages); i++) {
    json_t *copy = wick_shallow_copy(json_array_get(messages, i));
    if (json_array_append_new(copies, copy)) return false;
    json_t *role = json_object_get(copy, "role");
    if (!json_is_string(role) || !is_word(wick_json_text(role))) continue;
    size_t j = 0;
    while (j < json_array_size(exempt) && !json_equal(json_array_get(exempt, j), role)) j++;
    if (j == json_array_size(exempt) ? json_array_append(exempt, role)
                                     : json_object_set(copy, "role", json_array_get(exempt, j)))
      return false;
  }
  return true;
}

wick_status wick_transcript_render(const wick_chat_format *format, const wick_chat_request *request,
                                   json_t *messages, bool opens_turn, wick_transcript *out,
                                   wick_error *error) {
  json_t *exempt = json_array();
  json_t *variables = json_pack("{s:[], s:n, s:n, s:b}", "messages", "tools", "documents",
                                "add_generation_prompt", opens_turn);
  bool is_ready = messages && variables &&
                  share_roles(messages, json_object_get(variables, "messages"), exempt) &&
                  (!request->variables || !json_object_update(variables, request->variables)) &&
                  (!request->exempt || !json_array_extend(exempt, request->exempt));
  out->text.size = out->plain.size = 0;
  wick_status status = is_ready
                           ? wick_template_render(format->parsed, format->special_tokens, variables,
                                                  exempt, &out->text, &out->plain, error)
                           : WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  json_decref(variables);
  json_decref(exempt);
  json_decref(messages);
  return status;
}

wick_status wick_transcript_probe(const wick_chat_format *format, const wick_chat_request *request,
                                  json_t *messages, bool opens_turn, wick_transcript *out,
                                  wick_error *error) {
  wick_status status = wick_transcript_render(format, request, messages, opens_turn, out, NULL);
  if (status != WICK_OK) out->text.size = 0;
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  return WICK_OK;
}

json_t *wick_stand_ins(size_t count, bool has_parts) {
  json_t *messages = json_array();
  for (size_t i = 0; i < count; i++) {
    const char *text = i == 1 ? WICK_TAG : WICK_OTHER_TAG;
    json_t *content = has_parts ? wick_content_wrap(wick_bytes_of(text)) : json_string(text);
    json_t *message =
        json_pack("{s:s, s:o}", "role", i == 1 ? "assistant" : "user", "content", content);
    messages = wick_json_finish(messages, json_array_append_new(messages, message));
  }
  return messages;
}

wick_status wick_chat_needs_parts(const wick_chat_format *format, bool *needs_parts,
                                  wick_error *error) {
  wick_transcript text = {0};
  const wick_chat_request none = {0};
  wick_status status =
      wick_transcript_probe(format, &none, wick_stand_ins(1, false), false, &text, error);
  *needs_parts = status == WICK_OK && wick_transcript_find(&text, 0, WICK_OTHER_TAG) == SIZE_MAX;
  if (*needs_parts) {
    status = wick_transcript_probe(format, &none, wick_stand_ins(1, true), false, &text, error);
    *needs_parts = wick_transcript_find(&text, 0, WICK_OTHER_TAG) != SIZE_MAX;
  }
  wick_transcript_free(&text);
  return status;
}

// Those within the part, counted from its start.
static wick_spans clip(const wick_buffer *all, wick_span part, wick_buffer *clipped) {
  const wick_span *spans = (const wick_span *)all->data;
  for (size_t i = 0; i < all->size / sizeof *spans; i++) {
    size_t begin = spans[i].begin > part.begin ? spans[i].begin : part.begin;
    size_t end = spans[i].end < part.end ? spans[i].end : part.end;
    if (begin < end)
      WICK_BUFFER_PUSH(clipped, &((wick_span){begin - part.begin, end - part.begin}));
  }
  return (wick_spans){(const wick_span *)clipped->data, clipped->size / sizeof *spans};
}

wick_status wick_transcript_encode(const wick_chat_format *format, const wick_transcript *self,
                                   wick_span part, wick_tokens *ids, wick_error *error) {
  wick_buffer plain = {0}, foreign = {0};
  wick_text_guard guard = {.plain = clip(&self->plain, part, &plain), .markers = format->markers};
  guard.foreign = self->has_foreign ? clip(&self->foreign, part, &foreign) : guard.plain;
  wick_bytes text = wick_bytes_part(wick_buffer_bytes(&self->text), part.begin, part.end);
  wick_status status = plain.has_failed || foreign.has_failed
                           ? WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory")
                           : wick_mixed_text_encode(format->tokenizer, text, guard, ids, error);
  wick_buffer_free(&plain);
  wick_buffer_free(&foreign);
  return status;
}
