#include "llm/chat/transcript.h"

#include <stdlib.h>

#include "llm/chat/media_prompt.h"
#include "llm/tokenizer/unicode.h"

static unsigned role_bit(const json_t *message) { return 1u << wick_role_number(message); }

#define RESULT_NUMBER 6038249517306842
#define RESULT_TAG "6038249517306842"

// A template may show a tool's result of one kind and lose one of another.
enum { BLANK = 1, NUMBER = 2, OBJECT = 4, PARTS = 8, RECORDS = 16, LIST = 32, ALL_RESULTS = 63 };

// 0 if it is no result in JSON. A blank one has no place for a tag.
static unsigned result_kind(const json_t *message) {
  if (!wick_is_json_result(message)) return 0;
  const json_t *content = json_object_get(message, "content"), *first = json_array_get(content, 0);
  if (first) return json_object_get(first, "type") ? PARTS : json_is_object(first) ? RECORDS : LIST;
  return json_object_size(content) ? OBJECT : json_number_value(content) != 0 ? NUMBER : BLANK;
}

// A copy with a tag for each value, but for types and for text parts.
static json_t *tag_values(json_t *value) {
  if (json_is_number(value)) return json_integer(RESULT_NUMBER);
  if (!json_is_object(value) && !json_is_array(value)) return json_string(RESULT_TAG);
  if (wick_json_field_is(value, "type", "text")) return json_incref(value);
  json_t *copy = json_is_array(value) ? json_array() : json_object(), *field = NULL;
  const char *key = NULL;
  bool has_failed = false;
  for (size_t i = 0; i < json_array_size(value); i++)
    has_failed |= json_array_append_new(copy, tag_values(json_array_get(value, i))) != 0;
  json_object_foreach(value, key, field) {
    json_t *tagged = strcmp(key, "type") ? tag_values(field) : json_incref(field);
    has_failed |= json_object_set_new(copy, key, tagged) != 0;
  }
  return wick_json_finish(copy, has_failed);
}

// How contents are given to the template. The first two are sets of role_bit.
typedef struct content_form {
  unsigned joined;  // whose text parts become a string
  unsigned tagged;  // whose text parts become a part that shows what the template does with it
  bool wraps;       // a string becomes a part
  bool fills;       // no content becomes an empty string
  unsigned dumped;  // the kinds of results that become their JSON text
  unsigned tried;   // the kind of results that is tagged, or if blank becomes an empty string
} content_form;

static json_t *dump(const json_t *value) {
  char *text = json_dumps(value, JSON_ENCODE_ANY);
  json_t *string = json_string(text);
  free(text);
  return string;
}

static json_t *reshape(json_t *message, content_form form) {
  json_t *content = json_object_get(message, "content");
  bool is_text_parts = wick_content_is_text_parts(content) && !wick_is_json_result(message);
  unsigned kind = result_kind(message);
  if (kind & form.tried) {
    content = kind == BLANK ? json_string("") : tag_values(content);
  } else if (kind & form.dumped) {
    content = dump(content);
    json_t *text = form.wraps ? content : NULL;
    if (text) content = wick_content_wrap(wick_json_text(text));
    json_decref(text);
  } else if (is_text_parts && form.tagged & role_bit(message)) {
    content =
        json_pack("[{s:s, s:s, s:s}]", "type", "text", "text", WICK_TAG, "unread", WICK_OTHER_TAG);
  } else if (is_text_parts && form.joined & role_bit(message)) {
    content = wick_content_join(content);
  } else if (form.wraps && json_is_string(content)) {
    content = wick_content_wrap(wick_json_text(content));
  } else if (form.fills && !content) {
    content = json_string("");
  } else {
    return json_incref(message);
  }
  return wick_with_field(message, "content", content);
}

static json_t *reshape_all(json_t *messages, content_form form) {
  json_t *all = json_array();
  for (size_t i = 0; all && i < json_array_size(messages); i++)
    all = wick_json_finish(all,
                           json_array_append_new(all, reshape(json_array_get(messages, i), form)));
  return all;
}

// A template may take parts from one role and not from another. It takes them if it shows their
// text, and not the whole list as Python prints it.
static wick_status choose_form(const wick_chat_format *format, const wick_chat_request *request,
                               json_t *messages, bool needs_parts, wick_transcript *scratch,
                               content_form *form, wick_error *error) {
  unsigned roles = 0;
  bool has_media = false;
  for (size_t i = 0; i < json_array_size(messages); i++) {
    const json_t *message = json_array_get(messages, i);
    if (wick_content_is_text_parts(json_object_get(message, "content")) && !result_kind(message))
      roles |= role_bit(message);
    has_media |= wick_content_has_media(json_object_get(message, "content"));
  }
  *form = (content_form){.wraps = needs_parts && (roles || has_media)};
  for (unsigned role = 1; !needs_parts && role <= roles; role <<= 1) {
    if (!(roles & role)) continue;
    content_form trial = {.joined = roles, .tagged = role, .fills = true, .dumped = ALL_RESULTS};
    WICK_TRY(wick_transcript_probe(format, request, reshape_all(messages, trial), false, scratch,
                                   error));
    if (wick_transcript_find(scratch, 0, WICK_TAG) == SIZE_MAX ||
        wick_transcript_find(scratch, 0, WICK_OTHER_TAG) != SIZE_MAX)
      form->joined |= role;
  }
  return WICK_OK;
}

// A result is given as its JSON text where the template would lose it.
static wick_status choose_results(const wick_chat_format *format, const wick_chat_request *request,
                                  json_t *messages, wick_transcript *scratch, content_form *form,
                                  wick_error *error) {
  unsigned kinds = 0;
  for (size_t i = 0; i < json_array_size(messages); i++)
    kinds |= result_kind(json_array_get(messages, i));
  for (unsigned kind = 1; kind <= kinds; kind <<= 1) {
    if (!(kinds & kind)) continue;
    content_form trial = *form;
    trial.fills = true;
    trial.tried = kind;
    trial.dumped = ALL_RESULTS & ~kind;
    WICK_TRY(
        wick_transcript_probe(format, request, reshape_all(messages, trial), true, scratch, error));
    bool is_shown = wick_transcript_find(scratch, 0, RESULT_TAG) != SIZE_MAX;
    if (kind == BLANK) {
      size_t size_without = scratch->text.size;
      trial.tried = 0;
      WICK_TRY(wick_transcript_probe(format, request, reshape_all(messages, trial), true, scratch,
                                     error));
      is_shown = scratch->text.size > size_without;
    }
    if (!is_shown) form->dumped |= kind;
  }
  return WICK_OK;
}

static bool list_strings(json_t *value, json_t *strings) {
  if (json_is_string(value)) return !json_array_append(strings, value);
  for (size_t i = 0; i < json_array_size(value); i++) {
    if (!list_strings(json_array_get(value, i), strings)) return false;
  }
  const char *key = NULL;
  json_t *field = NULL;
  json_object_foreach(value, key, field) {
    if (!list_strings(field, strings)) return false;
  }
  return true;
}

// Renders the messages again with the assistant's texts exempt, to tell them from the others.
static wick_status find_foreign(const wick_chat_format *format, wick_chat_request request,
                                json_t *messages, wick_transcript *out, wick_error *error) {
  static const char *const fields[] = {"content", "reasoning_content", "thinking", "reasoning"};
  request.exempt = json_array();
  bool is_ready = messages && request.exempt;
  for (size_t i = 0; is_ready && i < json_array_size(messages); i++) {
    json_t *message = json_array_get(messages, i);
    for (size_t j = 0; wick_has_role(message, "assistant") && j < WICK_COUNT(fields); j++)
      is_ready = is_ready && list_strings(json_object_get(message, fields[j]), request.exempt);
  }
  wick_transcript again = {0};
  wick_status status = WICK_OK;
  if (!is_ready || json_array_size(request.exempt))
    status = wick_transcript_probe(format, &request, is_ready ? json_incref(messages) : NULL,
                                   !request.begun, &again, error);
  out->has_foreign = again.text.size == out->text.size;
  out->foreign = again.plain;
  wick_buffer_free(&again.text);
  json_decref(request.exempt);
  json_decref(messages);
  return status;
}

// Tokens that stay as they are cannot take up tools or variables that the template puts among them.
static wick_status check_start(const wick_chat_format *format, wick_chat_request request,
                               json_t *messages, wick_bytes start, wick_error *error) {
  wick_transcript earlier = {0};
  request.variables = request.earlier_variables;
  wick_status status =
      wick_transcript_probe(format, &request, messages, !request.begun, &earlier, error);
  bool is_same = wick_bytes_start_with(wick_buffer_bytes(&earlier.text), start);
  wick_transcript_free(&earlier);
  WICK_TRY(status);
  WICK_CHECK(error, is_same, WICK_BAD_ARGUMENT,
             "the chat template writes these tools or variables at the conversation's start, which "
             "is known only as tokens; give the whole conversation as messages");
  return WICK_OK;
}

// As continue_final_message: the text ends at the tag, less the white space that a template trims.
static wick_status find_open_end(const wick_transcript *self, wick_span *part, wick_error *error) {
  wick_bytes text = wick_buffer_bytes(&self->text);
  size_t tag = SIZE_MAX;
  for (size_t at = part->begin; (at = wick_transcript_find(self, at, WICK_TAG)) != SIZE_MAX; at++)
    tag = at;
  WICK_CHECK(
      error, tag != SIZE_MAX, WICK_BAD_ARGUMENT,
      "the last message cannot be continued, since the chat template leaves out its content");
  bool keeps_space = wick_transcript_find(self, tag, WICK_TAG " ") == tag;
  part->end = keeps_space ? tag : wick_spaces_begin(text, tag, part->begin);
  return WICK_OK;
}

static wick_status transcribe(const wick_chat_format *format, const wick_chat_request *request,
                              json_t *messages, bool needs_parts, wick_transcript *out,
                              wick_span *part, wick_error *error) {
  content_form form;
  WICK_TRY(choose_form(format, request, messages, needs_parts, out, &form, error));
  WICK_TRY(choose_results(format, request, messages, out, &form, error));
  bool opens_turn = !request->begun;
  wick_status status =
      wick_transcript_render(format, request, reshape_all(messages, form), opens_turn, out, error);
  if (status == WICK_BAD_ARGUMENT) {
    form.fills = true;  // for templates that know only strings
    form.dumped = ALL_RESULTS;
    wick_status second =
        wick_transcript_render(format, request, reshape_all(messages, form), opens_turn, out, NULL);
    WICK_CHECK_MEMORY(error, second != WICK_OUT_OF_MEMORY);
    if (second == WICK_OK) status = WICK_OK;
  }
  WICK_TRY(status);
  if (format->markers)
    WICK_TRY(find_foreign(format, *request, reshape_all(messages, form), out, error));
  *part = (wick_span){0, out->text.size};
  if (request->follows_tokens) {
    size_t tag = wick_transcript_find(out, 0, WICK_TAG);
    WICK_CHECK(error, tag != SIZE_MAX, WICK_BAD_ARGUMENT,
               "the chat template cannot add a message to these tokens; begin a new chat");
    part->begin = tag + strlen(WICK_TAG);
    if (!json_equal(request->variables, request->earlier_variables)) {
      wick_bytes start = {out->text.data, part->begin};
      WICK_TRY(check_start(format, *request, reshape_all(messages, form), start, error));
    }
  }
  return request->begun ? find_open_end(out, part, error) : WICK_OK;
}

static wick_status encode_spliced(const wick_chat_format *format, const wick_chat_request *request,
                                  const wick_transcript *text, wick_span rest, wick_tokens *ids,
                                  wick_error *error) {
  enum { DIGITS = 8 };
  size_t tag_size = strlen(request->splice_tag);
  for (bool follows_ids = false;; follows_ids = true) {
    size_t tag = json_array_size(request->splices)
                     ? wick_transcript_find(text, rest.begin, request->splice_tag)
                     : SIZE_MAX;
    bool is_last = tag == SIZE_MAX || tag + tag_size + DIGITS > rest.end;
    wick_span part = {rest.begin, is_last ? rest.end : tag};
    wick_bytes before = wick_bytes_part(wick_buffer_bytes(&text->text), part.begin, part.end);
    char digits[DIGITS + 1] = {0};
    if (!is_last) memcpy(digits, text->text.data + tag + tag_size, DIGITS);
    const json_t *entry = json_array_get(request->splices, strtoul(digits, NULL, 10));
    bool is_whole = !is_last && !json_object_get(json_array_get(entry, 0), "content");
    if (is_whole && wick_bytes_end_with(before, request->opening))
      part.end -= request->opening.size;
    if (follows_ids && ids->count && wick_chat_is_control(format, ids->items[ids->count - 1])) {
      // The model may have closed its last block itself.
      wick_bytes name = wick_token_name(format->tokenizer, ids->items[ids->count - 1]);
      ids->count -= wick_bytes_start_with(before, name);
    }
    WICK_TRY(wick_transcript_encode(format, text, part, ids, error));
    if (is_last) return WICK_OK;
    const json_t *reply = json_array_get(entry, 2);
    for (size_t i = 0; i < json_array_size(reply); i++)
      WICK_CHECK_MEMORY(
          error, wick_tokens_push(ids, (int32_t)json_integer_value(json_array_get(reply, i))));
    rest.begin = tag + tag_size + DIGITS;
  }
}

// A multimodal model's processor puts the tokenizer's first tokens before a prompt that lacks them.
static wick_status add_first_tokens(const wick_chat_format *format, const wick_transcript *text,
                                    wick_tokens *ids, wick_error *error) {
  const wick_frame_item *item = wick_tokenizer_input_layout(format->tokenizer)->single.items;
  if (item->id < 0 || wick_bytes_start_with(wick_buffer_bytes(&text->text),
                                            wick_token_name(format->tokenizer, item->id)))
    return WICK_OK;
  for (; item->id >= 0; item++) WICK_CHECK_MEMORY(error, wick_tokens_push(ids, item->id));
  return WICK_OK;
}

wick_status wick_chat_encode(const wick_chat_format *format, wick_chat_request request,
                             wick_tokens *ids, wick_error *error) {
  bool needs_parts = false;
  WICK_TRY(wick_chat_needs_parts(format, &needs_parts, error));
  json_t *messages = wick_stand_ins(request.follows_tokens ? 2 : 0, needs_parts);
  wick_bytes tag = wick_bytes_of(WICK_TAG " ");
  bool is_ready =
      !json_array_extend(messages, request.messages) &&
      (!request.begun || !json_array_append_new(messages, wick_message_extend(request.begun, tag)));
  wick_transcript text = {0};
  wick_span part = {0};
  wick_status status =
      is_ready ? transcribe(format, &request, messages, needs_parts, &text, &part, error)
               : WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  if (status == WICK_OK && request.media)
    status = wick_media_prompt_frame(request.media, &text, &part, error);
  if (status == WICK_OK && format->media && !request.follows_tokens)
    status = add_first_tokens(format, &text, ids, error);
  if (status == WICK_OK) status = encode_spliced(format, &request, &text, part, ids, error);
  if (status == WICK_OK && request.media)
    status = wick_media_prompt_repeat(request.media, ids, error);
  wick_transcript_free(&text);
  json_decref(messages);
  return status;
}
