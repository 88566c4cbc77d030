// A .bpte bundle: a whole .pte file, and test cases for its methods.
#ifndef WICK_FORMATS_BPTE_H
#define WICK_FORMATS_BPTE_H

#include "formats/reader.h"

typedef struct wick_bpte_values {
  wick_value *at;  // a tensor's data is whole and aligned, and lies in the file
  size_t count;
} wick_bpte_values;

typedef struct wick_bpte_case {
  wick_bpte_values inputs, outputs;  // a case that is only for timing has no outputs
} wick_bpte_case;

typedef struct wick_bpte_suite {
  const char *method;
  wick_bpte_case *cases;
  size_t case_count;
} wick_bpte_suite;

typedef struct wick_bpte {
  wick_bpte_suite *suites;
  size_t suite_count;
} wick_bpte;

static inline bool wick_is_bpte(wick_bytes file) { return wick_bytes_have(file, 4, "BP08"); }

// Finds the .pte file, without reading the test cases.
wick_status wick_bpte_program(wick_bytes bundle, wick_bytes *program, wick_error *error);

// Reads the test cases of a bundle that starts on a multiple of 8 bytes.
wick_status wick_bpte_read(wick_bytes bundle, wick_arena *arena, wick_bpte *bpte,
                           wick_error *error);

#endif
