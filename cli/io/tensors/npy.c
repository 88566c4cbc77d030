#include "io/tensors/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "report/messages.h"

static const struct {
  const char *code;
  wick_dtype dtype;
} shared_dtypes[] = {
    {"b1", WICK_BOOL},      {"i1", WICK_INT8},        {"i2", WICK_INT16},   {"i4", WICK_INT32},
    {"i8", WICK_INT64},     {"u1", WICK_UINT8},       {"u2", WICK_UINT16},  {"u4", WICK_UINT32},
    {"u8", WICK_UINT64},    {"f2", WICK_FLOAT16},     {"f4", WICK_FLOAT32}, {"f8", WICK_FLOAT64},
    {"c8", WICK_COMPLEX64}, {"c16", WICK_COMPLEX128},
};

static const char *code_of(wick_dtype dtype) {
  for (size_t i = 0; i < COUNT_OF(shared_dtypes); i++) {
    if (shared_dtypes[i].dtype == dtype) return shared_dtypes[i].code;
  }
  return NULL;
}

static bool is_bytes_of(const char *code, wick_dtype dtype) {
  if (dtype == WICK_FLOAT8_E5M2 && strcmp(code, "f1") == 0) return true;  // as ml_dtypes saves it
  return !code_of(dtype) && code[0] == 'V' && strtoul(code + 1, NULL, 10) == wick_dtype_size(dtype);
}

static bool find_dtype(const char *path, const char *descr, wick_dtype expected,
                       wick_dtype *dtype) {
  const char *code = descr + strspn(descr, "<>|=");
  for (size_t i = 0; i < COUNT_OF(shared_dtypes); i++) {
    *dtype = shared_dtypes[i].dtype;
    if (strcmp(shared_dtypes[i].code, code) == 0) return true;
  }
  *dtype = expected;
  REQUIRE(code[0] != 'O', "%s holds Python objects; save an array of numbers", path);
  REQUIRE(is_bytes_of(code, expected), "%s has NumPy dtype '%s', which Wick lacks; save it as %s",
          path, descr, wick_dtype_name(expected));
  return true;
}

bool npy_read_shape(const file_contents *head, size_t file_bytes, wick_dtype expected,
                    npy_header *header, array *out) {
  if (!npy_header_read(head, header)) return false;
  *out = (array){.rank = header->rank};
  memcpy(out->sizes, header->sizes, sizeof out->sizes);
  return find_dtype(head->path, header->descr, expected, &out->dtype) &&
         array_check_size(head->path, out, file_bytes - header->data_offset);
}

bool npy_read(const file_contents *file, wick_dtype expected, array *out) {
  npy_header header;
  if (!npy_read_shape(file, file->size, expected, &header, out)) return false;
  array_allocate(out, header.is_column_major);
  array_fill(out, file->bytes + header.data_offset, header.descr[0]);
  return true;
}

wick_dtype npy_storable_dtype(wick_dtype dtype) {
  if (code_of(dtype)) return dtype;
  return dtype_is_complex(dtype) ? WICK_COMPLEX64 : WICK_FLOAT32;
}

enum { PREAMBLE = 10, ALIGNMENT = 64, LONGEST_HEADER = 512 };  // room for 16 sizes of 19 digits
#define BEFORE_SHAPE "', 'fortran_order': False, 'shape': ("

// One that `may_grow` has the same length whatever its sizes.
static void write_header(const array *values, bool may_grow, FILE *stream) {
  char text[LONGEST_HEADER];
  size_t length = (size_t)snprintf(text, sizeof text, "{'descr': '%c%s" BEFORE_SHAPE,
                                   native_order(), code_of(values->dtype));
  for (size_t d = 0; d < values->rank; d++) {
    length +=
        (size_t)snprintf(text + length, sizeof text - length, "%" PRId64 ",", values->sizes[d]);
  }
  length += (size_t)snprintf(text + length, sizeof text - length, ")}");
  if (may_grow) length = LONGEST_HEADER - ALIGNMENT;
  int padded = (int)((PREAMBLE + length) / ALIGNMENT + 1) * ALIGNMENT - PREAMBLE;
  fprintf(stream, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, padded % 256, padded / 256, padded - 1, text);
}

static void write_elements(const array *values, FILE *stream) {
  fwrite(values->data, wick_dtype_size(values->dtype), array_count(values), stream);
}

void npy_write(const array *values, FILE *stream) {
  write_header(values, false, stream);
  write_elements(values, stream);
}

bool npy_stack_add(npy_stack *self, const array *values) {
  array *whole = &self->whole;
  size_t size_bytes = values->rank * sizeof *values->sizes;
  if (values->rank == MAX_RANK) return false;
  if (whole->rank == 0) {
    *whole = (array){.dtype = values->dtype, .rank = values->rank + 1};
    memcpy(whole->sizes + 1, values->sizes, size_bytes);
    write_header(whole, true, self->file.stream);
  }
  if (memcmp(whole->sizes + 1, values->sizes, size_bytes) != 0) return false;
  whole->sizes[0]++;
  write_elements(values, self->file.stream);
  return true;
}

int npy_stack_finish(npy_stack *self) {
  if (fseek(self->file.stream, 0, SEEK_SET) != 0) return errno;
  write_header(&self->whole, true, self->file.stream);
  return wick_atomic_file_finish(&self->file);
}

bool npy_is_own(const char *path) {
  char head[PREAMBLE + LONGEST_HEADER] = {0};
  FILE *stream = fopen(path, "rb");
  if (!stream) return false;
  size_t size = fread(head, 1, sizeof head - 1, stream);
  fclose(stream);
  if (size < PREAMBLE || memcmp(head, NPY_MAGIC, strlen(NPY_MAGIC)) != 0) return false;
  const char *shape = strstr(head + PREAMBLE, BEFORE_SHAPE);
  if (!shape) return false;
  shape += strlen(BEFORE_SHAPE);
  const char *end = shape + strspn(shape, "0123456789,");
  return (end == shape || end[-1] == ',') && strncmp(end, ")}", 2) == 0;
}
