// The server's requests, without a socket. An input is six lines (the method, the path, Host,
// Origin, Authorization and Content-Type) and then the body, or a form's lines of NAME=VALUE.
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "server/routes.h"

enum { METHOD, PATH, HOST, ORIGIN, AUTHORIZATION, CONTENT_TYPE, LINE_COUNT };
enum { LANGUAGE, ENCODER, SPEECH, SERVER_COUNT };

static const char *allowed_origins[] = {"http://page"};

static void open_server(const char *model, server *self) {
  static const atomic_bool is_stopping;
  arguments given = {
      .model = model, .tokenizer = FIXTURES "server", .name = "m", .threads = 1, .parallel = 2};
  self->guards = (guards){true, "key", allowed_origins, 1};
  FUZZ_REQUIRE(service_open(&given, &is_stopping, &self->service), "%s did not open", model);
}

static server *choose_server(const char *path) {
  static server servers[SERVER_COUNT];
  if (!servers->service.model) {
    open_server(FIXTURES "text/attention.pte", &servers[LANGUAGE]);
    open_server(FIXTURES "server/encoder.pte", &servers[ENCODER]);
    // No Whisper is small enough. This reads forms, and the library then refuses its NULL session.
    open_server(FIXTURES "server/encoder.pte", &servers[SPEECH]);
    servers[SPEECH].service.kind = SPEECH_MODEL;
  }
  return &servers[strstr(path, "audio") ? SPEECH : strstr(path, "embed") ? ENCODER : LANGUAGE];
}

static char *take_text(wick_bytes *rest, const char *marker) {
  wick_bytes part = fuzz_take_until(rest, marker);
  buffer text = {0};
  buffer_append(&text, (const char *)part.data, part.size);
  return text.data;
}

static void fill_body(request *asked, body_kind kind, wick_bytes rest) {
  if (kind != FORM_BODY) buffer_append(&asked->body, (const char *)rest.data, rest.size);
  while (kind == FORM_BODY && rest.size) {
    wick_bytes line = fuzz_take_until(&rest, "\n");
    char *name = take_text(&line, "=");
    buffer_append(&request_add_field(asked, name)->value, (const char *)line.data, line.size);
    free(name);
  }
}

// Whether it is an error, which must have OpenAI's shape.
static bool check_json(const char *text, size_t size) {
  json_error_t problem;
  json_t *value = json_loadb(text, size, JSON_ALLOW_NUL, &problem);
  // Jansson alone refuses a NUL in a key, as a token of a completion's logprobs may be.
  FUZZ_REQUIRE(json_is_object(value) || json_error_code(&problem) == json_error_null_byte_in_key,
               "the reply is no object: %s", problem.text);
  const char *message = NULL, *type = NULL;
  json_t *error = json_object_get(value, "error"), *param = NULL, *code = NULL;
  bool is_error = error != NULL;
  FUZZ_REQUIRE(!error || (json_unpack(error, "{s:s, s:s, s:o, s:o!}", "message", &message, "type",
                                      &type, "param", &param, "code", &code) == 0 &&
                          *message),
               "an error has the wrong shape: %s", text);
  json_decref(value);
  return is_error;
}

// Whether the stream has ended, after which nothing may come.
static bool check_events(const buffer *body, bool has_ended) {
  for (const char *at = buffer_text(body), *end = NULL; *at; at = end + 2) {
    end = strchr(at, '\n');
    FUZZ_REQUIRE(!has_ended && end && end[1] == '\n' && strncmp(at, "data: ", 6) == 0,
                 "a stream has %s", at);
    at += 6;
    has_ended = strncmp(at, "[DONE]\n", 7) == 0 || check_json(at, (size_t)(end - at));
  }
  return has_ended;
}

static void check_reply(reply *out, bool stops_reading) {
  FUZZ_REQUIRE(out->status && out->status != HTTP_FAILED, "the status is %d: %s", (int)out->status,
               buffer_text(&out->body));
  if (out->is_stream) {
    bool has_ended = check_events(&out->body, false);
    while (!stops_reading && reply_refill(out)) has_ended = check_events(&out->body, has_ended);
    FUZZ_REQUIRE(has_ended || stops_reading, "a stream just stops");
  } else if (out->status != HTTP_NO_CONTENT) {
    FUZZ_REQUIRE(check_json(out->body.data, out->body.size) == (out->status != HTTP_OK),
                 "the status %d came with %s", (int)out->status, out->body.data);
  }
}

static bool leaves_in_time(void *patience) { return (*(int *)patience)-- <= 0; }

static const char *header_of(const char *line) { return *line ? line : NULL; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wick_bytes rest = {data, size};
  uint64_t hash = fuzz_hash(rest);
  char *lines[LINE_COUNT];
  for (size_t i = 0; i < LINE_COUNT; i++) lines[i] = take_text(&rest, "\n");
  int patience = hash % 16 ? 20 : (int)(hash / 16 % 2);
  request asked = {.method = lines[METHOD],
                   .path = lines[PATH],
                   .host = header_of(lines[HOST]),
                   .origin = header_of(lines[ORIGIN]),
                   .authorization = header_of(lines[AUTHORIZATION]),
                   .content_type = header_of(lines[CONTENT_TYPE]),
                   .stated_size = rest.size,
                   .client = {leaves_in_time, &patience}};
  server *chosen = choose_server(asked.path);
  reply out = {0};
  body_kind kind = NO_BODY;
  if (server_admit(chosen, &asked, &kind, &out)) {
    FUZZ_REQUIRE(strstr(lines[AUTHORIZATION], " key") && (!asked.origin || out.allowed_origin),
                 "a stranger was admitted");
    fill_body(&asked, kind, rest);
    server_answer(chosen, &asked, &out);
  }
  check_reply(&out, hash % 16 == 1);
  reply_free(&out);
  request_free(&asked);
  const scheduler *places = &chosen->service.scheduler;
  FUZZ_REQUIRE(!places->queue.inside && !places->turns.inside, "a place was not freed");
  for (size_t i = 0; i < LINE_COUNT; i++) free(lines[i]);
  return 0;
}
