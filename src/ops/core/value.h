// An operand as the public API shows it.
#ifndef WICK_OPS_CORE_VALUE_H
#define WICK_OPS_CORE_VALUE_H

#include "ops/core/op.h"

// The value points into the operand. A list gives None.
wick_value wick_value_of(const wick_operand *operand);

// A number or a string as an operand. Any other kind gives None.
wick_operand wick_scalar_of(const wick_value *value);

#endif
