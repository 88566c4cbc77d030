// The runs that a command's operands ask for. Several lists of samples go in step, and a lone
// sample serves every run.
#ifndef WICK_CLI_BATCH_H
#define WICK_CLI_BATCH_H

#include "io/inputs.h"
#include "io/samples.h"

typedef struct batch {
  const arguments *given;
  const wick_method *method;
  samples *lists;       // for each input
  input_shape *shapes;  // likewise
  archive shared;       // an .npz that holds all the inputs
  size_t run_count;
  const samples *names;  // the list that names the runs, or NULL if there is just one
} batch;

// Whether there is an operand for each input, or one archive or --text for them all.
bool batch_fits(const arguments *given, const wick_method *method);

// Call `batch_close` after a failure too, and `inputs_free` after any `batch_read`.
bool batch_open(const arguments *given, const wick_model *model, wick_options options,
                const wick_method *method, batch *out);
bool batch_read(const batch *self, size_t run, inputs *out);
void batch_close(batch *self);

#endif
