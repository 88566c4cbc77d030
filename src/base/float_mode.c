#include "base/float_mode.h"

#include "base/platform.h"

// Each branch gives the word that holds the mode, and the mode's bits in it.
#if defined(__x86_64__) && defined(__GNUC__)

// MXCSR's FTZ, rounding and DAZ. Above them is the x87's rounding, which some C libraries consult.
enum { MODE_BITS = 0x0C00E040 };

static uint32_t read_control(void) {
  uint16_t x87 = 0;
  __asm__ volatile("fnstcw %0" : "=m"(x87));
  return (uint32_t)x87 << 16 | (__builtin_ia32_stmxcsr() & 0xFFFF);
}

static void write_control(uint32_t word) {
  uint16_t x87 = (uint16_t)(word >> 16);
  __asm__ volatile("fldcw %0" : : "m"(x87));
  __builtin_ia32_ldmxcsr(word & 0xFFFF);
}

#elif defined(__aarch64__) && defined(__GNUC__)

enum { MODE_BITS = 0x07C80003 };  // FPCR's AHP, DN, FZ, rounding, FZ16, AH and FIZ

static uint32_t read_control(void) {
  uint64_t word = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(word));
  return (uint32_t)word;
}

static void write_control(uint32_t word) {
  __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)word));
}

#elif defined(__arm__) && defined(__ARM_FP) && defined(__GNUC__)

enum { MODE_BITS = 0x07C80000 };  // FPSCR's AHP, DN, FZ, rounding and FZ16

static uint32_t read_control(void) {
  uint32_t word = 0;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(word));
  return word;
}

static void write_control(uint32_t word) { __asm__ volatile("vmsr fpscr, %0" : : "r"(word)); }

#elif WICK_WINDOWS

#include <float.h>

enum { MODE_BITS = _MCW_DN | _MCW_RC };

static uint32_t read_control(void) {
  unsigned word = 0;
  _controlfp_s(&word, 0, 0);
  return word;
}

static void write_control(uint32_t word) { _controlfp_s(&(unsigned){0}, word, MODE_BITS); }

#elif WICK_POSIX

#include <fenv.h>

enum { MODE_BITS = INT32_MAX };

static uint32_t read_control(void) { return (uint32_t)(fegetround() ^ FE_TONEAREST); }
static void write_control(uint32_t word) { fesetround((int)word ^ FE_TONEAREST); }

#else  // WebAssembly has one mode, and so has a core that computes floats in software

enum { MODE_BITS = 0 };

static uint32_t read_control(void) { return 0; }
static void write_control(uint32_t word) { (void)word; }

#endif

wick_float_mode wick_float_mode_get(void) { return read_control() & MODE_BITS; }

wick_float_mode wick_float_mode_swap(wick_float_mode mode) {
  uint32_t word = read_control(), before = word & MODE_BITS;
  if (before != mode) write_control(word ^ before ^ mode);  // a write may drain the pipeline
  return before;
}
