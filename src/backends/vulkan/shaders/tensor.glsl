// What every shader includes first: its buffers, whose dtypes are specialisation constants.
// FULL is 1 where the driver has subgroup arithmetic and 16-bit storage.
#if FULL
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif
#extension GL_EXT_control_flow_attributes : require

// As wick_dtype.
const uint UINT8 = 0, INT8 = 1, INT16 = 2, INT32 = 3, INT64 = 4, FLOAT16 = 5, FLOAT32 = 6,
           FLOAT64 = 7, BOOL = 11, BFLOAT16 = 15;

#define INFINITY uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)

// A driver may take it that there is no NaN, and fold isnan away.
bool is_nan(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) > 0x7F800000u; }
bool is_infinite(float x) { return (floatBitsToUint(x) & 0x7FFFFFFFu) == 0x7F800000u; }

bool is_float(uint dtype) { return dtype == FLOAT32 || dtype == FLOAT16 || dtype == BFLOAT16; }

int size_of(uint dtype) {
  return dtype == INT64 || dtype == FLOAT64   ? 8
         : dtype == FLOAT32 || dtype == INT32 ? 4
         : dtype <= INT8 || dtype == BOOL     ? 1
                                              : 2;
}

// To the nearest, and a tie to even. packHalf2x16 may round toward zero.
uint float16_bits(float x) {
  uint bits = floatBitsToUint(x), sign = bits >> 16 & 0x8000u, size = bits & 0x7FFFFFFFu;
  if (size >= 0x47800000u) return sign | (size > 0x7F800000u ? 0x7E00u : 0x7C00u);
  if (size < 0x38800000u) return sign | uint(roundEven(uintBitsToFloat(size) * 16777216.0));
  return sign | (size - 0x38000000u + 0xFFFu + (size >> 13 & 1u)) >> 13;
}

uint bfloat16_bits(float x) {
  uint bits = floatBitsToUint(x);
  return is_nan(x) ? 0x7FC0u : (bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16;
}

// A float64 is only stored and loaded, as its low and its high half.
uvec2 float64_bits(float x) {
  uint bits = floatBitsToUint(x), sign = bits & 0x80000000u, size = bits & 0x7FFFFFFFu;
  if (size == 0) return uvec2(0, sign);
  int shift = max(23 - findMSB(size), 0);  // which makes a subnormal number normal
  int bias = size >= 0x7F800000u ? 1792 : 896 - shift;
  size <<= shift;
  return uvec2(size << 29, sign | (size >> 3) + (bias << 20));
}

float float_of_float64(uvec2 bits) {
  int exponent = int(bits.y >> 20 & 0x7FFu) - 896, shift = 7 + max(1 - exponent, 0);
  uint digits = 1u << 30 | (bits.y & 0xFFFFFu) << 10 | bits.x >> 22 | uint(bits.x << 10 != 0);
  uint size = 0;
  if (exponent >= 255) {
    size = exponent == 1151 && digits != 1u << 30 ? 0x7FC00000u : 0x7F800000u;
  } else if (shift < 32) {
    size = (max(exponent - 1, 0) << 23) +
           (digits + (1u << shift - 1) - 1 + (digits >> shift & 1) >> shift);
  }
  return uintBitsToFloat(bits.y & 0x80000000u | size);
}

// An element's bits, in the low ones of a word, as a float and as an int. Of an int64 they are its
// low half.
int int_of(uint dtype, uint bits) {
  return dtype == INT8    ? bitfieldExtract(int(bits), 0, 8)
         : dtype == INT16 ? bitfieldExtract(int(bits), 0, 16)
                          : int(bits);
}

float float_of(uint dtype, uint bits) {
  return dtype == FLOAT32    ? uintBitsToFloat(bits)
         : dtype == FLOAT16  ? unpackHalf2x16(bits).x
         : dtype == BFLOAT16 ? uintBitsToFloat(bits << 16)
                             : float(int_of(dtype, bits));
}

// For a float dtype or BOOL.
uint bits_of(uint dtype, float x) {
  return dtype == FLOAT32    ? floatBitsToUint(x)
         : dtype == FLOAT16  ? float16_bits(x)
         : dtype == BFLOAT16 ? bfloat16_bits(x)
                             : uint((floatBitsToUint(x) << 1) != 0);
}

float round_to(uint dtype, float x) { return float_of(dtype, bits_of(dtype, x)); }

// Functions of a buffer `x`, whose elements are counted from the start of its binding:
//   x_bits(dtype, i)    an element's bits
//   x_float(dtype, i)   it as a float
//   x_vec4(dtype, i)    four floats from i on, which is a multiple of 4
//   x_long(dtype, i)    an integer as the low and the high half of an int64
#define BUFFER(index, access, N)                                                                 \
  layout(binding = index + 1) access buffer N##_word_block { uint N##_words[]; };                \
  layout(binding = index + 1) access buffer N##_pair_block { uvec2 N##_pairs[]; };               \
  layout(binding = index + 1) access buffer N##_quad_block { uvec4 N##_quads[]; };               \
  uint N##_bits(uint dtype, int i) {                                                             \
    int size = size_of(dtype);                                                                   \
    if (size >= 4) return N##_words[i * (size / 4)];                                             \
    return bitfieldExtract(N##_words[i * size >> 2], (i * size & 3) * 8, size * 8);              \
  }                                                                                              \
  float N##_float(uint dtype, int i) {                                                           \
    if (dtype == FLOAT64) return float_of_float64(N##_pairs[i]);                                 \
    return float_of(dtype, N##_bits(dtype, i));                                                  \
  }                                                                                              \
  vec4 N##_vec4(uint dtype, int i) {                                                             \
    if (dtype == FLOAT32) return uintBitsToFloat(N##_quads[i >> 2]);                             \
    uvec2 pair = N##_pairs[i >> 2];                                                              \
    if (dtype == FLOAT16) return vec4(unpackHalf2x16(pair.x), unpackHalf2x16(pair.y));           \
    return uintBitsToFloat(pair.xxyy << uvec4(16, 0, 16, 0) & 0xFFFF0000u);                      \
  }                                                                                              \
  ivec2 N##_long(uint dtype, int i) {                                                            \
    if (dtype == INT64) return ivec2(N##_pairs[i]);                                              \
    int low = int_of(dtype, N##_bits(dtype, i));                                                 \
    return ivec2(low, low >> 31);                                                                \
  }

#define INPUT(index, N) BUFFER(index, readonly, N)

#if FULL
#define STORE_16(index, N)                                                       \
  layout(binding = index + 1) buffer N##_short_block { uint16_t N##_shorts[]; }; \
  bool N##_store_16(int i, uint bits) {                                          \
    N##_shorts[i] = uint16_t(bits);                                              \
    return true;                                                                 \
  }
#else
#define STORE_16(index, N) \
  bool N##_store_16(int i, uint bits) { return false; }
#endif

// An output has x_store_bits, x_store, x_store_vec4 and x_store_long too. Other invocations may be
// writing the rest of a narrow element's word.
#define OUTPUT(index, N)                                                                      \
  BUFFER(index, , N)                                                                          \
  STORE_16(index, N)                                                                          \
  void N##_store_bits(uint dtype, int i, uint bits) {                                         \
    int size = size_of(dtype), shift = (i * size & 3) * 8;                                    \
    if (size == 4) {                                                                          \
      N##_words[i] = bits;                                                                    \
    } else if (size != 2 || !N##_store_16(i, bits)) {                                         \
      uint mask = (size == 1 ? 0xFFu : 0xFFFFu) << shift;                                     \
      atomicAnd(N##_words[i * size >> 2], ~mask);                                             \
      atomicOr(N##_words[i * size >> 2], bits << shift & mask);                               \
    }                                                                                         \
  }                                                                                           \
  void N##_store(uint dtype, int i, float y) {                                                \
    if (dtype == FLOAT64) N##_pairs[i] = float64_bits(y);                                     \
    if (dtype != FLOAT64) N##_store_bits(dtype, i, bits_of(dtype, y));                        \
  }                                                                                           \
  void N##_store_vec4(uint dtype, int i, vec4 y) {                                            \
    if (dtype == FLOAT32) {                                                                   \
      N##_quads[i >> 2] = floatBitsToUint(y);                                                 \
    } else {                                                                                  \
      N##_pairs[i >> 2] = uvec2(bits_of(dtype, y.x) | bits_of(dtype, y.y) << 16,              \
                                bits_of(dtype, y.z) | bits_of(dtype, y.w) << 16);             \
    }                                                                                         \
  }                                                                                           \
  void N##_store_long(uint dtype, int i, ivec2 y) {                                           \
    if (dtype == INT64) {                                                                     \
      N##_pairs[i] = uvec2(y);                                                                \
    } else {                                                                                  \
      N##_store_bits(dtype, i, dtype == BOOL ? uint(y != ivec2(0)) : uint(y.x));              \
    }                                                                                         \
  }

// For wick_vk_bind_flag. Setting `failed` ends the run with an error, once all commands have run.
#define FLAG(index) layout(binding = index + 1) buffer flag_block { uint failed; };

// The uniform block. Its layout is C's if arrays of ivec4 come first, and then only 32-bit scalars.
#define PARAMETERS layout(binding = 0) uniform parameter_block

// A workgroup's number in a dispatch of one dimension, which may be past the end.
int group_index() { return int(gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x); }
