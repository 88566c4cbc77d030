// What one operand of the command line stands for: one input, or the many of a folder or an
// archive.
#ifndef WICK_CLI_SAMPLES_H
#define WICK_CLI_SAMPLES_H

#include "io/tensors/archive.h"

// A file or a scalar's text, or else an array or one row of it.
typedef struct sample {
  char *name;  // within its folder or archive; otherwise NULL
  char *text;
  const array *values;
  int64_t row;  // or -1
} sample;

typedef struct samples {
  sample *at;
  size_t count;
  bool is_folder;
  archive stored;
} samples;

// These start from zeros. Call `samples_free` after a failure too.
bool samples_find(const char *operand, const wick_value *wanted, samples *out);

// Adds the array, or each of its rows if it is a stack of what is `wanted`. It must outlive `out`.
void samples_add_array(const named_array *stored, const wick_value *wanted, samples *out);

// A copy of an array's sample, at the rank that is `wanted` if it is a row.
array sample_values(const sample *self, const wick_value *wanted);

void samples_free(samples *self);

#endif
