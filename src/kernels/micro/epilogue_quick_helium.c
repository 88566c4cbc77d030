// The rule of wick_quick_channel, whose entries here hold a shift to the left, of 24 less the one
// to the right. That saturates, and leaves the quantized value, clamped to int8, in the top byte.
#include "kernels/micro/epilogue_helium.h"

#if WICK_HAS_HELIUM
#define QUICK_LOAD EPILOGUE_LOAD("q4") EPILOGUE_LOAD("q5") EPILOGUE_LOAD("q6") EPILOGUE_LOAD("q7")
#define QUICK_MULTIPLY "vadd.i32 q0, q0, q4\n vqrdmulh.s32 q0, q0, q5\n"
#define QUICK_BREAK_TIE "vshr.s32 q1, q0, #31\n vadd.i32 q0, q0, q1\n"
#define QUICK_SHIFT "vadd.i32 q0, q0, q6\n vqshl.s32 q0, q0, q7\n vshr.s32 q0, q0, #24\n"

EPILOGUE_HELIUM(quick_round_signed, "", QUICK_LOAD, QUICK_MULTIPLY QUICK_BREAK_TIE QUICK_SHIFT)
EPILOGUE_HELIUM(quick_round_positive, "", QUICK_LOAD, QUICK_MULTIPLY QUICK_SHIFT)

WICK_MICRO void wick_epilogue_quick_helium(const void *constants, const wick_sums *sums) {
  const wick_epilogue_range *range = constants;
  const int32_t *entries = (const int32_t *)(range + 1) + sums->first_channel * 4;
  (quick_drops_negatives(range) ? quick_round_positive : quick_round_signed)(range, entries, sums);
  for (int32_t p = 0; quick_is_narrow(range) && p < sums->pixels; p++)
    quick_narrow(range, sums->output + p * sums->output_stride, sums->channels);
}
#endif
