// Small things that every layer uses.
#ifndef WICK_BASE_COMMON_H
#define WICK_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wick/wick.h"

#if defined(__GNUC__)
#define WICK_INLINE static inline __attribute__((always_inline))
#elif defined(_MSC_VER)
#define WICK_INLINE static __forceinline
#else
#define WICK_INLINE static inline
#endif

#if defined(__GNUC__) && defined(__clang__)
#define WICK_NOINLINE __attribute__((noinline))
#elif defined(__GNUC__)
#define WICK_NOINLINE __attribute__((noinline, noclone))
#else
#define WICK_NOINLINE
#endif

// MinGW would check a format against old Windows' printf, not the one that it links.
#if defined(__GNUC__) && !defined(__MINGW32__)
#define WICK_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#else
#define WICK_PRINTF(format_index, first)
#endif

#define WICK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Set in a firmware's build of the loader in src/mcu_loader, which leaves out what it cannot use.
#ifndef WICK_DEVICE
#define WICK_DEVICE 0
#endif

// The alignment of every tensor, packed weight and scratch area that Wick places: a cache line.
#define WICK_ALIGNMENT 64

static inline int64_t wick_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t wick_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t wick_clamp(int64_t x, int64_t low, int64_t high) {
  return wick_min(wick_max(x, low), high);
}
static inline int64_t wick_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t wick_round_up(int64_t a, int64_t b) { return wick_ceil_div(a, b) * b; }

// Sums and products of sizes stop here, far above any real one, so that they never overflow and
// one comparison at the end finds that they were too large.
#define WICK_HUGE ((int64_t)1 << 60)

static inline int64_t wick_size_add(int64_t a, int64_t b) { return wick_min(a + b, WICK_HUGE); }
static inline int64_t wick_size_mul(int64_t a, int64_t b) {
  if ((a | b) < ((int64_t)1 << 30)) return a * b;
  return b != 0 && a > WICK_HUGE / b ? WICK_HUGE : a * b;
}

#endif
