// For `wick check`: every reason why a file does not load, or warnings about one that does.
#ifndef WICK_DEVTOOLS_DIAGNOSE_H
#define WICK_DEVTOOLS_DIAGNOSE_H

#include "wick/wick.h"

typedef void wick_problem_report(void *context, const char *problem, const char *remedy);

// Reports missing operators, back ends and weights, and each kind of call that an operator refuses
// at the shapes that the file declares. A file that cannot be read has no such problems.
void wick_tools_problems(const wick_source *source, const wick_options *options,
                         wick_problem_report *report, void *context);

// Reports each buffer whose first values the exporter dropped. That does no harm if they were
// zeros, which the file does not tell.
void wick_tools_warnings(const wick_model *model, wick_problem_report *report, void *context);

#endif
