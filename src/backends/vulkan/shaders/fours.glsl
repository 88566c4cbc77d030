// Reads the elements of a row four at a time, whatever their strides.

vec4 signed_bytes(uint word) {
  return vec4(ivec4(word) << ivec4(24, 16, 8, 0) >> 24);
}

// x_four(dtype, is_aligned, at, step, count) gives the first four of `count` floats or int8, and
// zeros past those. If `is_aligned`, `step` is 1, `at` is a multiple of 4, and all four are read.
#define FOURS(N)                                                                   \
  vec4 N##_four(uint dtype, bool is_aligned, int at, int step, int count) {        \
    if (count <= 0) return vec4(0);                                                \
    if (is_aligned && dtype == INT8) return signed_bytes(N##_words[at >> 2]);      \
    if (is_aligned) return N##_vec4(dtype, at);                                    \
    ivec4 places = at + min(ivec4(0, 1, 2, 3), count - 1) * step;                  \
    vec4 four = vec4(N##_float(dtype, places.x), N##_float(dtype, places.y),       \
                     N##_float(dtype, places.z), N##_float(dtype, places.w));      \
    return mix(vec4(0), four, lessThan(ivec4(0, 1, 2, 3), ivec4(count)));          \
  }
