#include "llm/chat/transcript.h"

#include <stdlib.h>

#include "llm/tokenizer/unicode.h"

// Digits pass through filters and escapes unchanged.
#define TAG "7305918264051937"
#define OTHER_TAG "4816027395184620"

typedef struct transcript {
  wick_buffer text;
  wick_buffer plain;  // the wick_span of each user's text
} transcript;

static void transcript_free(transcript *self) {
  wick_buffer_free(&self->text);
  wick_buffer_free(&self->plain);
}

static size_t find_tag(const transcript *self, size_t from, const char *tag) {
  return wick_bytes_find(wick_buffer_bytes(&self->text), from, wick_bytes_of(tag));
}

// Copies the messages with one shared string for each known role, which `exempt` gets too.
static bool share_roles(json_t *messages, json_t *copies, json_t *exempt) {
  size_t role_count = 0;
  for (; wick_known_roles[role_count]; role_count++) {
    if (json_array_append_new(exempt, json_string(wick_known_roles[role_count]))) return false;
  }
  for (size_t i = 0; i < json_array_size(messages); i++) {
    json_t *copy = wick_shallow_copy(json_array_get(messages, i));
    if (json_array_append_new(copies, copy)) return false;
    for (size_t j = 0; j < role_count; j++) {
      if (wick_has_role(copy, wick_known_roles[j]) &&
          json_object_set(copy, "role", json_array_get(exempt, j)))
        return false;
    }
  }
  return true;
}

// Takes the reference to `messages`, which is NULL if memory ran out.
static wick_status render(const wick_chat_format *format, const wick_chat_request *request,
                          json_t *messages, bool opens_turn, transcript *out, wick_error *error) {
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

// As render, but a template that fails only gives no text.
static wick_status probe(const wick_chat_format *format, const wick_chat_request *request,
                         json_t *messages, transcript *out, wick_error *error) {
  wick_status status = render(format, request, messages, false, out, NULL);
  if (status != WICK_OK) out->text.size = 0;
  WICK_CHECK_MEMORY(error, status != WICK_OUT_OF_MEMORY);
  return WICK_OK;
}

// The first `count` of a user's message, a reply that is the tag, and another user's message.
static json_t *stand_ins(size_t count, bool has_parts) {
  json_t *messages = json_array();
  for (size_t i = 0; i < count; i++) {
    const char *text = i == 1 ? TAG : OTHER_TAG;
    json_t *content = has_parts ? wick_content_wrap(wick_bytes_of(text)) : json_string(text);
    json_t *message =
        json_pack("{s:s, s:o}", "role", i == 1 ? "assistant" : "user", "content", content);
    if (json_array_append_new(messages, message) == 0) continue;
    json_decref(messages);
    return NULL;
  }
  return messages;
}

wick_status wick_chat_needs_parts(const wick_chat_format *format, bool *needs_parts,
                                  wick_error *error) {
  transcript text = {0};
  const wick_chat_request none = {0};
  wick_status status = probe(format, &none, stand_ins(1, false), &text, error);
  *needs_parts = status == WICK_OK && find_tag(&text, 0, OTHER_TAG) == SIZE_MAX;
  if (*needs_parts) {
    status = probe(format, &none, stand_ins(1, true), &text, error);
    *needs_parts = find_tag(&text, 0, OTHER_TAG) != SIZE_MAX;
  }
  transcript_free(&text);
  return status;
}

static wick_status encode_part(const wick_chat_format *format, transcript *self, wick_span part,
                               wick_tokens *ids, wick_error *error) {
  wick_span *plain = (wick_span *)self->plain.data;
  size_t count = 0;
  for (size_t i = 0; i < self->plain.size / sizeof *plain; i++) {
    size_t begin = plain[i].begin > part.begin ? plain[i].begin : part.begin;
    size_t end = plain[i].end < part.end ? plain[i].end : part.end;
    if (begin < end) plain[count++] = (wick_span){begin - part.begin, end - part.begin};
  }
  const char *text = (const char *)wick_buffer_bytes(&self->text).data + part.begin;
  return wick_mixed_text_encode(format->tokenizer, text, part.end - part.begin, plain, count, ids,
                                error);
}

// Some files do not flag their markers as special, but no merge makes a token of this shape.
static bool is_marker(const wick_tokenizer *tokenizer, int32_t id) {
  wick_bytes name = wick_token_bytes(tokenizer, id);
  return wick_token_is_control(tokenizer, id) ||
         (name.size > 3 && name.data[0] == '<' && name.data[name.size - 1] == '>');
}

static wick_status find_marker_after_reply(const wick_chat_format *format, json_t *messages,
                                           int32_t *token, wick_error *error) {
  transcript text = {0};
  wick_tokens ids = {0};
  wick_status status = probe(format, &(wick_chat_request){0}, messages, &text, error);
  size_t tag = find_tag(&text, 0, TAG);
  if (status == WICK_OK && tag != SIZE_MAX) {
    size_t next = find_tag(&text, tag, OTHER_TAG);
    wick_span part = {tag + strlen(TAG), next == SIZE_MAX ? text.text.size : next};
    status = encode_part(format, &text, part, &ids, error);
  }
  for (size_t i = 0; i < ids.count && *token < 0; i++) {
    if (is_marker(format->tokenizer, ids.items[i])) *token = ids.items[i];
  }
  wick_tokens_free(&ids);
  transcript_free(&text);
  return status;
}

wick_status wick_chat_end_of_turn(const wick_chat_format *format, int32_t *token,
                                  wick_error *error) {
  bool has_parts = false;
  *token = -1;
  WICK_TRY(wick_chat_needs_parts(format, &has_parts, error));
  WICK_TRY(find_marker_after_reply(format, stand_ins(2, has_parts), token, error));
  // In some templates a turn ends only where the next begins.
  return *token >= 0 ? WICK_OK
                     : find_marker_after_reply(format, stand_ins(3, has_parts), token, error);
}

// Roles are numbered as in wick_known_roles, and all others share the number after those.
static unsigned role_bit(const json_t *message) {
  size_t i = 0;
  while (wick_known_roles[i] && !wick_has_role(message, wick_known_roles[i])) i++;
  return 1u << i;
}

// How contents are given to the template. The sets are of role_bit.
typedef struct content_form {
  unsigned joined;  // whose text parts become a string
  unsigned tagged;  // whose text parts become a part that shows what the template does with it
  bool wraps;       // a string becomes a part
  bool fills;       // no content becomes an empty string, and a tool's result its JSON text
} content_form;

static json_t *dump(const json_t *value) {
  char *text = json_dumps(value, JSON_ENCODE_ANY);
  json_t *string = json_string(text);
  free(text);
  return string;
}

static json_t *reshape(json_t *message, content_form form) {
  json_t *content = json_object_get(message, "content");
  bool is_text_parts = wick_content_is_text_parts(content);
  if (is_text_parts && form.tagged & role_bit(message)) {
    content = json_pack("[{s:s, s:s, s:s}]", "type", "text", "text", TAG, "unread", OTHER_TAG);
  } else if (is_text_parts && form.joined & role_bit(message)) {
    content = wick_content_join(content);
  } else if (form.wraps && json_is_string(content)) {
    content = wick_content_wrap(wick_json_text(content));
  } else if (form.fills && !json_is_string(content) && !wick_content_has_parts(content)) {
    content = content ? dump(content) : json_string("");
  } else {
    return json_incref(message);
  }
  return wick_message_with_content(message, content);
}

static json_t *reshape_all(json_t *messages, content_form form) {
  json_t *all = json_array();
  for (size_t i = 0; i < json_array_size(messages); i++) {
    if (json_array_append_new(all, reshape(json_array_get(messages, i), form)) == 0) continue;
    json_decref(all);
    return NULL;
  }
  return all;
}

// A template may take parts from one role and not from another. It takes them if it shows their
// text, and not the whole list as Python prints it.
static wick_status choose_form(const wick_chat_format *format, const wick_chat_request *request,
                               json_t *messages, bool needs_parts, transcript *scratch,
                               content_form *form, wick_error *error) {
  unsigned roles = 0;
  for (size_t i = 0; i < json_array_size(messages); i++) {
    const json_t *message = json_array_get(messages, i);
    if (wick_content_is_text_parts(json_object_get(message, "content"))) roles |= role_bit(message);
  }
  *form = (content_form){.wraps = needs_parts && roles};
  for (unsigned role = 1; !needs_parts && role <= roles; role <<= 1) {
    if (!(roles & role)) continue;
    content_form trial = {.joined = roles, .tagged = role, .fills = true};
    WICK_TRY(probe(format, request, reshape_all(messages, trial), scratch, error));
    if (find_tag(scratch, 0, TAG) == SIZE_MAX || find_tag(scratch, 0, OTHER_TAG) != SIZE_MAX)
      form->joined |= role;
  }
  return WICK_OK;
}

// As continue_final_message: the text ends at the tag, less the white space that a template trims.
static wick_status find_open_end(const transcript *self, wick_span *part, wick_error *error) {
  wick_bytes text = wick_buffer_bytes(&self->text);
  size_t tag = SIZE_MAX;
  for (size_t at = part->begin; (at = find_tag(self, at, TAG)) != SIZE_MAX; at++) tag = at;
  WICK_CHECK(
      error, tag != SIZE_MAX, WICK_BAD_ARGUMENT,
      "the last message cannot be continued, since the chat template leaves out its content");
  part->end = tag;
  if (find_tag(self, tag, TAG " ") == tag) return WICK_OK;
  for (wick_character c; part->end > part->begin &&
                         wick_is_space((c = wick_character_before(text, part->end)).code);) {
    part->end -= c.size;
  }
  return WICK_OK;
}

static wick_status transcribe(const wick_chat_format *format, const wick_chat_request *request,
                              json_t *messages, bool needs_parts, transcript *out, wick_span *part,
                              wick_error *error) {
  content_form form;
  WICK_TRY(choose_form(format, request, messages, needs_parts, out, &form, error));
  bool opens_turn = !request->begun;
  wick_status status = render(format, request, reshape_all(messages, form), opens_turn, out, error);
  if (status == WICK_BAD_ARGUMENT) {
    form.fills = true;  // for templates that know only strings
    wick_status second =
        render(format, request, reshape_all(messages, form), opens_turn, out, NULL);
    WICK_CHECK_MEMORY(error, second != WICK_OUT_OF_MEMORY);
    if (second == WICK_OK) status = WICK_OK;
  }
  WICK_TRY(status);
  *part = (wick_span){0, out->text.size};
  if (request->follows_tokens) {
    size_t tag = find_tag(out, 0, TAG);
    WICK_CHECK(error, tag != SIZE_MAX, WICK_BAD_ARGUMENT,
               "the chat template cannot add a message to these tokens; begin a new chat");
    part->begin = tag + strlen(TAG);
  }
  return request->begun ? find_open_end(out, part, error) : WICK_OK;
}

wick_status wick_chat_encode(const wick_chat_format *format, wick_chat_request request,
                             wick_tokens *ids, wick_error *error) {
  bool needs_parts = false;
  WICK_TRY(wick_chat_needs_parts(format, &needs_parts, error));
  json_t *messages = stand_ins(request.follows_tokens ? 2 : 0, needs_parts);
  wick_bytes tag = wick_bytes_of(TAG " ");
  bool is_ready =
      !json_array_extend(messages, request.messages) &&
      (!request.begun || !json_array_append_new(messages, wick_message_extend(request.begun, tag)));
  transcript text = {0};
  wick_span part = {0};
  wick_status status =
      is_ready ? transcribe(format, &request, messages, needs_parts, &text, &part, error)
               : WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  if (status == WICK_OK) status = encode_part(format, &text, part, ids, error);
  transcript_free(&text);
  json_decref(messages);
  return status;
}
