#include "report/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/tensors/array.h"

enum { MOST_SHOWN_WHOLE = 12, SHOWN_AT_EACH_END = 4 };

__attribute__((format(printf, 2, 3))) static void append(description *self, const char *format,
                                                         ...) {
  size_t length = strlen(self->text);
  va_list list;
  va_start(list, format);
  vsnprintf(self->text + length, sizeof self->text - length, format, list);
  va_end(list);
}

description describe_shape(size_t rank, const int64_t *sizes) {
  description out = {"["};
  for (size_t d = 0; d < rank; d++) append(&out, "%s%" PRId64, d ? ", " : "", sizes[d]);
  append(&out, "]");
  return out;
}

description describe_value(const wick_value *value) {
  description out = {""};
  switch (value->kind) {
    case WICK_KIND_TENSOR:
      append(&out, "%s %s", wick_dtype_name(value->dtype),
             describe_shape(value->rank, value->sizes).text);
      break;
    case WICK_KIND_INT: append(&out, "int %" PRId64, value->integer); break;
    case WICK_KIND_DOUBLE: append(&out, "float %.17g", value->real); break;
    case WICK_KIND_BOOL: append(&out, "bool %s", value->integer ? "true" : "false"); break;
    case WICK_KIND_STRING: append(&out, "string \"%.400s\"", value->string); break;
    default: append(&out, "none"); break;
  }
  return out;
}

static void append_element(description *self, const array *values, size_t index) {
  wick_dtype dtype = values->dtype;
  const void *element = (const char *)values->data + index * wick_dtype_size(dtype);
  if (dtype_is_float(dtype) || dtype_is_complex(dtype)) {
    double parts[2];
    wick_host_convert(parts, WICK_COMPLEX128, element, dtype, 1);
    append(self, "%g", parts[0]);
    if (dtype_is_complex(dtype)) append(self, "%+gj", parts[1]);
  } else if (dtype == WICK_BOOL) {
    append(self, "%s", *(const uint8_t *)element ? "true" : "false");
  } else if (dtype == WICK_UINT64) {
    append(self, "%" PRIu64, *(const uint64_t *)element);
  } else {
    int64_t integer = 0;
    wick_host_convert(&integer, WICK_INT64, element, dtype, 1);
    append(self, "%" PRId64, integer);
  }
}

description describe_elements(const wick_value *tensor) {
  description out = {"["};
  array values = array_copy(tensor, tensor->dtype);
  size_t count = array_count(&values);
  for (size_t i = 0; i < count; i++) {
    if (i > 0) append(&out, ", ");
    if (i == SHOWN_AT_EACH_END && count > MOST_SHOWN_WHOLE) {
      append(&out, "..., ");
      i = count - SHOWN_AT_EACH_END;
    }
    append_element(&out, &values, i);
  }
  append(&out, "]");
  free(values.data);
  return out;
}

description describe_step(const wick_step_info *step) {
  description out = {""};
  append(&out, "%s (instruction %d: %s", step->op, (int)step->instruction, step->exported);
  for (size_t i = 0; i < step->fused_count; i++) append(&out, ", %s", step->fused[i]);
  append(&out, ")");
  return out;
}

description describe_bytes(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
  double amount = (double)bytes;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++) amount /= 1024;
  description out = {""};
  append(&out, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
  return out;
}
