// Tells AddressSanitizer which parts of Wick's own blocks are in use. Other builds do nothing.
#ifndef WICK_BASE_POISON_H
#define WICK_BASE_POISON_H

#ifdef WICK_POISONS
#include <sanitizer/asan_interface.h>
#define WICK_POISON(address, bytes) __asan_poison_memory_region(address, bytes)
#define WICK_UNPOISON(address, bytes) __asan_unpoison_memory_region(address, bytes)
#define WICK_RED_ZONE 16
#else
#define WICK_POISON(address, bytes) ((void)0)
#define WICK_UNPOISON(address, bytes) ((void)0)
#define WICK_RED_ZONE 0
#endif

#endif
