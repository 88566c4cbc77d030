#ifdef WICK_HAS_LLM

#include "server/reply.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "allocate.h"
#include "host/queries.h"

enum { FLOAT_DIGITS = 9 };  // enough to give a float32 back exactly

static int append_piece(const char *data, size_t size, void *self) {
  buffer_append(self, data, size);
  return 0;
}

void buffer_append_json(buffer *self, json_t *value) {
  size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGITS);
  if (json_dump_callback(value, append_piece, self, flags) != 0) require_memory(NULL);
  json_decref(value);
}

void reply_text(reply *self, const char *content_type, const char *text, size_t size) {
  self->status = HTTP_OK;
  self->content_type = content_type;
  self->body.size = 0;
  buffer_append(&self->body, text, size);
}

void reply_json(reply *self, json_t *value) {
  reply_text(self, "application/json", "", 0);
  buffer_append_json(&self->body, value);
}

void reply_begin_stream(reply *self) {
  reply_text(self, "text/event-stream; charset=utf-8", "", 0);
  self->is_stream = true;
}

void reply_event(reply *self, json_t *value) {
  buffer_append_text(&self->body, "data: ");
  buffer_append_json(&self->body, value);
  buffer_append_text(&self->body, "\n\n");
}

static const char *type_of(http_status status) {
  return status >= HTTP_FAILED     ? "server_error"
         : status == HTTP_TOO_MANY ? "rate_limit_error"
                                   : "invalid_request_error";
}

void reply_error(reply *self, refusal kind, const char *format, ...) {
  char message[1200], param[128];
  va_list list;
  va_start(list, format);
  vsnprintf(message, sizeof message, format, list);
  va_end(list);
  snprintf(param, sizeof param, "%s", kind.param ? kind.param : "");
  // Both may quote a client's bytes, or have been cut within a character.
  wick_host_sanitize(message);
  wick_host_sanitize(param);
  json_t *error =
      json_pack("{s:{s:s, s:s, s:s?, s:s?}}", "error", "message", message, "type",
                type_of(kind.status), "param", kind.param ? param : NULL, "code", kind.code);
  if (self->is_stream) {
    reply_event(self, error);
  } else {
    reply_json(self, error);
    self->status = kind.status;
  }
}

bool reply_check(reply *self, wick_status status, const wick_error *error) {
  if (status == WICK_OK) return true;
  http_status mapped = status == WICK_CANCELLED                                  ? HTTP_UNAVAILABLE
                       : status == WICK_OUT_OF_MEMORY || status == WICK_IO_ERROR ? HTTP_FAILED
                                                                                 : HTTP_BAD_REQUEST;
  // Clients shorten their history when they see this code.
  bool is_too_long = mapped == HTTP_BAD_REQUEST && (strstr(error->message, "context holds") ||
                                                    strstr(error->message, "encoder holds"));
  return REFUSE(self, mapped, NULL, is_too_long ? "context_length_exceeded" : NULL, "%s",
                error->message);
}

uint64_t unforeseen_number(void) {
  static atomic_uint_least64_t count;
  uint64_t number = 0;
  return getentropy(&number, sizeof number) == 0 ? number : (uint64_t)time(NULL) << 32 ^ ++count;
}

identifier identifier_make(const char *prefix) {
  identifier id;
  snprintf(id.text, sizeof id.text, "%s%016" PRIx64, prefix, unforeseen_number());
  return id;
}

#endif
