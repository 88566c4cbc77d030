#include "base/digest.h"

#include <string.h>

enum { LANES = 4, STRIPE = LANES * sizeof(uint64_t) };

// SplitMix64's output function. The format has its own, since wick_mix is free to change.
static uint64_t scatter(uint64_t x) {
  x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
  return x ^ x >> 31;
}

WICK_INLINE void absorb(uint64_t *lanes, const uint8_t *stripe, size_t size) {
  uint64_t words[LANES] = {0};
  memcpy(words, stripe, size);
  for (int i = 0; i < LANES; i++) lanes[i] = scatter(lanes[i] ^ words[i]);
}

static uint64_t digest_block(uint64_t before, const uint8_t *data, size_t size) {
  uint64_t lanes[LANES] = {before + 1, before + 2, before + 3, before + 4}, digest = size;
  size_t at = 0;
  for (; size - at >= STRIPE; at += STRIPE) absorb(lanes, data + at, STRIPE);
  if (at < size) absorb(lanes, data + at, size - at);
  for (int i = 0; i < LANES; i++) digest = scatter(digest ^ lanes[i]);
  return digest;
}

uint64_t wick_digest(uint64_t before, wick_bytes bytes) {
  for (size_t at = 0; at < bytes.size; at += WICK_DIGEST_BLOCK) {
    size_t left = bytes.size - at;
    before =
        digest_block(before, bytes.data + at, left < WICK_DIGEST_BLOCK ? left : WICK_DIGEST_BLOCK);
  }
  return before;
}
