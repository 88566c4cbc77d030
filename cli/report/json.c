#include "report/json.h"

#include <math.h>
#include <stdlib.h>

#include "host/queries.h"
#include "report/messages.h"
#include "report/progress.h"

#ifdef WICK_HAS_JSON

bool check_json_support(void) { return true; }

json_t *sanitized_json_string(const char *text) {
  char *copy = format_text("%s", text);
  wick_host_sanitize(copy);
  json_t *string = json_string(copy);
  free(copy);
  return string;
}

json_t *text_as_json(const char *text) { return text ? sanitized_json_string(text) : json_null(); }

json_t *real_as_json(double number) { return isfinite(number) ? json_real(number) : json_null(); }

json_t *shape_as_json(const wick_value *value) {
  json_t *sizes = value->kind == WICK_KIND_TENSOR ? json_array() : json_null();
  for (size_t d = 0; d < value->rank; d++)
    json_array_append_new(sizes, json_integer(value->sizes[d]));
  return sizes;
}

json_t *value_as_json(const wick_value *value) {
  static const char *const kinds[] = {[WICK_KIND_INT] = "int",
                                      [WICK_KIND_DOUBLE] = "float",
                                      [WICK_KIND_BOOL] = "bool",
                                      [WICK_KIND_STRING] = "string",
                                      [WICK_KIND_NONE] = "none"};
  if (value->kind == WICK_KIND_TENSOR)
    return json_pack("{ss so}", "type", wick_dtype_name(value->dtype), "shape",
                     shape_as_json(value));
  json_t *scalar = value->kind == WICK_KIND_INT      ? json_integer(value->integer)
                   : value->kind == WICK_KIND_DOUBLE ? real_as_json(value->real)
                   : value->kind == WICK_KIND_BOOL   ? json_boolean(value->integer)
                   : value->kind == WICK_KIND_STRING ? sanitized_json_string(value->string)
                                                     : json_null();
  return json_pack("{ss so}", "type", kinds[value->kind], "value", scalar);
}

json_t *step_as_json(const wick_step_info *step) {
  json_t *operators = json_pack("[o]", sanitized_json_string(step->exported));
  for (size_t i = 0; i < step->fused_count; i++)
    json_array_append_new(operators, sanitized_json_string(step->fused[i]));
  return json_pack("{so ss so si so so}", "kernel", sanitized_json_string(step->op), "device",
                   step->is_on_gpu ? "gpu" : "cpu", "operators", operators, "instruction",
                   (int)step->instruction, "input_shape", shape_as_json(&step->input),
                   "output_shape", shape_as_json(&step->output));
}

json_t *result_as_json(const wick_result *result) {
  json_t *entry = step_as_json(&result->step);
  json_object_set_new(entry, "step", json_integer((json_int_t)result->step_number));
  json_object_set_new(entry, "output_shape", shape_as_json(&result->tensor));
  return entry;
}

// In ASCII, since some terminals obey the control characters above it.
bool print_json(json_t *value) {
  char *text = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
  json_decref(value);
  REQUIRE(text, "out of memory");
  puts(text);
  free(text);
  return true;
}

bool print_json_line(const char *before, json_t *value, const char *after) {
  char *text = json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
  json_decref(value);
  REQUIRE(text, "out of memory");
  progress_hide();
  printf("%s%s%s", before, text, after);
  free(text);
  return true;
}

#else

bool check_json_support(void) {
  return FAIL(
      "JSON output needs Jansson, which this wick was built without; install libjansson-dev and "
      "build again");
}

#endif
