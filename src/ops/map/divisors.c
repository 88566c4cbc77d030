// The greatest common divisor and the least common multiple. Neither is negative unless it wraps.
#include "ops/core/map.h"
#include "ops/ops.h"

static uint64_t magnitude(int64_t x) { return x < 0 ? 0 - (uint64_t)x : (uint64_t)x; }

static uint64_t gcd(uint64_t a, uint64_t b) {
  while (b) {
    uint64_t left = a % b;
    a = b;
    b = left;
  }
  return a;
}

// PyTorch takes the magnitude after the product has wrapped, in 32 bits for the narrower types.
static uint64_t lcm(const wick_call *call, uint64_t a, uint64_t b) {
  uint64_t product = a ? a / gcd(a, b) * b : 0;
  return magnitude(wick_out(call, 0)->dtype == WICK_INT64 ? (int64_t)product : (int32_t)product);
}

WICK_LOOP(gcd_i64, int64_t, gcd(magnitude(a), magnitude(b)))
WICK_LOOP(lcm_i64, int64_t, lcm(chunk->call, magnitude(a), magnitude(b)))

#define DIVISORS(name) \
  WICK_MAP_OP(name, "TT", .dtypes = WICK_INTEGERS, .passes = 100, .loops.i64 = name##_i64)

DIVISORS(gcd);
DIVISORS(lcm);
