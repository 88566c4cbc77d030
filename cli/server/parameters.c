#ifdef WICK_HAS_LLM

#include "server/parameters.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "server/bounds.h"

// A parsed value takes up to a hundred times the bytes of its text, so they are counted first.
static size_t count_values(const char *text, size_t size) {
  size_t count = 1;
  bool is_in_string = false;
  for (size_t i = 0; i < size; i++) {
    if (text[i] == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      i += text[i] == '\\';
    } else {
      count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
  }
  return count;
}

static bool parse_object(const char *text, size_t size, reply *out, json_t **object) {
  EXPECT(out, count_values(text, size) <= MAX_JSON_VALUES, NULL,
         "the body has more than %d JSON values", MAX_JSON_VALUES);
  json_error_t error;
  *object = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
  EXPECT(out, *object, NULL, "the body is not valid JSON: %s, at line %d, column %d", error.text,
         error.line, error.column);
  EXPECT(out, json_is_object(*object), NULL, "the body must be a JSON object");
  return true;
}

json_t *parameters_parse(const buffer *body, reply *out) {
  const char *text = buffer_text(body);
  size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  json_t *object = NULL;
  if (parse_object(text + mark, body->size - mark, out, &object)) return object;
  json_decref(object);
  return NULL;
}

json_t *json_object_parse(const char *text, size_t size) {
  reply unsent = {0};
  json_t *object = parameters_parse(&(buffer){(char *)text, size, size}, &unsent);
  buffer_free(&unsent.body);
  return object;
}

const char *text_of(const json_t *value) {
  const char *text = json_string_value(value);
  return text && strlen(text) == json_string_length(value) ? text : NULL;
}

bool text_is(const json_t *value, const char *text) {
  const char *given = text_of(value);
  return given && strcmp(given, text) == 0;
}

char *json_text_of(const json_t *value) {
  return require_memory(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
}

typedef struct full_name {
  char text[128];
} full_name;

static full_name name_of(parameters self, const char *name) {
  full_name full;
  snprintf(full.text, sizeof full.text, "%s%s", self.prefix ? self.prefix : "", name);
  return full;
}

static const parameter_rule *find_rule(const parameter_rule *rule, const char *name) {
  while (rule && rule->name && strcmp(rule->name, name) != 0) rule++;
  return rule && rule->name ? rule : NULL;
}

static bool is_written_as(const json_t *value, const char *json) {
  char *text = json_text_of(value);
  bool is_same = strcmp(text, json) == 0;
  free(text);
  return is_same;
}

bool parameters_check(parameters self, const parameter_rule *rules, const parameter_rule *more) {
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(self.object, name, value) {
    if (json_is_null(value)) continue;
    const parameter_rule *rule = find_rule(rules, name);
    if (!rule) rule = find_rule(more, name);
    full_name full = name_of(self, name);
    if (!rule) {
      return REFUSE(self.reply, HTTP_BAD_REQUEST, full.text, "unsupported_parameter",
                    "the parameter %s is not supported", full.text);
    }
    if (rule->only && !is_written_as(value, rule->only)) {
      return REFUSE(self.reply, HTTP_BAD_REQUEST, full.text, "unsupported_value",
                    "%s is supported only as %s", full.text, rule->only);
    }
  }
  return true;
}

json_t *parameter_get(parameters self, const char *name) {
  json_t *value = json_object_get(self.object, name);
  return json_is_null(value) ? NULL : value;
}

static bool refuse_value(parameters self, const char *name, const char *wanted) {
  full_name full = name_of(self, name);
  return REFUSE(self.reply, HTTP_BAD_REQUEST, full.text, "invalid_value", "%s must be %s",
                full.text, wanted);
}

bool parameter_bool(parameters self, const char *name, bool *out) {
  const json_t *value = parameter_get(self, name);
  if (value && !json_is_boolean(value)) return refuse_value(self, name, "true or false");
  if (value) *out = json_is_true(value);
  return true;
}

// Some languages write every number with a fraction, as in 100.0.
static bool read_integer(const json_t *value, int64_t *out) {
  double real = json_real_value(value);
  bool is_whole = json_is_real(value) && real == floor(real) && fabs(real) <= 0x1p53;
  *out = is_whole ? (int64_t)real : json_integer_value(value);
  return is_whole || json_is_integer(value);
}

bool parameter_integer(parameters self, const char *name, int64_t least, int64_t most,
                       int64_t *out) {
  const json_t *value = parameter_get(self, name);
  if (!value || (read_integer(value, out) && *out >= least && *out <= most)) return true;
  char wanted[80];
  snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
  return refuse_value(self, name, wanted);
}

bool parameter_number(parameters self, const char *name, double least, double most, double *out) {
  const json_t *value = parameter_get(self, name);
  if (!value) return true;
  *out = json_number_value(value);
  if (json_is_number(value) && *out >= least && *out <= most) return true;
  char wanted[80];
  snprintf(wanted, sizeof wanted, "a number from %g to %g", least, most);
  return refuse_value(self, name, wanted);
}

bool parameter_text(parameters self, const char *name, const char **out) {
  const json_t *value = parameter_get(self, name);
  if (value && !text_of(value)) return refuse_value(self, name, "a string without NULs");
  if (value) *out = text_of(value);
  return true;
}

bool parameter_list(parameters self, const char *name, json_t **out) {
  json_t *value = parameter_get(self, name);
  if (value && !json_is_array(value)) return refuse_value(self, name, "a list");
  if (value) *out = value;
  return true;
}

bool parameter_object(parameters self, const char *name, const char *prefix, parameters *out) {
  *out = (parameters){parameter_get(self, name), self.reply, prefix};
  return !out->object || json_is_object(out->object) || refuse_value(self, name, "an object");
}

static bool is_token_ids(const json_t *list) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *id = json_array_get(list, i);
    if (!json_is_integer(id) || json_integer_value(id) < 0 || json_integer_value(id) > INT32_MAX)
      return false;
  }
  return json_array_size(list) > 0;
}

bool parameter_check_length(reply *out, const char *name, size_t bytes, size_t context) {
  return bytes <= 1 << 20 || bytes / MAX_BYTES_PER_TOKEN <= context ||
         REFUSE(out, HTTP_BAD_REQUEST, name, "context_length_exceeded",
                "%s has %zu bytes of text, but the model takes at most %zu tokens", name, bytes,
                context);
}

bool parameter_texts(parameters self, const char *name, size_t most, size_t context, json_t **out) {
  json_t *value = parameter_get(self, name);
  EXPECT(self.reply, value, name, "the parameter %s is missing", name);
  bool is_one = json_is_string(value) || is_token_ids(value);
  *out = require_memory(is_one ? json_pack("[O]", value) : json_incref(value));
  size_t count = json_array_size(*out), good = 0;
  while (good < count &&
         (text_of(json_array_get(*out, good)) || is_token_ids(json_array_get(*out, good))))
    good++;
  if (count == 0 || good < count)
    return refuse_value(self, name,
                        "a string without NULs, a list of token ids, or a list of these");
  EXPECT(self.reply, count <= most, name, "%s has %zu items, but the limit is %zu", name, count,
         most);
  for (size_t i = 0; i < count; i++) {
    size_t bytes = json_string_length(json_array_get(*out, i));
    if (!parameter_check_length(self.reply, name, bytes, context)) return false;
  }
  return true;
}

int32_t *token_ids_of(const json_t *list) {
  int32_t *ids = allocate_zeroed(json_array_size(list), sizeof *ids);
  for (size_t i = 0; i < json_array_size(list); i++)
    ids[i] = (int32_t)json_integer_value(json_array_get(list, i));
  return ids;
}

#endif
