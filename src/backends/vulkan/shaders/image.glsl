// An invocation for WIDTH channels of a pixel of the result: see kernels/image.h. Its vectors hold
// the depth, the height and the width.
#include "walk.glsl"

layout(constant_id = 0) const int RANK = 1;
layout(constant_id = 1) const int WIDTH = 1;
layout(constant_id = 2) const uint DTYPE = 0;

// The start of the uniform block. The strides of a coordinate give its value.
#define IMAGE_PARAMETERS                                                                \
  ivec4 sizes[2], to_strides[2], plane_strides[2], index_strides[2], coordinates[3][2]; \
  ivec4 input_sizes, input_strides;                                                     \
  int count, to, from, indices

#define PIXEL_AT(at)                                                      \
  ivec3(offset_at(at, p.coordinates[0]), offset_at(at, p.coordinates[1]), \
        offset_at(at, p.coordinates[2]))

OUTPUT(0, y)
INPUT(1, x)

int offset_of(ivec3 pixel, ivec3 strides) {
  ivec3 terms = pixel * strides;
  return terms.x + terms.y + terms.z;
}

vec4 load(int at) { return WIDTH == 4 ? x_vec4(DTYPE, at) : vec4(x_float(DTYPE, at)); }

void store(int at, vec4 channels) {
  if (WIDTH == 4) {
    y_store_vec4(DTYPE, at, channels);
  } else {
    y_store(DTYPE, at, channels.x);
  }
}
