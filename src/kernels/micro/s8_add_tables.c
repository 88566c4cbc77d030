// An addition that looks each operand's term up, since scaling it costs more than all the rest.
#include "kernels/micro/quick_dsp.h"

#if WICK_HAS_DSP
#if WICK_HAS_HELIUM
// A saturating shift to the left leaves the clamped quantized value in the top byte.
static void add_tables_run(const int32_t *terms, const wick_quick_channel *quick, const uint8_t *a,
                           const uint8_t *b, int8_t *y, int32_t count) {
  __asm__ volatile(
      "vdup.32 q3, %[left]\n"
      "wlstp.32 lr, %[count], 2f\n"
      "1: vldrb.u32 q2, [%[a]], #4\n"
      "vldrw.u32 q0, [%[a_terms], q2, uxtw #2]\n"
      "vldrb.u32 q2, [%[b]], #4\n"
      "vldrw.u32 q1, [%[b_terms], q2, uxtw #2]\n"
      "vadd.i32 q0, q0, q1\n"
      "vqrdmulh.s32 q0, q0, %[multiplier]\n"
      "vshr.s32 q1, q0, #31\n"
      "vadd.i32 q0, q0, %[addend]\n"
      "vadd.i32 q0, q0, q1\n"
      "vqshl.s32 q0, q0, q3\n"
      "vshr.s32 q0, q0, #24\n"
      "vstrb.32 q0, [%[y]], #4\n"
      "letp lr, 1b\n"
      "2:"
      : [a] "+l"(a), [b] "+l"(b), [y] "+l"(y)
      : [a_terms] "r"(terms), [b_terms] "r"(terms + 256), [multiplier] "r"(quick->multiplier),
        [addend] "r"(quick->addend), [left] "r"(24 - quick->shift), [count] "r"(count)
      : "q0", "q1", "q2", "q3", "lr", "memory");
}
#else
static void add_tables_run(const int32_t *terms, const wick_quick_channel *quick, const uint8_t *a,
                           const uint8_t *b, int8_t *y, int32_t count) {
  const int32_t *b_terms = terms + 256;
  int32_t multiplier = quick->multiplier, addend = quick->addend, shift = quick->shift;
  __asm__("" : "+r"(b_terms));  // or each index gets 256 added
  for (const int8_t *end = y + count; y != end;)
    *y++ = quick_dsp_requantize(terms[*a++] + b_terms[*b++], multiplier, addend, shift);
}
#endif

WICK_MICRO void wick_s8_add_tables(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_epilogue_range *range = layer->constants;
  add_tables_run(layer->weights, (const wick_quick_channel *)(range + 1), band->input, band->other,
                 band->output, band->row_count);
  if (quick_is_narrow(range)) quick_narrow(range, band->output, band->row_count);
}
#endif
