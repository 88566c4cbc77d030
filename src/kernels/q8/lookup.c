#include "kernels/q8/lookup.h"

#include <string.h>

#include "kernels/simd/names.h"

void wick_lookup_init(wick_lookup *table, const uint8_t *entries, int32_t x_zero, int32_t y_zero) {
  table->x_zero = (int16_t)x_zero;
  table->y_zero = (int16_t)y_zero;
  memcpy(table->entries, entries, WICK_LOOKUP_ENTRIES);
  for (int at = 0; at < WICK_LOOKUP_ENTRIES; at += 16) {
    for (int i = at; i < at + 16; i++)
      table->changes[i] = entries[i] ^ (at % 128 ? entries[i - 16] : 0);
  }
}

static void look_up_scalar(const wick_lookup *table, wick_dtype dtype, int64_t count, const void *x,
                           void *y) {
  for (int64_t i = 0; dtype == WICK_UINT8 && i < count; i++)
    ((uint8_t *)y)[i] = table->entries[((const uint8_t *)x)[i]];
  int x_zero = table->x_zero, y_zero = table->y_zero;
  for (int64_t i = 0; dtype == WICK_INT16 && i < count; i++) {
    ((int16_t *)y)[i] =
        (int16_t)(table->entries[(uint8_t)(((const int16_t *)x)[i] + x_zero)] - y_zero);
  }
}

#if WICK_X86

// A shuffle gives 0 for a negative index, so the changes up to an index's own 16 add up to its
// entry. Both halves of the table are searched, and the top bit chooses.
__attribute__((target("avx2"))) WICK_INLINE __m256i look_up_bytes(const wick_lookup *table,
                                                                  __m256i x) {
  __m256i index = _mm256_and_si256(x, _mm256_set1_epi8(127));
  __m256i halves[2] = {_mm256_setzero_si256(), _mm256_setzero_si256()};
  UNROLL for (int64_t at = 0; at < 128; at += 16) {
    UNROLL for (int64_t half = 0; half < 2; half++) {
      __m256i changes = _mm256_broadcastsi128_si256(
          _mm_loadu_si128((const __m128i *)(table->changes + 128 * half + at)));
      halves[half] = _mm256_xor_si256(halves[half], _mm256_shuffle_epi8(changes, index));
    }
    index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
  }
  return _mm256_blendv_epi8(halves[0], halves[1], x);
}

__attribute__((target("avx2"))) static void look_up_avx2(const wick_lookup *table, wick_dtype dtype,
                                                         int64_t count, const void *x, void *y) {
  const __m256i *from = x;
  __m256i *to = y, zero = _mm256_setzero_si256();
  __m256i x_zero = _mm256_set1_epi16(table->x_zero), y_zero = _mm256_set1_epi16(table->y_zero);
  for (; dtype == WICK_UINT8 && count >= 32; count -= 32)
    _mm256_storeu_si256(to++, look_up_bytes(table, _mm256_loadu_si256(from++)));
  for (; count >= 32; count -= 32, from += 2, to += 2) {
    __m256i found = look_up_bytes(
        table, _mm256_packus_epi16(_mm256_add_epi16(_mm256_loadu_si256(from), x_zero),
                                   _mm256_add_epi16(_mm256_loadu_si256(from + 1), x_zero)));
    _mm256_storeu_si256(to, _mm256_sub_epi16(_mm256_unpacklo_epi8(found, zero), y_zero));
    _mm256_storeu_si256(to + 1, _mm256_sub_epi16(_mm256_unpackhi_epi8(found, zero), y_zero));
  }
  _mm256_zeroupper();
  look_up_scalar(table, dtype, count, from, to);
}

#elif WICK_ARM

// An instruction searches 64 entries, and leaves the bytes alone whose index lies beyond them.
static void look_up_neon(const wick_lookup *table, wick_dtype dtype, int64_t count, const void *x,
                         void *y) {
  const uint8_t *from = x;
  uint8_t *to = y;
  uint8x16x4_t quarters[4];
  UNROLL for (int i = 0; i < 4; i++) quarters[i] = vld1q_u8_x4(table->entries + 64 * i);
  for (; dtype == WICK_UINT8 && count >= 16; count -= 16, from += 16, to += 16) {
    uint8x16_t index = vld1q_u8(from), found = vqtbl4q_u8(quarters[0], index);
    UNROLL for (int i = 1; i < 4; i++) found =
        vqtbx4q_u8(found, quarters[i], index ^ (uint8_t)(64 * i));
    vst1q_u8(to, found);
  }
  look_up_scalar(table, dtype, count, from, to);
}

#endif

wick_lookup_fn *const wick_look_up[WICK_ISA_COUNT] = {
    look_up_scalar,
#if WICK_X86
    look_up_avx2,
    look_up_avx2,
#elif WICK_ARM
    look_up_neon,
#elif WICK_WASM
    look_up_scalar,
#endif
};
