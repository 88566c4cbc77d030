// Bytes that grow at their end.
#ifndef WICK_CLI_SERVER_BUFFER_H
#define WICK_CLI_SERVER_BUFFER_H

#include <stddef.h>

typedef struct buffer {
  char *data;  // NULL until the first append, and then followed by a NUL
  size_t size, room;
} buffer;

void buffer_append(buffer *self, const char *data, size_t size);
void buffer_append_text(buffer *self, const char *text);
void buffer_free(buffer *self);

static inline const char *buffer_text(const buffer *self) { return self->size ? self->data : ""; }

#endif
