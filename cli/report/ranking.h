// Prints a classifier's best classes.
#ifndef WICK_CLI_RANKING_H
#define WICK_CLI_RANKING_H

#include "io/labels.h"
#include "report/json.h"
#include "wick/wick.h"

// Checks that `scores`, which may be NULL, holds a score for each class. `names` may be all zero.
bool ranking_check(const wick_value *scores, const labels *names);

// Prints a table for each row of scores that passed the check.
void ranking_print(const wick_value *scores, const labels *names, size_t top);
json_t *ranking_as_json(const wick_value *scores, const labels *names, size_t top);

#endif
