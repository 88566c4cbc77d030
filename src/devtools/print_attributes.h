// A node's attributes as text. Those that have their default are left out.
#ifndef WICK_DEVTOOLS_PRINT_ATTRIBUTES_H
#define WICK_DEVTOOLS_PRINT_ATTRIBUTES_H

#include <stdio.h>

#include "ops/core/op.h"

void wick_print_attributes(FILE *out, const wick_step *step);

#endif
