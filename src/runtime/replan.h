// A scalar or an element that changes from run to run, such as a language model's position, seldom
// changes a shape. A plan then stays, and only the few steps that follow such values are redone.
#ifndef WICK_RUNTIME_REPLAN_H
#define WICK_RUNTIME_REPLAN_H

#include "runtime/plan.h"

// Brings a plan up to date with inputs of the same shapes as before. If that needs more than new
// scalars and new offsets into inputs and constants, it returns false, and the plan is unusable
// until it has been planned afresh.
bool wick_replan(wick_plan *plan);

#endif
