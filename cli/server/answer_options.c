#ifdef WICK_HAS_LLM

#include "server/answer_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "server/bounds.h"

const parameter_rule answer_rules[] = {
    {"model", NULL},
    {"max_tokens", NULL},
    {"n", NULL},
    {"stream", NULL},
    {"stream_options", NULL},
    {"temperature", NULL},
    {"top_p", NULL},
    {"seed", NULL},
    {"presence_penalty", NULL},
    {"frequency_penalty", NULL},
    {"logit_bias", NULL},
    {"logprobs", NULL},
    {"stop", NULL},
    {"response_format", NULL},
    {"user", NULL},
    // Not OpenAI's, but named as in other servers.
    {"top_k", NULL},
    {"min_p", NULL},
    {"repetition_penalty", NULL},
    {"ignore_eos", NULL},
    {NULL, NULL},
};

// The library takes 0 for the model's default, so a given 0 becomes a flag.
static bool read_sampling(parameters given, wick_answer_options *out) {
  double temperature = -1, top_p = -1, min_p = -1;
  int64_t top_k = -2, seed = (int64_t)(unforeseen_number() >> 1);
  if (!parameter_number(given, "temperature", 0, 2, &temperature) ||
      !parameter_number(given, "top_p", 0, 1, &top_p) ||
      !parameter_number(given, "min_p", 0, 1, &min_p) ||
      !parameter_integer(given, "top_k", -1, INT32_MAX, &top_k) ||
      !parameter_integer(given, "seed", INT64_MIN, INT64_MAX, &seed) ||
      !parameter_number(given, "presence_penalty", -2, 2, &out->presence_penalty) ||
      !parameter_number(given, "frequency_penalty", -2, 2, &out->frequency_penalty) ||
      !parameter_number(given, "repetition_penalty", 0.001, 1000, &out->repetition_penalty))
    return false;
  out->seed = (uint64_t)seed;
  if (temperature > 0) out->temperature = temperature;
  if (top_p > 0) out->top_p = top_p;
  if (min_p > 0) out->min_p = min_p;
  if (top_k > 0) out->top_k = (uint64_t)top_k;
  if (temperature == 0 || top_p == 0) {
    out->sampling |= WICK_SAMPLING_GREEDY;
  } else if ((top_p > 0 && top_p < 1) || min_p > 0 || top_k > 0) {
    out->sampling |= WICK_SAMPLING_DRAW;
  }
  if (top_k == 0 || top_k == -1) out->sampling |= WICK_SAMPLING_NO_TOP_K;
  if (min_p == 0) out->sampling |= WICK_SAMPLING_NO_MIN_P;
  return true;
}

static bool read_stops(parameters given, answer_options *self) {
  enum { MAX_STOPS = 64, MAX_STOP_BYTES = 1024 };  // the library's
  const json_t *stop = parameter_get(given, "stop");
  if (!stop) return true;
  size_t count = json_is_array(stop) ? json_array_size(stop) : 1;
  EXPECT(given.reply, count <= MAX_STOPS, "stop", "stop has %zu strings, but the limit is %d",
         count, MAX_STOPS);
  self->library.stops = self->stops = (const char **)allocate_zeroed(count, sizeof *self->stops);
  for (size_t i = 0; i < count; i++) {
    const char *text = text_of(json_is_array(stop) ? json_array_get(stop, i) : stop);
    EXPECT(given.reply, text && strlen(text) <= MAX_STOP_BYTES, "stop",
           "stop must be a string of at most %d bytes without NULs, or a list of these",
           MAX_STOP_BYTES);
    if (*text) self->stops[self->library.stop_count++] = text;
  }
  return true;
}

static bool read_biases(parameters given, size_t vocabulary, answer_options *self) {
  parameters biases;
  if (!parameter_object(given, "logit_bias", "logit_bias.", &biases)) return false;
  self->library.biases = self->biases =
      allocate_zeroed(json_object_size(biases.object), sizeof *self->biases);
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(biases.object, name, value) {
    char *end = NULL;
    unsigned long long id = strtoull(name, &end, 10);
    EXPECT(given.reply, isdigit((unsigned char)*name) && !*end && id < vocabulary, "logit_bias",
           "the keys of logit_bias must be token ids below %zu, not \"%.40s\"", vocabulary, name);
    double bias = 0;
    if (!parameter_number(biases, name, -100, 100, &bias)) return false;
    self->biases[self->library.bias_count++] = (wick_logit_bias){(int32_t)id, (float)bias};
  }
  return true;
}

// The reply is held to the schema whether or not that is called strict.
static bool read_schema(parameters format, answer_options *self) {
  static const parameter_rule rules[] = {
      {"name", NULL}, {"description", NULL}, {"strict", NULL}, {"schema", NULL}, {NULL, NULL}};
  parameters named;
  if (!parameter_object(format, "json_schema", "response_format.json_schema.", &named) ||
      !parameters_check(named, rules, NULL))
    return false;
  const json_t *schema = parameter_get(named, "schema");
  EXPECT(format.reply, schema, "response_format", "response_format.json_schema.schema is missing");
  self->library.schema = self->schema = json_text_of(schema);
  return true;
}

static bool read_response_format(parameters given, answer_options *self) {
  static const parameter_rule plain[] = {{"type", NULL}, {NULL, NULL}};
  static const parameter_rule with_schema[] = {{"json_schema", NULL}, {NULL, NULL}};
  parameters format;
  if (!parameter_object(given, "response_format", "response_format.", &format)) return false;
  const json_t *type = parameter_get(format, "type");
  if (text_is(type, "json_schema"))
    return parameters_check(format, plain, with_schema) && read_schema(format, self);
  if (text_is(type, "json_object")) self->library.schema = "{\"type\": \"object\"}";
  EXPECT(given.reply, !format.object || self->library.schema || text_is(type, "text"),
         "response_format", "response_format.type must be text, json_object or json_schema");
  return parameters_check(format, plain, NULL);
}

static bool read_stream(parameters given, answer_options *self) {
  static const parameter_rule rules[] = {
      {"include_usage", NULL}, {"include_obfuscation", "false"}, {NULL, NULL}};
  parameters options;
  return parameter_bool(given, "stream", &self->streams) &&
         parameter_object(given, "stream_options", "stream_options.", &options) &&
         parameters_check(options, rules, NULL) &&
         parameter_bool(options, "include_usage", &self->streams_usage);
}

bool answer_options_read(parameters given, size_t vocabulary, answer_options *self) {
  int64_t max_tokens = 0, choices = 1;
  bool ignores_end = false;
  if (!parameter_integer(given, "max_tokens", 1, INT32_MAX, &max_tokens) ||
      !parameter_integer(given, "n", 1, MAX_CHOICES, &choices) ||
      !parameter_bool(given, "ignore_eos", &ignores_end))
    return false;
  self->choices = (size_t)choices;
  self->library = (wick_answer_options){.size = sizeof self->library,
                                        .max_tokens = (size_t)max_tokens,
                                        .flags = ignores_end ? WICK_ANSWER_IGNORE_END : 0};
  return read_sampling(given, &self->library) && read_stops(given, self) &&
         read_biases(given, vocabulary, self) && read_response_format(given, self) &&
         read_stream(given, self);
}

void answer_options_free(answer_options *self) {
  free((void *)self->stops);
  free(self->biases);
  free(self->schema);
  free(self->tools);
  free(self->variables);
}

#endif
