#include "print.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/queries.h"
#include "report/messages.h"

enum { ITEMS_IN_A_LINE = 10, ITEMS_AT_EACH_END = 100 };

wick_value in_memory_order(const wick_value *tensor, int64_t *count) {
  *count = 1;
  for (size_t d = 0; d < tensor->rank; d++) *count *= tensor->sizes[d];
  return (wick_value){.dtype = tensor->dtype, .rank = 1, .sizes = count, .data = tensor->data};
}

// A whole number ends with a point.
static void print_real(double number) {
  char text[32];
  snprintf(text, sizeof text, "%g", number);
  printf("%s%s", text, strpbrk(text, ".en") ? "" : ".");
}

static void element_as(const wick_value *vector, int64_t index, wick_dtype dtype, void *out) {
  const char *element = (const char *)vector->data + (size_t)index * wick_dtype_size(vector->dtype);
  wick_host_convert(out, dtype, element, vector->dtype, 1);
}

static void print_element(const wick_value *vector, int64_t index) {
  double real = 0;
  int64_t integer = 0;
  if (dtype_is_float(vector->dtype)) {
    element_as(vector, index, WICK_FLOAT64, &real);
    print_real(real);
    return;
  }
  element_as(vector, index, WICK_INT64, &integer);
  if (vector->dtype == WICK_BOOL) fputs(integer ? "True" : "False", stdout);
  if (vector->dtype != WICK_BOOL) printf("%" PRId64, integer);
}

static void print_list(const wick_value *vector) {
  int64_t count = vector->sizes[0], shown = 0;
  bool wraps = count > ITEMS_IN_A_LINE;
  putchar('[');
  for (int64_t i = 0; i < count; i++, shown++) {
    if (i == ITEMS_AT_EACH_END && count > 2 * i) {
      fputs("\n  ...,", stdout);
      i = count - ITEMS_AT_EACH_END;
    }
    if (wraps && shown % ITEMS_IN_A_LINE == 0) fputs("\n  ", stdout);
    print_element(vector, i);
    if (wraps || i + 1 < count) fputs(", ", stdout);
  }
  fputs(wraps ? "\n]" : "]", stdout);
}

void print_summary(size_t index, const wick_value *output) {
  int64_t count = 0, rank = (int64_t)output->rank;
  if (output->kind == WICK_KIND_STRING) {
    print_line("OutputX %zu: \"%s\"", index, output->string);
    return;
  }
  printf("OutputX %zu: ", index);
  if (output->kind == WICK_KIND_TENSOR) {
    wick_value elements = in_memory_order(output, &count);
    fputs("tensor(sizes=", stdout);
    print_list(&(wick_value){.dtype = WICK_INT64, .sizes = &rank, .data = (void *)output->sizes});
    fputs(", ", stdout);
    if (dtype_is_complex(output->dtype)) printf("[<unhandled scalar type %d>]", (int)output->dtype);
    if (!dtype_is_complex(output->dtype)) print_list(&elements);
    putchar(')');
  }
  if (output->kind == WICK_KIND_DOUBLE) print_real(output->real);
  if (output->kind == WICK_KIND_INT) printf("%" PRId64, output->integer);
  if (output->kind == WICK_KIND_BOOL) fputs(output->integer ? "True" : "False", stdout);
  puts(output->kind == WICK_KIND_NONE ? "None" : "");
}

// executor_runner leaves out the dtypes that have no name here. They get the nearest one's form.
void print_all(size_t index, const wick_value *output) {
  if (output->kind != WICK_KIND_TENSOR) {
    printf("Output[%zu]: Not Tensor\n", index);
    return;
  }
  int64_t count = 0, integer = 0;
  double real = 0;
  wick_value elements = in_memory_order(output, &count);
  for (int64_t i = 0; i < count && !dtype_is_complex(output->dtype); i++) {
    printf("Output[%zu][%" PRId64 "]: ", index, i);
    if (dtype_is_float(output->dtype)) {
      element_as(&elements, i, WICK_FLOAT64, &real);
      printf("(float) %f\n", real);
      continue;
    }
    element_as(&elements, i, WICK_INT64, &integer);
    if (output->dtype == WICK_BOOL)
      printf("(bool) %s (0x%d)\n", integer ? "true " : "false", (int)integer);
    if (output->dtype != WICK_BOOL)
      printf("(%s) %" PRId64 "\n", output->dtype == WICK_INT8 ? "char" : "int", integer);
  }
}
