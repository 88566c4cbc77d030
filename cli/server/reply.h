// What goes back to a client: JSON, text, a stream of events, or an error in OpenAI's shape.
#ifndef WICK_CLI_SERVER_REPLY_H
#define WICK_CLI_SERVER_REPLY_H

#include <jansson.h>
#include <stdbool.h>

#include "server/buffer.h"
#include "wick/wick.h"

typedef enum http_status {
  HTTP_OK = 200,
  HTTP_NO_CONTENT = 204,
  HTTP_BAD_REQUEST = 400,
  HTTP_UNAUTHORIZED = 401,
  HTTP_FORBIDDEN = 403,
  HTTP_NOT_FOUND = 404,
  HTTP_WRONG_METHOD = 405,
  HTTP_TOO_LARGE = 413,
  HTTP_WRONG_TYPE = 415,
  HTTP_TOO_MANY = 429,
  HTTP_FAILED = 500,
  HTTP_UNAVAILABLE = 503,
} http_status;

typedef struct reply {
  http_status status;  // 0 until there is a reply
  const char *content_type;
  const char *allowed_method;  // of the path, once that is known
  const char *allowed_origin;  // of the web page that asked, if it may
  bool is_stream;
  buffer body;      // of a stream: the events that are yet to be sent
  struct job *job;  // makes a stream's further events, or is NULL after the last
} reply;

// These take the reference to `value`, which is NULL only if memory ran out.
void reply_json(reply *self, json_t *value);
void reply_event(reply *self, json_t *value);
void buffer_append_json(buffer *self, json_t *value);

void reply_text(reply *self, const char *content_type, const char *text, size_t size);
void reply_begin_stream(reply *self);

typedef struct refusal {
  http_status status;
  const char *param, *code;  // either may be NULL
} refusal;

// Makes an error the reply, or the stream's last event.
__attribute__((format(printf, 3, 4))) void reply_error(reply *self, refusal kind,
                                                       const char *format, ...);

#define REFUSE(reply, status, param, code, ...) \
  (reply_error(reply, (refusal){status, param, code}, __VA_ARGS__), false)

// Returns false with a 400 for `param`, unless the condition holds.
#define EXPECT(reply, condition, param, ...)                                            \
  do {                                                                                  \
    if (!(condition)) return REFUSE(reply, HTTP_BAD_REQUEST, param, NULL, __VA_ARGS__); \
  } while (0)

// Makes the library's message the reply if `status` is a failure.
bool reply_check(reply *self, wick_status status, const wick_error *error);

uint64_t unforeseen_number(void);

// The prefix, and 16 digits that no other id has.
typedef struct identifier {
  char text[32];
} identifier;
identifier identifier_make(const char *prefix);

#endif
