// A request's parameters, read from JSON. Each function refuses a wrong one by its name. A null
// counts as absent, and an absent parameter leaves the output as it was.
#ifndef WICK_CLI_SERVER_PARAMETERS_H
#define WICK_CLI_SERVER_PARAMETERS_H

#include "server/reply.h"

typedef struct parameters {
  json_t *object;  // may be NULL
  reply *reply;
  const char *prefix;  // of names in messages, such as "stream_options."; or NULL
} parameters;

// Parses a body that must be an object. The caller releases the result, which is NULL on failure.
json_t *parameters_parse(const buffer *body, reply *out);

// A list of these ends with a NULL name.
typedef struct parameter_rule {
  const char *name;
  const char *only;  // the one value that can be honoured, as compact JSON; NULL for any
} parameter_rule;

// Refuses what neither list allows. `more` may be NULL.
bool parameters_check(parameters self, const parameter_rule *rules, const parameter_rule *more);

json_t *parameter_get(parameters self, const char *name);
bool parameter_bool(parameters self, const char *name, bool *out);
bool parameter_integer(parameters self, const char *name, int64_t least, int64_t most,
                       int64_t *out);
bool parameter_number(parameters self, const char *name, double least, double most, double *out);
bool parameter_text(parameters self, const char *name, const char **out);
bool parameter_list(parameters self, const char *name, json_t **out);

// `prefix` is that of the object's own parameters.
bool parameter_object(parameters self, const char *name, const char *prefix, parameters *out);

// Reads a text, a list of token ids, or a list of up to `most` of either, for a model of `context`
// tokens. It must be there. `*out` becomes a list of strings and lists of ids, which the caller
// releases.
bool parameter_texts(parameters self, const char *name, size_t most, size_t context, json_t **out);

// Refuses a text that is far beyond `context` tokens, which would take seconds to tokenize.
bool parameter_check_length(reply *out, const char *name, size_t bytes, size_t context);

// The ids of such a list, which the caller frees.
int32_t *token_ids_of(const json_t *list);

// NULL unless it is a string without a NUL.
const char *text_of(const json_t *value);
bool text_is(const json_t *value, const char *text);

// The object that a text spells, or NULL if it spells none or is beyond the limit on values.
json_t *json_object_parse(const char *text, size_t size);

// JSON text that keeps every digit, which the caller frees.
char *json_text_of(const json_t *value);

#endif
