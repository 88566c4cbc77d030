// The memory planner: gives offsets in one workspace to allocations whose lifetimes are known.
#ifndef WICK_RUNTIME_ALLOCATIONS_H
#define WICK_RUNTIME_ALLOCATIONS_H

#include "base/memory.h"

// Time 0 is before the first step, and time i + 1 is step i. A need of no bytes takes no place.
typedef struct wick_need {
  int64_t bytes;
  int32_t first, last;
} wick_need;

typedef struct wick_allocation {
  wick_need room;
  int64_t offset;
} wick_allocation;

typedef struct wick_allocations {
  int32_t count, times;
  wick_need *needs;  // the caller's to fill
  wick_allocation *allocations;
  int64_t total_bytes;
  // Working memory, so that placing again allocates nothing.
  int32_t *starting, *ending, *next_starting, *next_ending;
  struct wick_gap *gaps;
} wick_allocations;

bool wick_allocations_init(wick_allocations *allocations, wick_arena *arena, int32_t count,
                           int32_t times);

// Gives each need an allocation. If they all fit the allocations they have, nothing moves.
void wick_allocations_place(wick_allocations *allocations);

// Whether the needs have fallen to half of their allocations, in total or at the largest.
bool wick_allocations_are_loose(const wick_allocations *allocations);

// Makes the next placing start afresh.
void wick_allocations_forget(wick_allocations *allocations);

#endif
