#include "report/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"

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

void extend_line(char **line, const char *separator, char *part) {
  size_t length = strlen(*line), added = strlen(separator) + strlen(part) + 1;
  *line = reallocate(*line, length + added);
  snprintf(*line + length, added, "%s%s", separator, part);
  free(part);
}
