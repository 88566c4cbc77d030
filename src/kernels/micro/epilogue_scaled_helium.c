// The bounds are whole numbers, so they may as well clamp after the rounding, which saturates.
#include "kernels/micro/epilogue_helium.h"

#if WICK_HAS_HELIUM_FLOAT
#define SCALED_SPREAD(vector, offset) \
  "ldr %[to], [%[range], #" offset "]\n vdup.32 " vector ", %[to]\n"

EPILOGUE_HELIUM(scaled_round,
                SCALED_SPREAD("q7", "0") SCALED_SPREAD("q2", "4") SCALED_SPREAD("q3", "8"),
                EPILOGUE_LOAD("q4") EPILOGUE_LOAD("q5") EPILOGUE_LOAD("q6"),
                "vadd.i32 q0, q0, q4\n"
                "vcvt.f32.s32 q0, q0\n"
                "vmul.f32 q0, q0, q5\n"
                "vadd.f32 q0, q0, q6\n"
                "vcvtn.s32.f32 q0, q0\n"
                "vqadd.s32 q0, q0, q7\n"
                "vmax.s32 q0, q0, q2\n"
                "vmin.s32 q0, q0, q3\n")

WICK_MICRO void wick_epilogue_scaled_helium(const void *constants, const wick_sums *sums) {
  const wick_epilogue_range *range = constants;
  scaled_round(range, (const int32_t *)(range + 1) + sums->first_channel * 3, sums);
}
#endif
