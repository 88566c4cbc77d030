#include "report/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/tensors/array.h"
#include "report/describe.h"
#include "report/messages.h"

enum { SHOWN_AT_EACH_END = 4, LINE_WIDTH = 100, INDENT = 2 };

static const void *element_at(const array *values, size_t index) {
  return (const char *)values->data + index * wick_dtype_size(values->dtype);
}

static int64_t integer_at(const array *values, size_t index) {
  int64_t integer = 0;
  wick_host_convert(&integer, WICK_INT64, element_at(values, index), values->dtype, 1);
  return integer;
}

// NULL for -1, with which detectors pad their lists.
static const char *name_of(int64_t id, const labels *names) {
  return names && id >= 0 ? names->names[id] : NULL;
}

static char *integer_text(int64_t integer, const labels *names) {
  const char *name = name_of(integer, names);
  return name ? format_text("%" PRId64 " \"%s\"", integer, name) : format_text("%" PRId64, integer);
}

static char *element_text(const array *values, size_t index, const labels *names) {
  wick_dtype dtype = values->dtype;
  if (dtype_is_float(dtype) || dtype_is_complex(dtype)) {
    double parts[2];
    wick_host_convert(parts, WICK_COMPLEX128, element_at(values, index), dtype, 1);
    return dtype_is_complex(dtype) ? format_text("%g%+gj", parts[0], parts[1])
                                   : format_text("%g", parts[0]);
  }
  int64_t integer = integer_at(values, index);
  if (dtype == WICK_BOOL) return format_text("%s", integer ? "true" : "false");
  if (dtype == WICK_UINT64 && !names) return format_text("%" PRIu64, (uint64_t)integer);
  return integer_text(integer, names);
}

static char *ends_of(const array *values, const labels *names) {
  char *line = format_text("[");
  size_t count = array_count(values);
  for (size_t i = 0; i < count; i++) {
    bool skips = i == SHOWN_AT_EACH_END && count > MOST_ON_A_LINE;
    if (skips) i = count - SHOWN_AT_EACH_END;
    extend_line(&line, skips ? ", ..., " : i ? ", " : "", element_text(values, i, names));
  }
  extend_line(&line, "", format_text("]"));
  return line;
}

// How many rows, planes and so on begin at this element. Axes of size 1 get no brackets.
static int axes_starting_at(const array *values, size_t index) {
  int count = 0;
  for (size_t d = 0; d < values->rank; d++)
    count += values->sizes[d] > 1 && index % (size_t)(values->strides[d] * values->sizes[d]) == 0;
  return count;
}

static void print_rows(const array *values, const labels *names) {
  static const char opening[] = "[[[[[[[[[[[[[[[[", closing[] = "]]]]]]]]]]]]]]]]";
  size_t count = array_count(values);
  int depth = axes_starting_at(values, 0);
  char *line = NULL;
  for (size_t i = 0; i < count; i++) {
    int opens = axes_starting_at(values, i), closes = axes_starting_at(values, i + 1);
    char *element = element_text(values, i, names);
    extend_line(&element, "", format_text("%.*s%s", closes, closing, i + 1 < count ? "," : ""));
    if (line && !opens && strlen(line) + 1 + strlen(element) <= LINE_WIDTH) {
      extend_line(&line, " ", element);
      continue;
    }
    if (line) print_line("%s", line);
    free(line);
    line = format_text("%*s%.*s", INDENT + depth - opens, "", opens, opening);
    extend_line(&line, "", element);
  }
  print_line("%s", line);
  free(line);
}

// The caller frees the result.
static size_t *count_ids(const array *ids, const labels *names) {
  size_t *counts = allocate_zeroed(names->count, sizeof *counts);
  for (size_t i = 0, count = array_count(ids); i < count; i++) {
    int64_t id = integer_at(ids, i);
    if (id >= 0) counts[id]++;
  }
  return counts;
}

static void print_counts(const array *ids, const labels *names) {
  size_t *counts = count_ids(ids, names);
  print_line("%7s %11s  %s", "class", "count", "label");
  for (size_t id = 0; id < names->count; id++) {
    if (counts[id]) print_line("%7zu %11zu  %s", id, counts[id], names->names[id]);
  }
  free(counts);
}

void values_print(const wick_value *tensor, const labels *names) {
  array values = array_copy(tensor, tensor->dtype);
  size_t count = array_count(&values);
  if (count > 1 && count <= MOST_PRINTED) {
    print_rows(&values, names);
  } else if (count > MOST_PRINTED && names) {
    print_counts(&values, names);
  } else {
    char *line = ends_of(&values, names);
    print_line("%*s%s", INDENT, "", line);
    free(line);
  }
  free(values.data);
}

char *values_in_brief(const wick_value *output, const labels *names) {
  if (output->kind == WICK_KIND_INT && names) return integer_text(output->integer, names);
  if (output->kind != WICK_KIND_TENSOR) return format_text("%s", describe_value(output).text);
  array values = array_copy(output, output->dtype);
  char *line = ends_of(&values, names);
  free(values.data);
  return line;
}

#ifdef WICK_HAS_JSON

// JavaScript's Number and Python's float read these strings back.
static json_t *exact_real(double number) {
  return isfinite(number) ? json_real(number)
         : isnan(number)  ? json_string("NaN")
                          : json_string(number > 0 ? "Infinity" : "-Infinity");
}

static json_t *element_as_json(const array *values, size_t index, const labels *names) {
  wick_dtype dtype = values->dtype;
  if (dtype_is_float(dtype) || dtype_is_complex(dtype)) {
    double parts[2];
    wick_host_convert(parts, WICK_COMPLEX128, element_at(values, index), dtype, 1);
    return dtype_is_complex(dtype) ? json_pack("[oo]", exact_real(parts[0]), exact_real(parts[1]))
                                   : exact_real(parts[0]);
  }
  int64_t integer = integer_at(values, index);
  if (names) return text_as_json(name_of(integer, names));
  if (dtype == WICK_BOOL) return json_boolean(integer);
  if (dtype == WICK_UINT64 && integer < 0) return json_sprintf("%" PRIu64, (uint64_t)integer);
  return json_integer(integer);
}

static json_t *nest(const array *values, size_t axis, size_t first, const labels *names) {
  if (axis == values->rank) return element_as_json(values, first, names);
  json_t *list = json_array();
  for (int64_t i = 0; i < values->sizes[axis]; i++)
    json_array_append_new(
        list, nest(values, axis + 1, first + (size_t)(i * values->strides[axis]), names));
  return list;
}

// A tensor without elements may still have any number of empty rows.
static bool fits_json(const wick_value *tensor) {
  double count = 1;
  for (size_t d = 0; d < tensor->rank && tensor->sizes[d] > 0; d++)
    count *= (double)tensor->sizes[d];
  return count <= MOST_IN_JSON;
}

static json_t *counts_as_json(const array *ids, const labels *names) {
  size_t *counts = count_ids(ids, names);
  json_t *list = json_array();
  for (size_t id = 0; id < names->count; id++) {
    if (!counts[id]) continue;
    json_array_append_new(
        list, json_pack("{sI sI so}", "class", (json_int_t)id, "count", (json_int_t)counts[id],
                        "label", sanitized_json_string(names->names[id])));
  }
  free(counts);
  return list;
}

json_t *output_as_json(const wick_value *output, const labels *names) {
  json_t *entry = value_as_json(output);
  if (output->kind == WICK_KIND_DOUBLE)
    json_object_set_new(entry, "value", exact_real(output->real));
  if (output->kind == WICK_KIND_INT && names)
    json_object_set_new(entry, "labels", text_as_json(name_of(output->integer, names)));
  if (output->kind != WICK_KIND_TENSOR) return entry;
  bool fits = fits_json(output);
  array values = fits || names ? array_copy(output, output->dtype) : (array){0};
  json_object_set_new(entry, "values", fits ? nest(&values, 0, 0, NULL) : json_null());
  if (names)
    json_object_set_new(entry, fits ? "labels" : "label_counts",
                        fits ? nest(&values, 0, 0, names) : counts_as_json(&values, names));
  free(values.data);
  return entry;
}

#endif
