// Tensors that own their memory.
#ifndef WICK_CLI_ARRAY_H
#define WICK_CLI_ARRAY_H

#include <stdbool.h>

#include "wick/wick.h"

enum { MAX_RANK = 16 };

typedef struct array {
  wick_dtype dtype;
  size_t rank;
  int64_t sizes[MAX_RANK];
  int64_t strides[MAX_RANK];  // in elements
  void *data;                 // dense; the owner frees it
} array;

size_t array_count(const array *self);

// Sets the strides for the sizes, and takes zeroed memory.
void array_allocate(array *self, bool is_column_major);

// A zeroed array with a tensor's dtype, shape and layout.
array array_like(const wick_value *tensor);

// A row-major copy of a tensor in any layout, cast to `dtype`.
array array_copy(const wick_value *tensor, wick_dtype dtype);

// A view that lives as long as the array stays where it is.
wick_value array_value(const array *self);

// Whether a file's bytes are just those of an array of this dtype and shape.
bool array_check_size(const char *path, const array *values, size_t stored_bytes);

// Copies in all its elements, whose bytes are in the order '<' or '>', or else this machine's.
void array_fill(array *out, const uint8_t *from, char order);
char native_order(void);

// A tensor's numbers in row-major order, with both parts of a complex one. The owner frees `at`.
typedef struct reals {
  double *at;
  size_t count, per_element;
} reals;
reals reals_of(const wick_value *tensor);

bool dtype_is_complex(wick_dtype dtype);
bool dtype_is_float(wick_dtype dtype);

#endif
