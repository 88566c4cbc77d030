#include "io/tensors/array.h"

#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "report/messages.h"

size_t array_count(const array *self) {
  size_t count = 1;
  for (size_t d = 0; d < self->rank; d++) count *= (size_t)self->sizes[d];
  return count;
}

void array_allocate(array *self, bool is_column_major) {
  size_t stride = 1;
  for (size_t i = 0; i < self->rank; i++) {
    size_t d = is_column_major ? i : self->rank - 1 - i;
    self->strides[d] = (int64_t)stride;
    stride *= (size_t)self->sizes[d];
  }
  self->data = allocate_zeroed(array_count(self), wick_dtype_size(self->dtype));
}

static array row_major_like(const wick_value *tensor, wick_dtype dtype) {
  array self = {.dtype = dtype, .rank = tensor->rank};
  for (size_t d = 0; d < self.rank; d++) self.sizes[d] = tensor->sizes[d];
  array_allocate(&self, false);
  return self;
}

array array_like(const wick_value *tensor) {
  array self = row_major_like(tensor, tensor->dtype);
  for (size_t d = 0; tensor->strides && d < self.rank; d++) self.strides[d] = tensor->strides[d];
  return self;
}

// Where the element with this row-major index lies, in elements.
static int64_t element_offset(const wick_value *tensor, int64_t index) {
  int64_t offset = 0;
  for (size_t d = tensor->rank; d-- > 0; index /= tensor->sizes[d]) {
    offset += index % tensor->sizes[d] * tensor->strides[d];
  }
  return offset;
}

array array_copy(const wick_value *tensor, wick_dtype dtype) {
  array dense = row_major_like(tensor, tensor->dtype);
  int64_t count = (int64_t)array_count(&dense), item = (int64_t)wick_dtype_size(dense.dtype);
  bool is_row_major = true;
  for (size_t d = 0; tensor->strides && d < dense.rank; d++)
    is_row_major &= dense.sizes[d] == 1 || tensor->strides[d] == dense.strides[d];
  if (is_row_major && count > 0) memcpy(dense.data, tensor->data, (size_t)(count * item));
  for (int64_t i = 0; !is_row_major && i < count; i++) {
    memcpy((char *)dense.data + i * item,
           (const char *)tensor->data + element_offset(tensor, i) * item, (size_t)item);
  }
  if (dtype == dense.dtype) return dense;
  array cast = row_major_like(tensor, dtype);
  wick_host_convert(cast.data, dtype, dense.data, dense.dtype, (size_t)count);
  free(dense.data);
  return cast;
}

wick_value array_value(const array *self) {
  return (wick_value){.dtype = self->dtype,
                      .rank = self->rank,
                      .sizes = self->sizes,
                      .strides = self->strides,
                      .data = self->data};
}

bool dtype_is_complex(wick_dtype dtype) {
  return dtype == WICK_COMPLEX32 || dtype == WICK_COMPLEX64 || dtype == WICK_COMPLEX128;
}

bool dtype_is_float(wick_dtype dtype) { return strstr(wick_dtype_name(dtype), "float") != NULL; }

char native_order(void) {
  const uint16_t one = 1;
  return *(const uint8_t *)&one ? '<' : '>';
}

// As in NumPy, the sizes other than zero must have a product that fits too.
bool array_check_size(const char *path, const array *values, size_t stored_bytes) {
  size_t extent = wick_dtype_size(values->dtype);
  for (size_t d = 0; d < values->rank; d++) {
    if (values->sizes[d] == 0) continue;
    REQUIRE((uint64_t)values->sizes[d] <= PTRDIFF_MAX / extent,
            "%s has a shape too large for any memory", path);
    extent *= (size_t)values->sizes[d];
  }
  size_t bytes = array_count(values) * wick_dtype_size(values->dtype);
  REQUIRE(stored_bytes >= bytes, "%s is cut off: its shape needs %zu bytes of data, but it has %zu",
          path, bytes, stored_bytes);
  REQUIRE(stored_bytes == bytes, "%s has %zu byte%s after its array; save one array to a file",
          path, stored_bytes - bytes, plural(stored_bytes - bytes));
  return true;
}

static void copy_swapped(uint8_t *to, const uint8_t *from, size_t bytes, wick_dtype dtype) {
  size_t last = wick_dtype_size(dtype) / (dtype_is_complex(dtype) ? 2 : 1) - 1;
  for (size_t i = 0; i < bytes; i++) to[i] = from[i ^ last];  // widths are powers of two
}

void array_fill(array *out, const uint8_t *from, char order) {
  size_t bytes = array_count(out) * wick_dtype_size(out->dtype);
  uint8_t *to = out->data;
  if (out->dtype == WICK_BOOL) {
    for (size_t i = 0; i < bytes; i++) to[i] = from[i] != 0;
  } else if ((order == '<' || order == '>') && order != native_order()) {
    copy_swapped(to, from, bytes, out->dtype);
  } else {
    memcpy(to, from, bytes);
  }
}

reals reals_of(const wick_value *tensor) {
  size_t per_element = dtype_is_complex(tensor->dtype) ? 2 : 1;
  array wide = array_copy(tensor, per_element == 2 ? WICK_COMPLEX128 : WICK_FLOAT64);
  return (reals){wide.data, array_count(&wide) * per_element, per_element};
}
