// An output's elements, as text and as JSON.
#ifndef WICK_CLI_VALUES_H
#define WICK_CLI_VALUES_H

#include "io/labels.h"
#include "report/json.h"

// The most elements that are printed whole, put on one line, and given as JSON.
enum { MOST_PRINTED = 2048, MOST_ON_A_LINE = 16, MOST_IN_JSON = 16384 };

// In all of these, `names` is NULL unless the output holds class ids, none of them beyond it.

// Prints a tensor row by row. Of a large one it prints the ends, or how often each id occurs.
void values_print(const wick_value *tensor, const labels *names);

// One line for an output of any kind. The caller frees it.
char *values_in_brief(const wick_value *output, const labels *names);

// `value_as_json`, with exact "values" or null, and with "labels" or "label_counts".
json_t *output_as_json(const wick_value *output, const labels *names);

#endif
