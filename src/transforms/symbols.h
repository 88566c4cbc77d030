// Symbols for dynamic sizes. The graph's shapes stand at their upper bounds, and two sizes with
// equal bounds may differ in a run. They are equal only if their symbols are.
//
// A symbol is the value of a size when each unknown is given a random number, modulo a prime. Equal
// polynomials then have equal symbols, however a model writes them. Sizes that meet in a broadcast
// or an expand with equal bounds count as equal, as torch.export requires of a model's inputs.
//
// The pass infer_symbols finds them. A value that is made after it has sizes that equal no others.
#ifndef WICK_TRANSFORMS_SYMBOLS_H
#define WICK_TRANSFORMS_SYMBOLS_H

#include "ir/graph.h"

// A value's shape, with sizes that are only good for comparing. A size that is the same in every
// run is itself.
wick_tensor wick_symbolic_shape(const wick_ir_value *value);

// `dim` may count from the end.
int64_t wick_symbolic_size(const wick_ir_value *value, int dim);
bool wick_size_is_fixed(const wick_ir_value *value, int dim);

#endif
