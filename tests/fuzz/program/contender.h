// A listing's file, loaded with or without the passes, and run on the listing's inputs.
#ifndef WICK_FUZZ_CONTENDER_H
#define WICK_FUZZ_CONTENDER_H

#include "guard.h"
#include "harness.h"
#include "program/listing.h"
#include "program/noise.h"

typedef struct contender {
  fuzz_setup setup;
  wick_model *model;
  wick_session *session;
  fuzz_guard guard;
  wick_error error;
  bool uses_tools;  // before each run
} contender;

// It must be closed even if this fails.
wick_status contender_open(contender *self, const listing *program, const wick_source *file,
                           bool optimizes);
void contender_close(contender *self);

enum { MOST_INPUTS = 64 };
size_t contender_input_count(const listing *program);

// Input `i` of a run. Its sizes lie in `t`, and the caller frees its data.
wick_value contender_input(const listing *program, size_t i, size_t turn, noise *shaker,
                           wick_tensor *t);

// Run 0 has the declared sizes, and so has the last, for which the others may have left state.
// `shaker` may be NULL, or else adds noise to the inputs.
wick_status contender_run(contender *self, const listing *program, size_t turn, noise *shaker);

#endif
