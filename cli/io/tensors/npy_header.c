#include "io/tensors/npy_header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "report/messages.h"

enum { HAS_DESCR = 1, HAS_ORDER = 2, HAS_SHAPE = 4, HAS_ALL = 7 };
enum { VERSION_AT = 6, LENGTH_AT = 8 };

typedef struct parser {
  const char *at;
  const char *problem;  // what to say if parsing fails
  unsigned keys;
} parser;

static void skip_spaces(parser *self) { self->at += strspn(self->at, " \t\r\n"); }

static bool take(parser *self, const char *token) {
  skip_spaces(self);
  size_t length = strlen(token);
  if (strncmp(self->at, token, length) != 0) return false;
  self->at += length;
  return true;
}

static bool take_string(parser *self, char text[NPY_STRING_CAPACITY]) {
  if (!take(self, "'") && !take(self, "\"")) return false;
  const char *end = strchr(self->at, self->at[-1]);
  if (!end || end - self->at >= NPY_STRING_CAPACITY) return false;
  memcpy(text, self->at, (size_t)(end - self->at));
  text[end - self->at] = '\0';
  self->at = end + 1;
  return true;
}

static bool take_size(parser *self, npy_header *header) {
  if (!isdigit((unsigned char)*self->at)) return false;
  if (header->rank == MAX_RANK) {
    self->problem = "has more than 16 dimensions, which is Wick's limit";
    return false;
  }
  char *end = NULL;
  header->sizes[header->rank++] = strtoll(self->at, &end, 10);  // saturates, so is refused later
  self->at = end + (*end == 'L');                               // Python 2 marked its long integers
  return true;
}

static bool take_shape(parser *self, npy_header *header) {
  header->rank = 0;
  if (!take(self, "(")) return false;
  while (!take(self, ")")) {
    if (!take_size(self, header)) return false;
    if (!take(self, ",")) return take(self, ")");
  }
  return true;
}

static bool take_entry(parser *self, npy_header *header) {
  char key[NPY_STRING_CAPACITY];
  if (!take_string(self, key) || !take(self, ":")) return false;
  if (strcmp(key, "descr") == 0) {
    self->keys |= HAS_DESCR;
    if (!take(self, "[")) return take_string(self, header->descr);
    self->problem = "holds a structured array; save one of its fields";
    return false;
  }
  if (strcmp(key, "fortran_order") == 0) {
    self->keys |= HAS_ORDER;
    header->is_column_major = take(self, "True");
    return header->is_column_major || take(self, "False");
  }
  self->keys |= HAS_SHAPE;
  return strcmp(key, "shape") == 0 && take_shape(self, header);
}

static bool take_dict(parser *self, npy_header *header) {
  if (!take(self, "{")) return false;
  while (!take(self, "}")) {
    if (!take_entry(self, header)) return false;
    if (!take(self, ",")) return take(self, "}");
  }
  return true;
}

static bool parse(const file_contents *file, size_t start, size_t length, npy_header *header) {
  char *text = allocate_zeroed(length + 1, 1);
  memcpy(text, file->bytes + start, length);
  parser self = {.at = text, .problem = "has a damaged .npy header"};
  bool is_dict = take_dict(&self, header);
  skip_spaces(&self);
  bool is_whole = is_dict && self.keys == HAS_ALL && self.at == text + length;
  free(text);
  return is_whole || FAIL("%s %s", file->path, self.problem);
}

bool npy_header_read(const file_contents *file, npy_header *header) {
  REQUIRE(file->size >= LENGTH_AT + 4, "%s is cut off inside its header", file->path);
  int major = file->bytes[VERSION_AT], minor = file->bytes[VERSION_AT + 1];
  REQUIRE(major >= 1 && major <= 3 && minor == 0,
          "%s has .npy version %d.%d, but Wick reads 1.0, 2.0 and 3.0", file->path, major, minor);
  size_t start = LENGTH_AT + (major == 1 ? 2 : 4), length = 0;
  for (size_t i = start; i-- > LENGTH_AT;) length = length << 8 | file->bytes[i];
  REQUIRE(length <= file->size - start, "%s is cut off inside its header", file->path);
  *header = (npy_header){.data_offset = start + length};
  return parse(file, start, length, header);
}
