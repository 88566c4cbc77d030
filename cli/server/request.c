#include "server/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "allocate.h"

form_field *request_add_field(request *self, const char *name) {
  self->fields = grow_list(self->fields, self->field_count, sizeof *self->fields);
  self->fields[self->field_count] = (form_field){.name = require_memory(strdup(name))};
  return &self->fields[self->field_count++];
}

void request_free(request *self) {
  for (size_t i = 0; i < self->field_count; i++) {
    free(self->fields[i].name);
    buffer_free(&self->fields[i].value);
  }
  free(self->fields);
  self->fields = NULL;
  self->field_count = 0;
  buffer_free(&self->body);
}

bool request_has_type(const request *self, const char *type) {
  const char *given = self->content_type;
  return given && strcspn(given, "; \t") == strlen(type) &&
         strncasecmp(given, type, strlen(type)) == 0;
}
