
#include "transforms/rewrites.h"

#define SWEEP(pass) {WICK_SWEEP(pass)},
#define SWEEP_MAKING(pass, op) {WICK_SWEEP(pass), .makes = &wick_op_##op},
#define SWEEP_REQUIRED(pass) {WICK_SWEEP(pass), .is_required = true},
#define WHOLE(pass) {WICK_PASS(pass)},
const wick_pass wick_transforms[] = {
    {.name = "import", .is_required = true},  // does nothing, so that tools can name the start
#include "transforms/passes.def"
    {0}};
