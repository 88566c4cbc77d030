#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#if WICK_X86
#include <cpuid.h>
#elif WICK_ARM && defined(__linux__)
#include <sys/auxv.h>
#elif WICK_ARM && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

// A value of WICK_CPU, and the best that it allows. An instruction set has its first cap's name.
typedef struct cpu_cap {
  const char *name;
  wick_isa isa;
  wick_dot dot;
} cpu_cap;

static const cpu_cap caps[] = {
    {"scalar", WICK_ISA_SCALAR, WICK_DOT_SCALAR},
#if WICK_X86
#define CAP_NAMES "scalar, avx2, avxvnni or avx512"
    {"avx2", WICK_ISA_AVX2, WICK_DOT_AVX2},
    {"avxvnni", WICK_ISA_AVX2, WICK_DOT_AVXVNNI},
    {"avx512", WICK_ISA_AVX512, WICK_DOT_AVX512VNNI},
#elif WICK_ARM
#define CAP_NAMES "scalar, neon, dotprod or i8mm"
    {"neon", WICK_ISA_NEON, WICK_DOT_NEON},
    {"dotprod", WICK_ISA_NEON, WICK_DOT_DOTPROD},
    {"i8mm", WICK_ISA_NEON, WICK_DOT_I8MM},
#elif WICK_WASM
#define CAP_NAMES "scalar or simd128"
    {"simd128", WICK_ISA_SIMD128, WICK_DOT_SIMD128},
#else
#define CAP_NAMES "scalar"
#endif
};

const char *wick_isa_name(wick_isa isa) {
  size_t i = 0;
  while (i + 1 < WICK_COUNT(caps) && caps[i].isa != isa) i++;
  return caps[i].name;
}

#if WICK_X86
static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

wick_isa wick_isa_detect(void) {
  enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };  // register state that the OS keeps, in XCR0
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0, saved = 0;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
      !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
    return WICK_ISA_SCALAR;
  __asm__("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
      !has_all(ebx, bit_AVX2)) {
    return WICK_ISA_SCALAR;
  }
  bool has_avx512 = has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return has_avx512 && has_all(saved, SAVES_ZMM) ? WICK_ISA_AVX512 : WICK_ISA_AVX2;
}

bool wick_dot_is_supported(wick_dot dot) {
  enum { AVXVNNI = 1 << 4 };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  wick_isa isa = wick_isa_detect();
  if (dot == WICK_DOT_SCALAR || isa == WICK_ISA_SCALAR) return dot == WICK_DOT_SCALAR;
  __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
  if (dot == WICK_DOT_AVX512) return isa == WICK_ISA_AVX512;
  if (dot == WICK_DOT_AVX512VNNI) return isa == WICK_ISA_AVX512 && has_all(ecx, bit_AVX512VNNI);
  return dot == WICK_DOT_AVX2 ||
         (eax >= 1 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && has_all(eax, AVXVNNI));
}

uint32_t wick_cpu_half_products(wick_dot dot) {
  enum { AVX512_BF16 = 1 << 5 };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  bool has_bf16 = dot >= WICK_DOT_AVX512 && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
                  eax >= 1 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) &&
                  has_all(eax, AVX512_BF16);
  return has_bf16 ? WICK_CPU_BF16_DOT : 0;
}

bool wick_cpu_has_spare_adders(void) {
  enum { ZEN_3 = 0x19 };
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  bool is_amd = __get_cpuid(0, &eax, &ebx, &ecx, &edx) && ebx == signature_AMD_ebx;
  return is_amd && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
         (eax >> 8 & 0xF) + (eax >> 20 & 0xFF) >= ZEN_3;
}
#else
bool wick_cpu_has_spare_adders(void) { return false; }

wick_isa wick_isa_detect(void) { return (wick_isa)(WICK_ISA_COUNT - 1); }

#if WICK_ARM
typedef enum arm_feature { FEAT_DOTPROD, FEAT_I8MM, FEAT_FP16, FEAT_FHM, FEAT_BF16 } arm_feature;

#if defined(__linux__)
// The kernel shows only what all cores have. Bits from 64 on are those of the second word.
static bool has_feature(arm_feature feature) {
  static const uint8_t bits[] = {[FEAT_DOTPROD] = 20,
                                 [FEAT_I8MM] = 64 + 13,
                                 [FEAT_FP16] = 10,
                                 [FEAT_FHM] = 23,
                                 [FEAT_BF16] = 64 + 14};
  return getauxval(bits[feature] < 64 ? AT_HWCAP : AT_HWCAP2) >> bits[feature] % 64 & 1;
}
#elif defined(__APPLE__)
static bool has_feature(arm_feature feature) {
  static const char *const names[] = {[FEAT_DOTPROD] = "hw.optional.arm.FEAT_DotProd",
                                      [FEAT_I8MM] = "hw.optional.arm.FEAT_I8MM",
                                      [FEAT_FP16] = "hw.optional.arm.FEAT_FP16",
                                      [FEAT_FHM] = "hw.optional.arm.FEAT_FHM",
                                      [FEAT_BF16] = "hw.optional.arm.FEAT_BF16"};
  int value = 0;
  size_t size = sizeof value;
  return sysctlbyname(names[feature], &value, &size, NULL, 0) == 0 && value != 0;
}
#elif defined(_WIN32)
__declspec(dllimport) int IsProcessorFeaturePresent(unsigned long feature);

// The numbers are those of PF_ARM_*, which older headers lack. Windows has none for FEAT_FHM.
static bool has_feature(arm_feature feature) {
  static const uint8_t numbers[] = {
      [FEAT_DOTPROD] = 43, [FEAT_I8MM] = 66, [FEAT_FP16] = 67, [FEAT_BF16] = 68};
  return numbers[feature] && IsProcessorFeaturePresent(numbers[feature]);
}
#else
static bool has_feature(arm_feature feature) {
  (void)feature;
  return false;
}
#endif

bool wick_dot_is_supported(wick_dot dot) {
  return dot <= WICK_DOT_NEON ||
         (has_feature(FEAT_DOTPROD) && (dot == WICK_DOT_DOTPROD || has_feature(FEAT_I8MM)));
}

// Products of vectors come with the integers' dot product, and that of matrices with theirs.
uint32_t wick_cpu_half_products(wick_dot dot) {
  if (dot < WICK_DOT_DOTPROD) return 0;
  uint32_t bf16 = WICK_CPU_BF16_DOT | (dot == WICK_DOT_I8MM ? WICK_CPU_BF16_MATRIX : 0);
  return (has_feature(FEAT_BF16) ? bf16 : 0) | (has_feature(FEAT_FHM) ? WICK_CPU_F16_LONG : 0) |
         (has_feature(FEAT_FP16) ? WICK_CPU_F16_FMA : 0);
}
#else
bool wick_dot_is_supported(wick_dot dot) { return (int)dot <= (int)wick_isa_detect(); }

uint32_t wick_cpu_half_products(wick_dot dot) {
  (void)dot;
  return 0;
}
#endif
#endif

const char *wick_cpu_choice(size_t index) {
  for (size_t i = 0; i < WICK_COUNT(caps) && caps[i].isa <= wick_isa_detect(); i++) {
    bool is_new_isa = i == 0 || caps[i].isa != caps[i - 1].isa;
    if ((is_new_isa || wick_dot_is_supported(caps[i].dot)) && index-- == 0) return caps[i].name;
  }
  return NULL;
}

wick_status wick_isa_choose(const char *asked, wick_isa *isa, wick_dot *dot, wick_error *error) {
  const char *name = asked ? asked : getenv("WICK_CPU");
  int cap = (int)WICK_COUNT(caps) - 1;
  while (name && *name && cap >= 0 && strcmp(name, caps[cap].name) != 0) cap--;
  WICK_CHECK(error, cap >= 0, WICK_BAD_ARGUMENT, "%s is \"%.100s\", but must be " CAP_NAMES,
             asked ? "the instruction set" : "WICK_CPU", name);
  *isa = (wick_isa)wick_min(wick_isa_detect(), caps[cap].isa);
  *dot = caps[cap].dot;
  while (!wick_dot_is_supported(*dot)) *dot = (wick_dot)(*dot - 1);
  return WICK_OK;
}
