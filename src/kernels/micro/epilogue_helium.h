// The loops of a wick_epilogue_fn on Helium, over groups of four channels. `LOAD` puts a group's
// entries into q4 to q7, and `ROUND` turns the sums in q0 into quantized values, with q1 to spare.
// q2 and q3 keep what `START` leaves in them.
#ifndef WICK_KERNELS_MICRO_EPILOGUE_HELIUM_H
#define WICK_KERNELS_MICRO_EPILOGUE_HELIUM_H

#include "kernels/micro/fixed_point.h"
#include "kernels/micro/tiles.h"

// clang-format off
#define EPILOGUE_HELIUM(name, START, LOAD, ROUND)                                                    \
  static void name(const wick_epilogue_range *range, const int32_t *entries, const wick_sums *sums) {\
    const int32_t *at = sums->at;                                                                  \
    int8_t *output = sums->output;                                                                 \
    int32_t left = sums->channels, from, to;                                                       \
    __asm__ volatile(                                                                              \
        START                                                                                      \
        "cmp %[pixels], #1\n"                                                                      \
        "bne 2f\n"                                                                                 \
        "dlstp.32 lr, %[left]\n"                                                                   \
        "1: vldrw.32 q0, [%[at]], #16\n" LOAD ROUND                                                \
        "vstrb.32 q0, [%[output]], #4\n"                                                           \
        "letp lr, 1b\n"                                                                            \
        "b 6f\n"                                                                                   \
        "2:\n" LOAD                                                                                \
        "mov %[from], %[at]\n"                                                                     \
        "mov %[to], %[output]\n"                                                                   \
        "subs %[left], #4\n"                                                                       \
        "blt 4f\n"                                                                                 \
        "dls lr, %[pixels]\n"                                                                      \
        "3: vldrw.32 q0, [%[from]], #128\n" ROUND                                                  \
        "vstrb.32 q0, [%[to]]\n"                                                                   \
        "add %[to], %[to], %[stride]\n"                                                            \
        "le lr, 3b\n"                                                                              \
        "add %[at], %[at], #16\n"                                                                  \
        "add %[output], %[output], #4\n"                                                           \
        "bne 2b\n"                                                                                 \
        "b 6f\n"                                                                                   \
        "4: adds %[left], #4\n" /* the last group is not whole */                                  \
        "vctp.32 %[left]\n"                                                                        \
        "dls lr, %[pixels]\n"                                                                      \
        "5: vldrw.32 q0, [%[from]], #128\n" ROUND                                                  \
        "vpst\n vstrbt.32 q0, [%[to]]\n"                                                           \
        "add %[to], %[to], %[stride]\n"                                                            \
        "le lr, 5b\n"                                                                              \
        "6:"                                                                                       \
        : [at] "+r"(at), [output] "+l"(output), [entries] "+r"(entries), [left] "+r"(left),        \
          [from] "=&r"(from), [to] "=&l"(to)                                                       \
        : [pixels] "r"(sums->pixels), [stride] "r"(sums->output_stride), [range] "r"(range)        \
        : "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7", "p0", "lr", "cc", "memory");             \
  }
// clang-format on

#define EPILOGUE_LOAD(vector) "vldrw.32 " vector ", [%[entries]], #16\n"

#endif
