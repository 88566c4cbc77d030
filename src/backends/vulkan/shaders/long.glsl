// Arithmetic on an int64 as its low and its high word, since many drivers lack the type.
#ifndef LONG_GLSL
#define LONG_GLSL

ivec2 long_of(int x) { return ivec2(x, x >> 31); }
ivec2 long_of(bool x) { return ivec2(x, 0); }

ivec2 long_add(ivec2 a, ivec2 b) {
  uint carry, low = uaddCarry(uint(a.x), uint(b.x), carry);
  return ivec2(low, a.y + b.y + int(carry));
}

ivec2 long_neg(ivec2 a) { return long_add(~a, ivec2(1, 0)); }
ivec2 long_abs(ivec2 a) { return a.y < 0 ? long_neg(a) : a; }

ivec2 long_mul(ivec2 a, ivec2 b) {
  uint high, low;
  umulExtended(uint(a.x), uint(b.x), high, low);
  return ivec2(low, int(high) + a.x * b.y + a.y * b.x);
}

bool unsigned_less(uvec2 a, uvec2 b) { return a.y != b.y ? a.y < b.y : a.x < b.x; }
bool long_less(ivec2 a, ivec2 b) { return a.y != b.y ? a.y < b.y : uint(a.x) < uint(b.x); }
ivec2 long_max(ivec2 a, ivec2 b) { return long_less(a, b) ? b : a; }
ivec2 long_min(ivec2 a, ivec2 b) { return long_less(a, b) ? a : b; }

// A count that is negative or too large shifts all bits out.
ivec2 long_shift_left(ivec2 a, ivec2 count) {
  int n = count.x & 31;
  if (count.y != 0 || uint(count.x) > 63) return ivec2(0);
  if (count.x > 31) return ivec2(0, a.x << n);
  return ivec2(a.x << n, a.y << n | int(uint(a.x) >> 1 >> 31 - n));
}

ivec2 long_shift_right(ivec2 a, ivec2 count) {
  int n = count.x & 31;
  if (count.y != 0 || uint(count.x) > 63) return ivec2(a.y >> 31);
  if (count.x > 31) return long_of(a.y >> n);
  return ivec2(int(uint(a.x) >> n) | a.y << 1 << 31 - n, a.y >> n);
}

// The quotient toward zero in xy, and what is left in zw. The divisor is not 0.
ivec4 long_divide(ivec2 a, ivec2 b) {
  ivec2 quotient = long_abs(a), divisor = long_abs(b), left = ivec2(0);
  if (quotient.y == 0 && divisor.y == 0) {
    left.x = int(uint(quotient.x) % uint(divisor.x));
    quotient.x = int(uint(quotient.x) / uint(divisor.x));
  } else {
    [[dont_unroll]] for (int i = 0; i < 64; i++) {
      left = long_add(left, left) | long_of(quotient.y < 0);
      quotient = long_add(quotient, quotient);
      if (unsigned_less(left, divisor)) continue;
      left = long_add(left, long_neg(divisor));
      quotient.x |= 1;
    }
  }
  return ivec4((a.y ^ b.y) < 0 ? long_neg(quotient) : quotient, a.y < 0 ? long_neg(left) : left);
}

// The same with the quotient rounded down.
ivec4 long_floor_divide(ivec2 a, ivec2 b) {
  ivec4 y = long_divide(a, b);
  if (y.zw == ivec2(0) || (y.w ^ b.y) >= 0) return y;
  return ivec4(long_add(y.xy, ivec2(-1)), long_add(y.zw, b));
}

// What a cast to an integer dtype or BOOL leaves.
ivec2 long_as(uint dtype, ivec2 x) {
  if (dtype == BOOL) return long_of(x != ivec2(0));
  return dtype == INT64 ? x : long_of(int_of(dtype, dtype == UINT8 ? x.x & 255 : x.x));
}

// To the nearest, and a tie to even. A driver's conversions may round either way.
float long_to_float(ivec2 x) {
  ivec2 size = long_abs(x);
  int top = size.y != 0 ? 32 + findMSB(uint(size.y)) : findMSB(uint(size.x));
  if (top < 24) return float(x.x);
  uvec2 bits = long_shift_left(size, ivec2(63 - top, 0));
  uint up = (bits.y & 255u) + uint(bits.x != 0 || (bits.y & 256u) != 0) > 128 ? 1 : 0;
  return uintBitsToFloat(uint(x.y) & 0x80000000u | (uint(top + 126) << 23) + (bits.y >> 8) + up);
}

// Toward zero. As on the CPU, NaN and what does not fit give the lowest int64.
ivec2 float_to_long(float x) {
  int bits = floatBitsToInt(x), exponent = (bits >> 23 & 255) - 127;
  if (exponent < 31) return long_of(int(x));
  if (exponent > 62) return ivec2(0, 1 << 31);
  ivec2 size = long_shift_left(ivec2(bits & 0x7FFFFF | 0x800000, 0), ivec2(exponent - 23, 0));
  return bits < 0 ? long_neg(size) : size;
}

#endif
