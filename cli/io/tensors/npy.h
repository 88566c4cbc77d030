// NumPy's .npy format, versions 1 to 3.
#ifndef WICK_CLI_NPY_H
#define WICK_CLI_NPY_H

#include <stdio.h>

#include "io/file.h"
#include "io/tensors/array.h"

#define NPY_MAGIC "\x93NUMPY"

// NumPy saves the dtypes that it lacks, such as bfloat16, as nameless bytes. Those are taken to be
// of the `expected` dtype. Any other array keeps its own.
bool npy_read(const file_contents *file, wick_dtype expected, array *out);

// `dtype` if NumPy has it, or else a wider one that holds its values exactly.
wick_dtype npy_storable_dtype(wick_dtype dtype);

// Writes a row-major array of a storable dtype. A failure shows in `ferror`.
void npy_write(const array *values, FILE *stream);

// Whether `npy_write` wrote a file's header. NumPy and others put spaces where it puts none.
bool npy_is_own(const char *path);

#endif
