#include "server/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "allocate.h"

void buffer_append(buffer *self, const char *data, size_t size) {
  if (size >= self->room - self->size) {
    self->room = self->size + self->size / 2 + size + 64;
    self->data = reallocate(self->data, self->room);
  }
  if (size) memcpy(self->data + self->size, data, size);
  self->size += size;
  self->data[self->size] = '\0';
}

void buffer_append_text(buffer *self, const char *text) { buffer_append(self, text, strlen(text)); }

void buffer_free(buffer *self) {
  free(self->data);
  *self = (buffer){0};
}
