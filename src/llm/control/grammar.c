#include "llm/control/grammar.h"

#include <stdlib.h>

#include "llm/tokenizer/json_fields.h"

static bool has_form(const wick_grammar *self, wick_call_form form) {
  return self->tools && self->tools->form == form;
}

// They come in pairs, of which the first is how the schema of a call begins.
static wick_status list_signs(wick_grammar *self, wick_error *error) {
  const char *name = NULL;
  json_t *function = NULL;
  self->signs = json_array();
  json_object_foreach(self->tools->functions, name, function) {
    char *quoted = json_dumps(json_object_get(function, "name"), JSON_ENCODE_ANY);
    bool has_failed = !quoted ||
                      json_array_append_new(self->signs, json_sprintf("{\"name\":%s", quoted)) ||
                      json_array_append_new(
                          self->signs, json_sprintf("{\"type\":\"function\",\"name\":%s", quoted));
    free(quoted);
    WICK_CHECK_MEMORY(error, !has_failed);
  }
  return WICK_OK;
}

static wick_status compile(wick_grammar *self, const wick_answer_options *options, json_t **reply,
                           json_t **call, wick_error *error) {
  wick_schema *schema = &self->schema;
  bool must_call = options->tool_choice == WICK_TOOLS_REQUIRED;
  if (options->schema) {
    WICK_TRY(wick_schema_parse(wick_bytes_of(options->schema), reply, error));
    WICK_TRY(wick_schema_add(schema, *reply, "the schema", &self->reply, error));
    if (must_call) self->reply = NULL;
  }
  if (!self->tools || options->tool_choice == WICK_TOOLS_NONE ||
      !(must_call || self->reply || self->tools->has_strict))
    return WICK_OK;
  WICK_TRY(wick_tools_describe(self->tools, options->tool_name, must_call, schema, call, error));
  WICK_TRY(wick_schema_add(schema, *call, "the schema of a tool's arguments", &self->call, error));
  if (!self->reply || !has_form(self, WICK_CALLS_BARE)) return WICK_OK;
  json_t *either = json_pack("{s:[O, O]}", "anyOf", *reply, *call);
  wick_status status = wick_schema_add(schema, either, "the schema", &self->reply, error);
  json_decref(either);
  return status;
}

// Before a call's opening tag, the match only counts white space.
static bool enter(wick_grammar *self, wick_progress *progress, wick_stage stage) {
  progress->stage = stage;
  progress->offset = 0;
  bool is_reply = stage == WICK_STAGE_START && self->reply;
  return wick_match_begin(&self->matcher, &progress->match, is_reply ? self->reply : self->call);
}

wick_status wick_grammar_open(wick_grammar *self, const wick_answer_options *options,
                              const wick_tools *tools, wick_error *error) {
  self->tools = tools;
  self->takes_one_call = options->tool_name || options->flags & WICK_ANSWER_ONE_TOOL_CALL ||
                         has_form(self, WICK_CALLS_BARE);
  json_t *reply = NULL, *call = NULL;
  wick_status status = compile(self, options, &reply, &call, error);
  json_decref(reply);
  json_decref(call);
  WICK_TRY(status);
  bool is_held = self->reply || options->tool_choice == WICK_TOOLS_REQUIRED;
  if (!is_held && !self->call && !(tools && options->tool_choice == WICK_TOOLS_NONE))
    return WICK_OK;
  WICK_CHECK_MEMORY(error,
                    wick_json_matcher_open(&self->matcher, &self->schema) &&
                        enter(self, &self->now, is_held ? WICK_STAGE_START : WICK_STAGE_WATCHED));
  return !is_held && has_form(self, WICK_CALLS_BARE) ? list_signs(self, error) : WICK_OK;
}

void wick_grammar_free(wick_grammar *self) {
  json_decref(self->signs);
  wick_json_matcher_close(&self->matcher);
  wick_schema_free(&self->schema);
}

static bool push_all(wick_grammar *self, wick_progress *progress, wick_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (!wick_grammar_push(self, progress, text.data[i])) return false;
  }
  return true;
}

static bool is_space(uint8_t byte) {
  return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static wick_bytes sign_at(const wick_grammar *self, size_t index) {
  return wick_json_text(json_array_get(self->signs, index));
}

static bool watch_for_sign(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  wick_bytes seen = wick_bytes_part(sign_at(self, progress->sign), 0, progress->offset);
  for (uint32_t i = progress->sign; i < json_array_size(self->signs); i++) {
    wick_bytes sign = sign_at(self, i);
    if (!wick_bytes_start_with(sign, seen) || sign.data[seen.size] != byte) continue;
    progress->sign = i;
    if (++progress->offset < sign.size) return true;
    return self->call && enter(self, progress, WICK_STAGE_CALL) &&
           push_all(self, progress, sign_at(self, i - i % 2));
  }
  if (!is_space(byte)) progress->stage = WICK_STAGE_FREE;
  return true;
}

static bool push_opening(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  if (byte != (uint8_t)WICK_CALL_OPENING[progress->offset]) {
    progress->offset = byte == '<';
    return progress->stage == WICK_STAGE_WATCHED;
  }
  if (WICK_CALL_OPENING[++progress->offset]) return true;
  return self->call && enter(self, progress, WICK_STAGE_CALL);
}

// The newline before the tag may be left out.
static bool push_closing(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  static const char closing[] = "\n" WICK_CALL_CLOSING;
  if (progress->offset == 0 && byte != '\n') progress->offset++;
  if (byte != (uint8_t)closing[progress->offset]) return false;
  return closing[++progress->offset] || enter(self, progress, WICK_STAGE_AFTER_CALL);
}

static bool push_call(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  if (!wick_match_push(&self->matcher, &progress->match, byte)) return false;
  if (wick_match_has_ended(&progress->match))
    progress->stage = has_form(self, WICK_CALLS_BARE) ? WICK_STAGE_AFTER_CALL : WICK_STAGE_CLOSING;
  return true;
}

static bool push_first(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  bool is_start = progress->stage == WICK_STAGE_START;
  if (!is_start && self->takes_one_call) return false;
  if (is_space(byte)) return wick_match_push(&self->matcher, &progress->match, byte);
  if (byte == '<' && self->call && has_form(self, WICK_CALLS_TAGGED)) {
    progress->stage = WICK_STAGE_OPENING;
  } else if (is_start && (self->reply || has_form(self, WICK_CALLS_BARE))) {
    progress->stage = self->reply ? WICK_STAGE_REPLY : WICK_STAGE_CALL;
  } else {
    return false;
  }
  return wick_grammar_push(self, progress, byte);
}

bool wick_grammar_push(wick_grammar *self, wick_progress *progress, uint8_t byte) {
  switch (progress->stage) {
    case WICK_STAGE_FREE: return true;
    case WICK_STAGE_WATCHED:
      return self->signs ? watch_for_sign(self, progress, byte)
                         : push_opening(self, progress, byte);
    case WICK_STAGE_REPLY: return wick_match_push(&self->matcher, &progress->match, byte);
    case WICK_STAGE_OPENING: return push_opening(self, progress, byte);
    case WICK_STAGE_CALL: return push_call(self, progress, byte);
    case WICK_STAGE_CLOSING: return push_closing(self, progress, byte);
    default: return push_first(self, progress, byte);
  }
}

bool wick_grammar_push_control(wick_grammar *self, wick_progress *progress, int32_t token) {
  wick_stage stage = progress->stage;
  bool is_text = stage <= WICK_STAGE_WATCHED;
  if (!self->tools || (token != self->tools->opening && token != self->tools->closing))
    return is_text;
  if (has_form(self, WICK_CALLS_BARE)) {
    if (is_text) return self->call || stage == WICK_STAGE_FREE;
    return stage == WICK_STAGE_START && self->call && enter(self, progress, WICK_STAGE_CALL);
  }
  const char *tag = token == self->tools->opening ? WICK_CALL_OPENING : WICK_CALL_CLOSING;
  return stage != WICK_STAGE_REPLY && stage != WICK_STAGE_CALL &&
         push_all(self, progress, wick_bytes_of(tag));
}

bool wick_grammar_can_end(wick_grammar *self) {
  wick_stage stage = self->now.stage;
  return stage <= WICK_STAGE_WATCHED || stage == WICK_STAGE_AFTER_CALL ||
         (stage == WICK_STAGE_REPLY && wick_match_can_end(&self->matcher, &self->now.match));
}

uint8_t wick_grammar_trigger(const wick_grammar *self) { return self->signs ? '"' : '>'; }
