// A chat's next turn: the last reply becomes a message, and the template writes them all again.
#include <stdio.h>

#include "llm/chat/media_prompt.h"
#include "llm/chat/reply_layout.h"
#include "llm/chat/transcript.h"
#include "llm/conversation.h"
#include "llm/tokenizer/unicode.h"

// The turn that is being made. Nothing of the conversation changes until it is whole.
typedef struct next_turn {
  wick_llm *llm;
  wick_answer_options options;
  bool is_new;
  wick_chat_format format;
  wick_reply_layout layout;
  json_t *added, *entries;
  wick_turn turn;
  wick_media_turn media;
  bool is_reply_odd;  // it is empty or has markers, and some templates refuse either
  wick_tokens ids;    // those after the base
} next_turn;

// The conversation's length without a last token that ended the text.
static size_t count_said(const next_turn *self) {
  const wick_llm *llm = self->llm;
  return llm->count -
         (llm->count > llm->history.now.reply &&
          wick_is_end_token(llm, llm->tokens[llm->count - 1], true, self->layout.end_of_turn));
}

// The reply as its caller was given it, but with the names of its control tokens.
typedef struct reply {
  wick_buffer text;
  wick_tokens controls, control_ends;  // their ids, and where their names end in the text
  bool has_markers;
} reply;

static void drop_unsaid(reply *self, size_t unsaid) {
  wick_buffer *text = &self->text;
  if (!unsaid || !text->size) return;
  text->size -= unsaid < text->size ? unsaid : text->size;
  while (text->size && wick_is_continuation(text->data[text->size])) text->size--;
  size_t *count = &self->controls.count;
  while (*count && (size_t)self->control_ends.items[*count - 1] > text->size) --*count;
}

static wick_status decode_reply(const next_turn *self, reply *out, wick_error *error) {
  const wick_llm *llm = self->llm;
  const wick_turn *now = &llm->history.now;
  size_t room = wick_tokenizer_about(llm->tokenizer)->decoded_room;
  size_t end = now->unsaid ? llm->count : count_said(self);
  wick_decoder decoder = wick_decoder_begin(llm->tokenizer, now->begun ? 0 : WICK_DECODING_START);
  wick_buffer *text = &out->text;
  for (const int32_t *id = llm->tokens + now->reply; id < llm->tokens + end; id++) {
    char *place = wick_buffer_reserve(text, room);
    WICK_CHECK_MEMORY(error, place);
    bool is_control = wick_chat_is_control(&self->format, *id);
    out->has_markers |= is_control || wick_chat_marker(&self->format, *id);
    text->size +=
        is_control ? wick_decoder_end(&decoder, place) : wick_decoder_push(&decoder, *id, place);
    if (!is_control) continue;
    wick_buffer_append(text, wick_token_bytes(llm->tokenizer, *id));
    WICK_CHECK_MEMORY(error, wick_tokens_push(&out->control_ends, (int32_t)text->size) &&
                                 wick_tokens_push(&out->controls, *id));
  }
  char *place = wick_buffer_reserve(text, room);
  WICK_CHECK_MEMORY(error, place);
  if (!now->unsaid) text->size += wick_decoder_end(&decoder, place);
  drop_unsaid(out, now->unsaid);
  return WICK_OK;
}

// Whether the text spells just the control tokens that the model gave, and none with plain pieces.
static wick_status check_spelling(const wick_chat_format *format, const reply *given,
                                  bool *is_exact, wick_error *error) {
  wick_tokens ids = {0};
  wick_status status = wick_mixed_text_encode(format->tokenizer, wick_buffer_bytes(&given->text),
                                              (wick_text_guard){0}, &ids, error);
  size_t count = 0;
  for (size_t i = 0; i < ids.count; i++) {
    if (wick_chat_is_control(format, ids.items[i])) ids.items[count++] = ids.items[i];
  }
  *is_exact = count && count == given->controls.count &&
              memcmp(ids.items, given->controls.items, count * sizeof *ids.items) == 0;
  wick_tokens_free(&ids);
  return status;
}

// The entry of a reply that no message can express, or NULL when memory runs out.
static json_t *reply_as_ids(const next_turn *self) {
  const wick_turn *now = &self->llm->history.now;
  json_t *ids = wick_json_ids(self->llm->tokens, now->reply, count_said(self));
  json_t *message = now->begun ? json_incref(now->begun) : json_pack("{s:s}", "role", "assistant");
  return json_pack("[o, b, o]", message, false, ids);
}

static bool holds_control(const reply *given, wick_span part) {
  for (size_t i = 0; i < given->controls.count; i++) {
    size_t end = (size_t)given->control_ends.items[i];
    if (end > part.begin && end <= part.end) return true;
  }
  return false;
}

// The entry of a reply whose control tokens frame its reasoning and its content.
static json_t *split_reply(const next_turn *self, const reply *given) {
  wick_bytes said = wick_buffer_bytes(&given->text);
  wick_span thought, content;
  if (!wick_reply_split(&self->layout, said, &thought, &content) || holds_control(given, thought) ||
      holds_control(given, content))
    return reply_as_ids(self);
  wick_bytes text = wick_bytes_part(said, content.begin, content.end);
  wick_bytes reasoning = wick_bytes_part(said, thought.begin, thought.end);
  if (!reasoning.size)
    return json_pack("[{s:s, s:s%}, b]", "role", "assistant", "content", text.data, text.size,
                     false);
  return json_pack("[{s:s, s:s%, s:s%, s:s%}, b]", "role", "assistant", "content", text.data,
                   text.size, "reasoning_content", reasoning.data, reasoning.size, "thinking",
                   reasoning.data, reasoning.size, false);
}

static json_t *whole_reply(json_t *begun, wick_bytes said, bool is_own) {
  json_t *message =
      begun ? wick_message_extend(begun, said)
            : json_pack("{s:s, s:s%}", "role", "assistant", "content", said.data, said.size);
  return json_pack("[o, b]", message, is_own);
}

static wick_status add_reply(next_turn *self, reply *given, wick_error *error) {
  const wick_turn *now = &self->llm->history.now;
  WICK_TRY(decode_reply(self, given, error));
  wick_bytes said = wick_buffer_bytes(&given->text);
  // The caller's own version, such as one with the tool calls parsed, takes the reply's place.
  const json_t *next = json_array_get(self->added, 0);
  if (wick_has_role(next, "assistant") &&
      (json_object_get(next, "tool_calls") || (!said.size && !now->begun)))
    return WICK_OK;
  // A content's control tokens are honoured all or not at all, so it must be the model's alone.
  bool has_controls = given->controls.count, is_own = false;
  if (has_controls && !now->begun) WICK_TRY(check_spelling(&self->format, given, &is_own, error));
  bool is_framed = has_controls && !now->begun && self->layout.is_framed;
  json_t *entry = is_framed                 ? split_reply(self, given)
                  : has_controls && !is_own ? reply_as_ids(self)
                                            : whole_reply(now->begun, said, is_own);
  WICK_CHECK_MEMORY(error, !json_array_append_new(self->entries, entry));
  self->is_reply_odd = given->has_markers || !said.size;
  return WICK_OK;
}

static wick_status take_up_history(next_turn *self, wick_error *error) {
  const wick_history *history = &self->llm->history;
  WICK_CHECK_MEMORY(error,
                    !history->entries || !json_array_extend(self->entries, history->entries));
  self->turn.first = history->now.first;
  self->turn.base = history->now.base;
  if (!history->now.reply) {
    self->turn.first = json_array_size(self->entries);
    self->turn.base = count_said(self);
    return WICK_OK;
  }
  reply given = {.text.size = 0};
  wick_status status = add_reply(self, &given, error);
  wick_buffer_free(&given.text);
  wick_tokens_free(&given.controls);
  wick_tokens_free(&given.control_ends);
  return status;
}

static bool request_entry(wick_chat_request *request, json_t *entry) {
  json_t *message = wick_entry_message(entry);
  if (json_array_get(entry, 2)) {
    char tag[64];
    snprintf(tag, sizeof tag, "%s%08zu", request->splice_tag, json_array_size(request->splices));
    return !json_array_append(request->splices, entry) &&
           !json_array_append_new(request->messages,
                                  wick_message_extend(message, wick_bytes_of(tag)));
  }
  json_t *own = json_is_true(json_array_get(entry, 1)) ? json_object_get(message, "content") : NULL;
  return !json_array_append_new(request->messages,
                                wick_media_prompt_message(request->media, message)) &&
         (!own || !json_array_append(request->exempt, own));
}

static wick_status encode(next_turn *self, wick_error *error) {
  wick_media_prompt media = wick_media_prompt_of(&self->llm->media, &self->media, &self->format);
  wick_chat_request request = {.messages = json_array(),
                               .media = &media,
                               .variables = self->turn.variables,
                               .exempt = json_array(),
                               .begun = self->turn.begun,
                               .follows_tokens = self->turn.base > 0,
                               .earlier_variables = self->llm->history.now.variables,
                               .splices = json_array(),
                               .opening = wick_buffer_bytes(&self->layout.opening)};
  snprintf(request.splice_tag, sizeof request.splice_tag, "%020" PRIu64, wick_unforeseen(&request));
  bool is_ready = request.messages && request.exempt && request.splices;
  for (size_t i = self->turn.first; is_ready && i < json_array_size(self->entries); i++)
    is_ready = request_entry(&request, json_array_get(self->entries, i));
  wick_status status = is_ready ? wick_chat_encode(&self->format, request, &self->ids, error)
                                : WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory");
  json_decref(request.messages);
  json_decref(request.exempt);
  json_decref(request.splices);
  return status;
}

// Tokens that were cut or written by hand may end with some of what closes a reply.
static void drop_overlap(next_turn *self) {
  enum { LONGEST_CLOSING = 4 };
  for (size_t size = LONGEST_CLOSING; size > 1; size--) {
    if (size >= self->turn.base || size > self->ids.count) continue;
    const int32_t *end = self->llm->tokens + self->turn.base - size;
    if (memcmp(end, self->ids.items, size * sizeof *end) != 0) continue;
    self->turn.base -= size;
    return;
  }
}

static wick_status check_continuation(const next_turn *self, wick_error *error) {
  const json_t *field = json_object_get(self->turn.variables, "continue_final_message");
  if (wick_json_is_absent(field) || json_is_false(field)) return WICK_OK;
  WICK_CHECK(error,
             json_is_true(field) ||
                 wick_json_field_is(self->turn.variables, "continue_final_message", "content"),
             WICK_UNSUPPORTED, "continue_final_message can continue only the field content");
  WICK_CHECK(error, self->turn.begun, WICK_BAD_ARGUMENT,
             "continue_final_message needs a last message of the assistant with content, and "
             "neither tool_calls nor add_generation_prompt");
  return WICK_OK;
}

static wick_status write_turn(next_turn *self, wick_error *error) {
  WICK_TRY(wick_reply_layout_find(&self->layout, &self->format, error));
  self->entries = json_array();
  WICK_CHECK_MEMORY(error, self->entries);
  if (!self->is_new) WICK_TRY(take_up_history(self, error));
  size_t earlier_count = json_array_size(self->entries), last = json_array_size(self->added) - 1;
  if (wick_message_can_go_on(json_array_get(self->added, last)) &&
      !json_object_get(self->turn.variables, "add_generation_prompt")) {
    self->turn.begun = json_incref(json_array_get(self->added, last));
    json_array_remove(self->added, last);
  }
  WICK_TRY(check_continuation(self, error));
  WICK_CHECK_MEMORY(error, !json_array_extend(self->entries, self->added));
  self->turn.message_count = json_array_size(self->entries);
  WICK_TRY(wick_media_gather(&self->llm->media, self->llm->tokens, self->turn.base, self->entries,
                             self->turn.first, &self->media, error));
  wick_status status = encode(self, error);
  if (status == WICK_BAD_ARGUMENT && self->is_reply_odd) {
    WICK_CHECK_MEMORY(error,
                      !json_array_set_new(self->entries, earlier_count - 1, reply_as_ids(self)));
    wick_status second = encode(self, NULL);
    WICK_CHECK_MEMORY(error, second != WICK_OUT_OF_MEMORY);
    if (second == WICK_OK) status = WICK_OK;
  }
  if (status == WICK_OK && !self->llm->history.now.reply) drop_overlap(self);
  return status;
}

// Whether a whole conversation goes on from the present one, so that it can be rewound to that.
static bool extends_history(const next_turn *self) {
  const wick_history *history = &self->llm->history;
  size_t count = history->now.message_count;
  if (!history->now.reply || self->turn.message_count <= count) return false;
  for (size_t i = 0; i < count; i++) {
    json_t *old = json_array_get(history->entries, i), *given = json_array_get(self->entries, i);
    if (json_is_array(old) ? !wick_has_role(given, "assistant") : !json_equal(old, given))
      return false;
  }
  return true;
}

static wick_status commit(next_turn *self, wick_error *error) {
  wick_llm *llm = self->llm;
  wick_history *history = &llm->history;
  wick_prompt prompt = {self->turn.base, self->ids.items, self->ids.count};
  size_t count = self->turn.reply = prompt.kept + prompt.added_count;
  WICK_CHECK(error, self->is_new || count <= llm->network.context, WICK_BAD_ARGUMENT,
             "the message needs %zu tokens, but the chat has taken %zu of the %zu that the model's "
             "context holds",
             count - llm->count, llm->count, llm->network.context);
  WICK_TRY(wick_prompt_check(llm, prompt, error));
  size_t common = wick_prompt_common(llm, prompt);
  if (json_equal(self->turn.variables, history->now.variables)) {  // so that they are saved once
    json_decref(self->turn.variables);
    self->turn.variables = json_incref(history->now.variables);
  }
  if (self->is_new && !extends_history(self)) {
    wick_history_free(history);
  } else {
    WICK_CHECK_MEMORY(error, wick_history_push(history, llm->tokens, llm->count, common));
  }
  json_decref(history->entries);
  history->entries = json_incref(self->entries);
  history->now = self->turn;
  self->turn = (wick_turn){0};
  wick_media_commit(&llm->media, &self->media, &llm->cache);
  wick_answer_begin(llm, prompt, &self->options, true, self->layout.end_of_turn);
  return WICK_OK;
}

static wick_status open_turn(next_turn *self, const wick_answer_options *options,
                             wick_error *error) {
  wick_llm *llm = self->llm;
  WICK_TRY(wick_answer_options_read(llm, options, &self->options, error));
  WICK_CHECK(error, !llm->network.encoder, WICK_UNSUPPORTED,
             "an encoder-decoder model cannot chat; generate from a prompt, or transcribe speech");
  WICK_CHECK(error, llm->tokenizer, WICK_BAD_ARGUMENT, "a chat needs a tokenizer");
  self->is_new = llm->count == 0 || self->options.flags & WICK_ANSWER_NEW_CHAT;
  WICK_TRY(wick_variables_read(self->is_new ? NULL : llm->history.now.variables,
                               self->options.tools, self->options.variables, &self->turn.variables,
                               error));
  bool has_tools = json_is_array(json_object_get(self->turn.variables, "tools"));
  WICK_TRY(wick_chat_format_open(&self->format, llm->tokenizer, self->options.chat_format,
                                 has_tools, error));
  for (unsigned i = 0; i < WICK_MEDIUM_COUNT; i++)
    self->format.media |= llm->media.modalities[i].encoder ? 1u << i : 0;
  return WICK_OK;
}

// Goes on from `status`, and frees the turn.
static wick_status finish_turn(next_turn *self, wick_status status, wick_error *error) {
  if (status == WICK_OK) status = wick_messages_normalize(&self->format, self->added, error);
  if (status == WICK_OK) status = write_turn(self, error);
  if (status == WICK_OK) status = commit(self, error);
  wick_chat_format_close(&self->format);
  wick_reply_layout_free(&self->layout);
  json_decref(self->added);
  json_decref(self->entries);
  wick_turn_free(&self->turn);
  wick_media_turn_free(&self->media);
  wick_tokens_free(&self->ids);
  return status;
}

// These have no form of their own, so a chat that begins with them takes the template's.
static wick_status list_messages(next_turn *self, const wick_message *messages, size_t count,
                                 wick_error *error) {
  bool needs_parts = false;
  if (self->is_new) WICK_TRY(wick_chat_needs_parts(&self->format, &needs_parts, error));
  self->added = json_array();
  WICK_CHECK_MEMORY(error, self->added);
  for (size_t i = 0, bytes = 0; messages && i < count; i++) {
    char what[40];
    snprintf(what, sizeof what, "message %zu", i + 1);
    WICK_CHECK(error, messages[i].role && messages[i].text, WICK_BAD_ARGUMENT,
               "the role or the text of %s is NULL", what);
    wick_bytes text = wick_bytes_of(messages[i].text);
    WICK_CHECK(error, (bytes += text.size) <= WICK_MAX_TEXT_BYTES, WICK_BAD_ARGUMENT,
               "the messages have more than %d bytes", WICK_MAX_TEXT_BYTES);
    WICK_TRY(wick_utf8_check(wick_bytes_of(messages[i].role), what, error));
    WICK_TRY(wick_utf8_check(text, what, error));
    json_t *content = needs_parts ? wick_content_wrap(text) : json_string(messages[i].text);
    json_t *message = json_pack("{s:s, s:o}", "role", messages[i].role, "content", content);
    WICK_CHECK_MEMORY(error, !json_array_append_new(self->added, message));
  }
  return WICK_OK;
}

wick_status wick_llm_chat(wick_llm *llm, const wick_message *messages, size_t count,
                          const wick_answer_options *options, wick_error *error) {
  next_turn self = {.llm = llm};
  wick_status status = open_turn(&self, options, error);
  if (status == WICK_OK) status = list_messages(&self, messages, count, error);
  return finish_turn(&self, status, error);
}

wick_status wick_llm_chat_json(wick_llm *llm, const char *messages,
                               const wick_answer_options *options, wick_error *error) {
  WICK_CHECK(error, messages, WICK_BAD_ARGUMENT, "the messages are NULL");
  next_turn self = {.llm = llm};
  wick_status status = open_turn(&self, options, error);
  size_t most = self.format.media ? WICK_MOST_MEDIA_JSON_BYTES : WICK_MAX_TEXT_BYTES;
  if (status == WICK_OK)
    status = wick_chat_parse(wick_bytes_of(messages), most, "the messages", &self.added, error);
  return finish_turn(&self, status, error);
}

wick_status wick_chat_begin(wick_llm *llm, json_t *messages, const wick_answer_options *options,
                            wick_error *error) {
  next_turn self = {.llm = llm, .added = json_incref(messages)};
  return finish_turn(&self, open_turn(&self, options, error), error);
}
