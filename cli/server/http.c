#if defined(WICK_HAS_LLM) && defined(WICK_HAS_SERVER)

#include "server/http.h"

#include <microhttpd.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "allocate.h"
#include "commands/runner.h"
#include "report/messages.h"
#include "server/bounds.h"
#include "server/connections.h"

enum { WATCH_MS = 100, FAREWELL_MS = 1500, BLOCK_BYTES = 32 << 10, STACK_BYTES = 8 << 20 };

typedef struct http {
  server *server;
  connections connections;
  atomic_size_t held_bytes;
} http;

// One request and its reply.
typedef struct exchange {
  http *owner;
  connection *connection;
  request request;
  reply reply;
  body_kind body;
  struct MHD_PostProcessor *form;
  size_t received, held, sent;
  bool is_body_unread;
} exchange;

static const char *header(struct MHD_Connection *link, const char *name) {
  return MHD_lookup_connection_value(link, MHD_HEADER_KIND, name);
}

static ssize_t send_block(void *context, uint64_t position, char *block, size_t room) {
  (void)position;
  exchange *self = context;
  const buffer *body = &self->reply.body;
  if (self->sent == body->size) {
    connection_begin(self->connection, WORKING);
    self->sent = 0;
    reply_refill(&self->reply);
  }
  connection_begin(self->connection, self->reply.job ? STREAMING : SENDING);
  size_t size = body->size - self->sent < room ? body->size - self->sent : room;
  if (size == 0) return MHD_CONTENT_READER_END_OF_STREAM;
  memcpy(block, body->data + self->sent, size);
  self->sent += size;
  return (ssize_t)size;
}

static void add_headers(const reply *given, struct MHD_Connection *link, struct MHD_Response *out) {
  bool is_preflight = given->status == HTTP_NO_CONTENT;
  const char *const headers[][2] = {
      {"Content-Type", given->content_type},
      {"Cache-Control", "no-store"},
      {"X-Content-Type-Options", "nosniff"},
      {"Allow", given->status == HTTP_WRONG_METHOD ? given->allowed_method : NULL},
      {"WWW-Authenticate", given->status == HTTP_UNAUTHORIZED ? "Bearer" : NULL},
      {"Retry-After", given->status == HTTP_TOO_MANY ? "1" : NULL},
      {"Access-Control-Allow-Origin", given->allowed_origin},
      {"Vary", given->allowed_origin ? "Origin" : NULL},
      {"Access-Control-Allow-Methods", is_preflight ? given->allowed_method : NULL},
      {"Access-Control-Allow-Headers",
       is_preflight ? header(link, "Access-Control-Request-Headers") : NULL},
      {"Access-Control-Allow-Private-Network", is_preflight ? "true" : NULL},
  };
  for (size_t i = 0; i < COUNT_OF(headers); i++) {
    if (headers[i][1]) MHD_add_response_header(out, headers[i][0], headers[i][1]);
  }
}

static enum MHD_Result send_reply(exchange *self, struct MHD_Connection *link) {
  const reply *given = &self->reply;
  connection_begin(self->connection, given->job ? STREAMING : SENDING);
  struct MHD_Response *response = MHD_create_response_from_callback(
      given->is_stream ? MHD_SIZE_UNKNOWN : given->body.size, BLOCK_BYTES, send_block, self, NULL);
  if (!response) return MHD_NO;
  add_headers(given, link, response);
  enum MHD_Result result = MHD_queue_response(link, given->status, response);
  MHD_destroy_response(response);
  return result;
}

// A value comes in pieces, of which the first may be empty.
static enum MHD_Result take_field(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *file_name, const char *type, const char *encoding,
                                  const char *data, uint64_t offset, size_t size) {
  (void)kind, (void)file_name, (void)type, (void)encoding;
  request *asked = context;
  if (!name) return MHD_NO;
  form_field *field = asked->field_count ? &asked->fields[asked->field_count - 1] : NULL;
  if (!field || offset != field->value.size || strcmp(name, field->name) != 0) {
    if (asked->field_count == MAX_FORM_FIELDS) return MHD_NO;
    field = request_add_field(asked, name);
  }
  buffer_append(&field->value, data, size);
  return MHD_YES;
}

static void refuse_form(exchange *self) {
  reply_error(&self->reply, (refusal){HTTP_BAD_REQUEST, NULL, NULL},
              "the body is not whole multipart/form-data of at most %d fields", MAX_FORM_FIELDS);
}

static void release_body(exchange *self) {
  if (self->form) MHD_destroy_post_processor(self->form);
  self->form = NULL;
  request_free(&self->request);
  self->owner->held_bytes -= self->held;
  self->held = 0;
}

static void take_piece(exchange *self, const char *data, size_t size) {
  self->received += size;
  if (!server_check_size(self->body, self->received, &self->reply)) return;
  self->held += size;
  if (atomic_fetch_add(&self->owner->held_bytes, size) + size > (size_t)MAX_HELD_MIB << 20) {
    reply_error(&self->reply, (refusal){HTTP_TOO_MANY, NULL, "rate_limit_exceeded"},
                "the server is busy: it holds %d MiB of requests already", MAX_HELD_MIB);
  } else if (!self->form) {
    buffer_append(&self->request.body, data, size);
  } else if (MHD_post_process(self->form, data, size) != MHD_YES) {
    refuse_form(self);
  }
}

// No reply can be sent in the middle of a body. The rest of a refused one is dropped, and earns no
// more time.
static void receive(exchange *self, const char *data, size_t size) {
  if (self->reply.status) return;
  connection_note_bytes(self->connection, size);
  take_piece(self, data, size);
  if (self->reply.status) release_body(self);
}

static enum MHD_Result take_head(exchange *self, struct MHD_Connection *link) {
  const char *length = header(link, "Content-Length"), *coding = header(link, "Content-Encoding");
  request *asked = &self->request;
  asked->host = header(link, "Host");
  asked->origin = header(link, "Origin");
  asked->authorization = header(link, "Authorization");
  asked->content_type = header(link, "Content-Type");
  asked->stated_size = length ? strtoull(length, NULL, 10) : 0;
  asked->client = (client){connection_is_gone, self->connection};
  connection_begin(self->connection, RECEIVING);
  bool is_admitted = server_admit(self->owner->server, asked, &self->body, &self->reply);
  if (is_admitted && coding && strcmp(coding, "identity") != 0) {
    reply_error(&self->reply, (refusal){HTTP_WRONG_TYPE, NULL, "unsupported_media_type"},
                "the body must not be compressed");
  } else if (is_admitted && self->body == FORM_BODY) {
    self->form = MHD_create_post_processor(link, BLOCK_BYTES, take_field, asked);
    if (!self->form) refuse_form(self);
  }
  // A reply from here closes the connection, so it waits unless there is a body to be spared.
  self->is_body_unread =
      self->reply.status && (asked->stated_size || header(link, "Transfer-Encoding"));
  return self->is_body_unread ? send_reply(self, link) : MHD_YES;
}

static enum MHD_Result take_end(exchange *self, struct MHD_Connection *link) {
  connection_begin(self->connection, WORKING);
  if (self->form && MHD_destroy_post_processor(self->form) != MHD_YES) refuse_form(self);
  self->form = NULL;
  if (!self->reply.status) server_answer(self->owner->server, &self->request, &self->reply);
  if (!self->reply.job) release_body(self);
  return send_reply(self, link);
}

// It is called for the head, for each piece of the body, and once more at the end.
static enum MHD_Result on_request(void *owner, struct MHD_Connection *link, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state) {
  (void)version;
  exchange *self = *state;
  if (!self) {
    *state = self = allocate_zeroed(1, sizeof *self);
    self->owner = owner;
    self->connection =
        MHD_get_connection_info(link, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    self->request = (request){.method = method, .path = path};
    return take_head(self, link);
  }
  if (*size == 0) return take_end(self, link);
  receive(self, data, *size);
  *size = 0;
  return MHD_YES;
}

static void on_request_end(void *owner, struct MHD_Connection *link, void **state,
                           enum MHD_RequestTerminationCode reason) {
  (void)owner, (void)link;
  exchange *self = *state;
  if (!self) return;
  reply_free(&self->reply);
  release_body(self);
  connection_begin(self->connection, RECEIVING);
  if (self->is_body_unread && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
    connection_linger(self->connection);
  free(self);
  *state = NULL;
}

static void on_connection(void *owner, struct MHD_Connection *link, void **state,
                          enum MHD_ConnectionNotificationCode event) {
  if (event == MHD_CONNECTION_NOTIFY_STARTED) {
    int socket = MHD_get_connection_info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *state = connection_add(&((http *)owner)->connections, socket);
  } else {
    connection_remove(*state);
  }
}

static void allow_open_files(rlim_t count) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= count) return;
  limit.rlim_cur = count < limit.rlim_max ? count : limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

static void watch(http *self) {
  scheduler *places = &self->server->service.scheduler;
  while (!*places->is_stopping) {
    poll(NULL, 0, WATCH_MS);
    connections_cut_stalled(&self->connections, scheduler_is_contended(places));
  }
  // Each request under way is told why it ends.
  double end = now_ms() + FAREWELL_MS;
  while (connections_are_busy(&self->connections) && now_ms() < end) poll(NULL, 0, WATCH_MS / 10);
}

bool http_serve(server *served, listener *source) {
  http self = {.server = served, .connections.lock = PTHREAD_MUTEX_INITIALIZER};
  const gate *queue = &served->service.scheduler.queue;
  unsigned most = (unsigned)(queue->room + queue->most_waiting) + SPARE_CONNECTIONS;
  allow_open_files(2 * (rlim_t)most);
#ifdef __GLIBC__  // or else each connection's thread would keep freed memory in a heap of its own
  mallopt(M_ARENA_MAX, 1);
#endif
  struct MHD_Daemon *daemon = MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
      on_request, &self, MHD_OPTION_LISTEN_SOCKET, source->socket, MHD_OPTION_CONNECTION_LIMIT,
      most, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES, MHD_OPTION_NOTIFY_COMPLETED,
      on_request_end, &self, MHD_OPTION_NOTIFY_CONNECTION, on_connection, &self, MHD_OPTION_END);
  REQUIRE(daemon, "libmicrohttpd could not start");
  source->socket = -1;
  print_line("Serving %s, %s, at %s/v1", served->service.name,
             model_kind_name(served->service.kind), source->url);
  fflush(stdout);
  watch(&self);
  MHD_stop_daemon(daemon);
  return true;
}

#endif
