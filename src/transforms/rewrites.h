// The transforms, which turn an imported graph into the neutral IR, and what they all use. A back
// end may run them again in its own list.
#ifndef WICK_TRANSFORMS_REWRITES_H
#define WICK_TRANSFORMS_REWRITES_H

#include "ir/build.h"
#include "ir/pass.h"
#include "ops/ops.h"
#include "transforms/match.h"

extern const wick_pass wick_transforms[];

#define SWEEP(pass) wick_visit wick_##pass;
#define SWEEP_MAKING(pass, op) SWEEP(pass)
#define SWEEP_REQUIRED(pass) SWEEP(pass)
#define WHOLE(pass) wick_status wick_##pass(wick_graph *graph);
#include "transforms/passes.def"
#undef WHOLE
#undef SWEEP
#undef SWEEP_MAKING
#undef SWEEP_REQUIRED

// These hold on every device too, but must wait until a back end's layers have taken what they can.
wick_visit wick_fuse_elementwise, wick_lower_batch_norms;

#endif
