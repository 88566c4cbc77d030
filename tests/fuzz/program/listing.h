// A program as text, which a fuzzer can change at will and a person can read. Each line is a
// statement, and words are parted by spaces:
//
//   aten::add.out ARG... -> OUTPUT...   a call; the arrow is optional
//   let ARG                             names a value
//   move ARG ARG | free ARG | jump ARG INSTRUCTION | return ARG...
//   resize FROM TO INPUT DIM ...        one more run, with those sizes of dynamic inputs changed;
//                                       an INPUT or DIM that is negative or left off means each
//   machine ISA WORKERS POLLS           POLLS picks where one more run is cancelled
//
//   ARG      3 | 0.5 | nan | True | None | 'text | [ ARG... ] | TENSOR
//            %N       the Nth latest result or `let`, from 0
//            ?3       an integer input
//   TENSOR   { ROLE DTYPE ^ORDER SIZE... ~ LOW HIGH PATTERN... }, or = VALUE... for the elements in
//   turn PATTERN  hole | sparse | outlier | and the others of elements.h ROLE     input | dynamic |
//   constant | state | shared OUTPUT   DTYPE | ^ORDER | @OFFSET, which hold for the outputs that
//   follow;
//            %N, to write to that value; or a TENSOR, to declare just that
//   ORDER    the number of a permutation, where 0 is row-major
//
// Any text gives a well-formed file. Each call is first made by name, which tells its outputs'
// shapes, and is left out if that fails. A result that nothing reads is returned.
#ifndef WICK_FUZZ_LISTING_H
#define WICK_FUZZ_LISTING_H

#include "formats/pte.h"
#include "ops/core/op.h"
#include "wick/op.h"

enum { LISTING_MOST_RUNS = 4, LISTING_MOST_CHANGES = 4 };

typedef struct listing_resize {
  struct listing_change {
    int64_t from, to, input, dim;
  } changes[LISTING_MOST_CHANGES];
  size_t count;
} listing_resize;

typedef struct listing_value {
  wick_value now;  // as the calls by name left it; a tensor may lack its data
  bool is_dynamic, is_read, is_result;
} listing_value;

typedef struct listing {
  wick_arena *arena;
  wick_caller *caller;
  wick_pte_method method;
  listing_value *values;  // beside the method's
  wick_pte_indices named;
  listing_resize resizes[LISTING_MOST_RUNS];
  size_t resize_count, workers;
  int64_t polls;
  const char *isa;
  bool is_random;
} listing;

// The method has no instructions if the text has no call that can be made.
void listing_read(listing *self, wick_bytes text);
void listing_close(listing *self);

// What a declared size of a dynamic input, or an integer input, is in run `turn`.
int64_t listing_resized(const listing *self, size_t turn, size_t input, int dim, int64_t size);

// How many of a call's outputs have a slot of their own in a file.
size_t listing_result_count(const wick_op *op, const char *name);

void listing_order_from_number(uint64_t number, int rank, int *order);
uint64_t listing_order_number(int rank, const int *order);

// -1 for any other word.
wick_dtype listing_dtype(const char *word);

#endif
