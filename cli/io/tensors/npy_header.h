// The header of a .npy file: a magic string, a version, a length, and a Python dict as text.
#ifndef WICK_CLI_NPY_HEADER_H
#define WICK_CLI_NPY_HEADER_H

#include "io/file.h"
#include "io/tensors/array.h"

enum { NPY_STRING_CAPACITY = 32 };

typedef struct npy_header {
  char descr[NPY_STRING_CAPACITY];  // such as "<f4"
  bool is_column_major;
  size_t rank;
  int64_t sizes[MAX_RANK];
  size_t data_offset;  // within the file
} npy_header;

bool npy_header_read(const file_contents *file, npy_header *header);

#endif
