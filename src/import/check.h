// Finds what a file needs that Wick lacks, before any of it is imported.
#ifndef WICK_IMPORT_CHECK_H
#define WICK_IMPORT_CHECK_H

#include "import/import.h"

typedef struct wick_problem_listener {
  void (*report)(void *context, const char *problem, const char *remedy);
  void *context;
} wick_problem_listener;

// Checks one method, or with NULL all. Fails with the first back end that Wick cannot run or fault
// of the exporter, or else with all the operators that Wick lacks. A `listener` hears of every one
// of these, perhaps more than once.
wick_status wick_import_check(const wick_import *import, const wick_pte_method *method,
                              const wick_problem_listener *listener, wick_arena *arena,
                              wick_error *error);

#endif
