// Refuses one request to any of Wick's arenas. An allocator sees only the few that need a new
// block. A program that uses this is linked with the options in REFUSAL_WRAPS.
#ifndef WICK_TESTS_REFUSAL_H
#define WICK_TESTS_REFUSAL_H

#include <stddef.h>

// Requests count from 1, so a `refused_request` of 0 refuses none.
extern size_t arena_requests, refused_request;

#endif
