// Prints a classifier's best classes.
#ifndef WICK_CLI_RANKING_H
#define WICK_CLI_RANKING_H

#include "io/labels.h"
#include "report/json.h"
#include "wick/wick.h"

// Whether `scores` holds a score for each class. `names` may be all zero.
bool ranking_fits(const wick_value *scores, const labels *names);

// The same for the output at `index`, which may be NULL, with a report if it does not.
bool ranking_check(const wick_value *scores, size_t index, const labels *names);

// Prints a table for each row of scores that passed the check.
void ranking_print(const wick_value *scores, const labels *names, size_t top);
json_t *ranking_as_json(const wick_value *scores, const labels *names, size_t top);

// The same on one line, which the caller frees.
char *ranking_in_brief(const wick_value *scores, const labels *names, size_t top);

#endif
