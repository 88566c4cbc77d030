#include "llm/control/call_parser.h"

#include <stdlib.h>

#include "llm/control/xml_call.h"
#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/read_json.h"

enum {
  BETWEEN,  // where a call may begin; white space is held
  TAGGED,   // after the opening tag
  IN_OBJECT,
  IN_FUNCTION,  // of the XML form
  AFTER_CALL,   // until the closing tag
  PLAIN,        // no call can begin any more
  DONE,
};

static bool is_space(uint8_t byte) {
  return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static bool is_bare(const wick_call_parser *self) { return self->tools->form == WICK_CALLS_BARE; }

static void hold(wick_call_parser *self, uint8_t byte) { WICK_BUFFER_PUSH(&self->held, &byte); }

static void drop_held(wick_call_parser *self, int phase) {
  self->held.size = self->tag_size = 0;
  self->phase = phase;
}

static void release(wick_call_parser *self) {
  wick_buffer_append(&self->text, wick_buffer_bytes(&self->held));
  drop_held(self, is_bare(self) ? PLAIN : BETWEEN);
}

static wick_bytes held_part(const wick_call_parser *self, wick_span part) {
  return wick_bytes_part(wick_buffer_bytes(&self->held), part.begin, part.end);
}

static json_t *parse_object(wick_call_parser *self, wick_bytes text) {
  json_t *value = NULL;
  self->has_failed |= wick_json_parse(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL,
                                      &value, NULL) == WICK_OUT_OF_MEMORY;
  if (json_is_object(value)) return value;
  json_decref(value);
  return NULL;
}

// The model's own spelling, which keeps its numbers as they are. No data if there are none.
static wick_bytes find_arguments(wick_call_parser *self, const json_t *call) {
  const json_t *given = json_object_get(call, "arguments");
  const json_t *other = json_object_get(call, "parameters");
  if (given && other) return (wick_bytes){0};
  given = given ? given : other;
  if (json_is_object(given) && self->arguments.end) return held_part(self, self->arguments);
  if (wick_json_is_absent(given))  // without tags, {"name": "x"} may well be an answer
    return given || !is_bare(self) ? wick_bytes_of("{}") : (wick_bytes){0};
  json_t *quoted = parse_object(self, wick_json_text(given));
  json_decref(quoted);
  return quoted ? wick_json_text(given) : (wick_bytes){0};
}

static void add_call(wick_call_parser *self, wick_bytes name, wick_bytes arguments) {
  char *texts = calloc(name.size + arguments.size + 2, 1);
  wick_tool_call *call = wick_buffer_reserve(&self->calls, sizeof *call);
  if (!texts || !call) {
    self->has_failed = true;
    free(texts);
    return;
  }
  memcpy(texts + name.size + 1, arguments.data, arguments.size);
  *call = (wick_tool_call){memcpy(texts, name.data, name.size), texts + name.size + 1};
  self->calls.size += sizeof *call;
}

static void end_object(wick_call_parser *self) {
  json_t *call = parse_object(self, held_part(self, (wick_span){self->start, self->held.size}));
  wick_bytes name = wick_json_field(call, "name"), arguments = find_arguments(self, call);
  if (arguments.data && !memchr(name.data, 0, name.size) &&
      json_object_get(self->tools->functions, (const char *)name.data)) {
    add_call(self, name, arguments);
    drop_held(self, !is_bare(self) ? AFTER_CALL : self->takes_one ? DONE : BETWEEN);
  } else {
    release(self);
  }
  json_decref(call);
}

static bool names_arguments(const wick_call_parser *self) {
  wick_bytes key = held_part(self, self->key);
  return wick_bytes_equal(key, wick_bytes_of("arguments")) ||
         wick_bytes_equal(key, wick_bytes_of("parameters"));
}

// Only finds where the object and its arguments end, since a string may hold a closing tag.
static void push_in_object(wick_call_parser *self, uint8_t byte) {
  size_t at = self->held.size;
  hold(self, byte);
  if (self->is_in_string) {
    self->is_in_string = self->is_escaped || byte != '"';
    self->is_escaped = !self->is_escaped && byte == '\\';
    if (self->depth == 1) self->key.end = at;
  } else if (byte == '"') {
    self->is_in_string = true;
    if (self->depth == 1) self->key = (wick_span){at + 1, at + 1};
  } else if (byte == '{') {
    if (++self->depth != 2 || self->held.has_failed || !names_arguments(self)) return;
    self->is_in_arguments = true;
    self->arguments.begin = at;
  } else if (byte == '}' && --self->depth == 1) {
    if (self->is_in_arguments) self->arguments.end = at + 1;
    self->is_in_arguments = false;
  } else if (self->depth == 0 && !self->held.has_failed) {
    end_object(self);
  }
}

static void begin_object(wick_call_parser *self) {
  self->phase = IN_OBJECT;
  self->start = self->held.size;
  self->key = self->arguments = (wick_span){0};
  push_in_object(self, '{');
}

// Holds the byte if it goes on with the tag, or is white space before it.
static bool hold_tag(wick_call_parser *self, const char *tag, uint8_t byte) {
  bool is_next = byte == (uint8_t)tag[self->tag_size];
  if (!is_next && (self->tag_size || !is_space(byte))) return false;
  self->tag_size += is_next;
  hold(self, byte);
  return true;
}

static void push(wick_call_parser *self, uint8_t byte);

static void end_function(wick_call_parser *self) {
  wick_bytes text = held_part(self, (wick_span){self->start, self->held.size}), name;
  wick_buffer arguments = {0};
  json_t *checked = wick_xml_call_read(self->tools, text, &name, &arguments)
                        ? parse_object(self, wick_buffer_bytes(&arguments))
                        : NULL;
  if (checked) {
    add_call(self, name, wick_buffer_bytes(&arguments));
    drop_held(self, AFTER_CALL);
  } else {
    release(self);
  }
  self->has_failed |= arguments.has_failed;
  json_decref(checked);
  wick_buffer_free(&arguments);
}

// A value may hold the closing tag, so that counts only where it follows another tag.
static void push_in_function(wick_call_parser *self, uint8_t byte) {
  hold(self, byte);
  if (self->held.has_failed) return;
  wick_bytes text = held_part(self, (wick_span){self->start, self->held.size});
  if (!wick_bytes_end_with(text, wick_bytes_of(WICK_FUNCTION_CLOSING))) return;
  size_t end = text.size - strlen(WICK_FUNCTION_CLOSING);
  while (end > 0 && is_space(text.data[end - 1])) end--;
  if (end > 0 && text.data[end - 1] == '>') end_function(self);
}

static void push_tagged(wick_call_parser *self, uint8_t byte) {
  if (hold_tag(self, WICK_FUNCTION_OPENING, byte)) {
    if (self->tag_size < strlen(WICK_FUNCTION_OPENING) || self->held.has_failed) return;
    self->start = self->held.size - self->tag_size;
    self->phase = IN_FUNCTION;
  } else if (byte == '{' && !self->tag_size) {
    begin_object(self);
  } else {
    bool may_be_tag = self->tag_size == 1 && !self->held.has_failed;
    self->held.size -= may_be_tag;
    release(self);
    if (may_be_tag) push(self, '<');
    push(self, byte);
  }
}

static void push_between(wick_call_parser *self, uint8_t byte) {
  const char *tag = is_bare(self) ? WICK_PYTHON_TAG : WICK_CALL_OPENING;
  if (hold_tag(self, tag, byte)) {
    if (tag[self->tag_size]) return;
    if (is_bare(self)) drop_held(self, BETWEEN);
    if (!is_bare(self)) self->phase = TAGGED;
    self->tag_size = 0;
  } else if (self->tag_size) {
    release(self);
    push(self, byte);
  } else if (is_bare(self) && byte == '{') {
    begin_object(self);
  } else {
    hold(self, byte);
    if (!is_bare(self) || !self->calls.size || byte != ';') release(self);
  }
}

// A model may leave the closing tag out, and may open the next call in its place.
static void push_after_call(wick_call_parser *self, uint8_t byte) {
  int next = self->takes_one ? DONE : BETWEEN;
  if (hold_tag(self, WICK_CALL_CLOSING, byte)) {
    if (self->tag_size == strlen(WICK_CALL_CLOSING)) drop_held(self, next);
    return;
  }
  if (next == BETWEEN && self->tag_size > 1) release(self);
  self->phase = next;
  push(self, byte);
}

static void push(wick_call_parser *self, uint8_t byte) {
  switch (self->phase) {
    case BETWEEN: push_between(self, byte); break;
    case IN_OBJECT: push_in_object(self, byte); break;
    case AFTER_CALL: push_after_call(self, byte); break;
    case PLAIN: WICK_BUFFER_PUSH(&self->text, &byte); break;
    case TAGGED: push_tagged(self, byte); break;
    case IN_FUNCTION: push_in_function(self, byte); break;
    default: break;
  }
}

void wick_call_parser_push(wick_call_parser *self, wick_bytes text) {
  for (size_t i = 0; i < text.size; i++) push(self, text.data[i]);
  self->has_failed |= self->held.has_failed || self->text.has_failed;
}

void wick_call_parser_end(wick_call_parser *self) {
  wick_bytes held = wick_buffer_bytes(&self->held);
  bool trails_calls = self->calls.size && wick_bytes_skip(held, 0, " \n\t\r;") == held.size;
  if (self->phase != AFTER_CALL && self->phase != DONE && !trails_calls) release(self);
  drop_held(self, DONE);
  self->has_failed |= self->text.has_failed;
}

bool wick_call_parser_is_done(const wick_call_parser *self) { return self->phase == DONE; }

void wick_call_parser_free(wick_call_parser *self) {
  const wick_tool_call *calls = (const wick_tool_call *)self->calls.data;
  for (size_t i = 0; i < self->calls.size / sizeof *calls; i++) free((void *)calls[i].name);
  wick_buffer_free(&self->calls);
  wick_buffer_free(&self->held);
  wick_buffer_free(&self->text);
}
