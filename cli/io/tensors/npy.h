// NumPy's .npy format, versions 1 to 3.
#ifndef WICK_CLI_NPY_H
#define WICK_CLI_NPY_H

#include <stdio.h>

#include "host/atomic_file.h"
#include "io/tensors/npy_header.h"

#define NPY_MAGIC "\x93NUMPY"

// NumPy saves the dtypes that it lacks, such as bfloat16, as nameless bytes. Those are taken to be
// of the `expected` dtype. Any other array keeps its own.
bool npy_read(const file_contents *file, wick_dtype expected, array *out);

// The same checks from the `head` of a file, for one that is read in parts. `out` gets no data.
bool npy_read_shape(const file_contents *head, size_t file_bytes, wick_dtype expected,
                    npy_header *header, array *out);

// `dtype` if NumPy has it, or else a wider one that holds its values exactly.
wick_dtype npy_storable_dtype(wick_dtype dtype);

// Writes a row-major array of a storable dtype. A failure shows in `ferror`.
void npy_write(const array *values, FILE *stream);

// A file of arrays of one dtype and shape, stacked along a new first axis as they come.
typedef struct npy_stack {
  wick_atomic_file file;  // the owner opens and closes it
  array whole;            // without data; of rank 0 before the first array
} npy_stack;

// False if `values` is unlike those before, or has no axis to spare.
bool npy_stack_add(npy_stack *self, const array *values);

// Puts the count into the header. Gives 0 or an errno.
int npy_stack_finish(npy_stack *self);

// Whether `npy_write` wrote a file's header. NumPy and others put spaces where it puts none.
bool npy_is_own(const char *path);

#endif
