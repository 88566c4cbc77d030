// A request as it has arrived. Nothing that handles one knows of sockets.
#ifndef WICK_CLI_SERVER_REQUEST_H
#define WICK_CLI_SERVER_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

#include "server/buffer.h"

typedef struct client {
  bool (*is_gone)(void *context);
  void *context;
} client;

typedef struct form_field {
  char *name;
  buffer value;
} form_field;

typedef struct request {
  const char *method, *path;
  const char *host, *origin, *authorization, *content_type;  // NULL if the header is absent
  uint64_t stated_size;                                      // Content-Length, or 0
  buffer body;
  form_field *fields;  // in place of the body, if that is multipart/form-data
  size_t field_count;
  client client;
} request;

// Begins a field, whose value the caller then appends to.
form_field *request_add_field(request *self, const char *name);

// Frees the body and the fields.
void request_free(request *self);

// Whether Content-Type is this, with any parameters.
bool request_has_type(const request *self, const char *type);

#endif
