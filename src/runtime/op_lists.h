// Joins the users' lists of operators and the built-in ones into the list that names are found in.
#ifndef WICK_RUNTIME_OP_LISTS_H
#define WICK_RUNTIME_OP_LISTS_H

#include "ops/core/op.h"
#include "wick/op.h"

// Checks and copies the operators, and gives them followed by the built-in ones. `lists` may be
// NULL.
wick_status wick_op_lists_read(const wick_operator *const *const *lists, wick_arena *arena,
                               const wick_op *const **ops, wick_error *error);

#endif
