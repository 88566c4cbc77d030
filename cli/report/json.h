// JSON output, which needs Jansson. Code that builds a `json_t` goes under `#ifdef WICK_HAS_JSON`.
#ifndef WICK_CLI_JSON_H
#define WICK_CLI_JSON_H

#include <stdbool.h>

#include "devtools/watch.h"

// Fails, naming what to install, in a build without Jansson.
bool check_json_support(void);

#ifdef WICK_HAS_JSON
#include <jansson.h>

// A JSON string from text that need not be UTF-8.
json_t *sanitized_json_string(const char *text);

json_t *text_as_json(const char *text);  // the same, or null for NULL

// Null for a number that JSON lacks.
json_t *real_as_json(double number);

json_t *shape_as_json(const wick_value *value);  // null for a scalar
json_t *value_as_json(const wick_value *value);  // without a tensor's elements
json_t *step_as_json(const wick_step_info *step);
json_t *result_as_json(const wick_result *result);

// Prints and releases `value`. NULL, which is how Jansson fails to build one, is a failure.
bool print_json(json_t *value);

// The same on one line, between two texts, and with all the digits of each number.
bool print_json_line(const char *before, json_t *value, const char *after);
#else
typedef struct json_t json_t;  // for pointers that stay NULL
#endif

#endif
