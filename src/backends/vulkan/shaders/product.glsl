// A batch of matrix products, y = a b, as kernels/product.h describes them. In a convolution a row
// of `a` is a window, whose elements are read from the image where they lie.
#include "epilogue.glsl"

layout(constant_id = 0) const uint A_DTYPE = FLOAT32;
layout(constant_id = 1) const uint B_DTYPE = FLOAT32;
layout(constant_id = 2) const bool A_QUADS = false;  // four of the depth lie together, aligned
layout(constant_id = 3) const bool B_QUADS = false;  // and four columns
layout(constant_id = 4) const int AXES = 0;          // of the window: 0, 2 or 3
layout(constant_id = 5) const bool TRANSPOSED = false;
layout(constant_id = 6) const uint PAD_MODE = 0;
layout(constant_id = 7) const bool ACTIVATES = false;
layout(constant_id = 8) const bool SPLITS = false;  // `y` gets the sums of each part of the depth

const uint PAD_REFLECT = 1, PAD_REPLICATE = 2, PAD_CIRCULAR = 3;

// Vectors of a window hold the width, the height and the depth.
PARAMETERS {
  epilogue result;
  ivec4 batch, a_batch, b_batch, y_batch, residual_batch;
  ivec4 inputs, outputs, places, a_strides, kernel, stride, dilation, padding, tap_step;
  int a, a_row, a_channel, b, b_depth, b_column, b_panel;
  int rows, channels, columns, batch_channels, products;
  int row_tiles, column_tiles, splits, split_depth;
  int multiplier;
  float input_low, input_high, input_slope;
} p;

INPUT(3, a)
INPUT(4, b)

// Takes the least significant digit off a number.
int take(inout int number, int base) {
  uint rest = uint(number) / uint(base);
  int digit = number - int(rest) * base;
  number = int(rest);
  return digit;
}

// The product that this invocation works on.
int product, a_start, b_start, depth;
epilogue result;
ivec3 phase, first_tap, taps, shift, tap_reach;

// The outputs of a transposed convolution whose positions leave one remainder by the stride, their
// phase, are an ordinary convolution by some of the taps, backwards.
void choose_taps(int axis) {
  int stride = p.stride[axis], dilation = p.dilation[axis], step = p.tap_step[axis];
  int at = phase[axis] + p.padding[axis], end = min(p.kernel[axis], step);
  int tap = dilation == 1 ? at % stride : 0;
  while (tap < end && abs(at - tap * dilation) % stride != 0) tap++;
  first_tap[axis] = tap;
  taps[axis] = tap < end ? (p.kernel[axis] - 1 - tap) / step + 1 : 0;
  shift[axis] = (at - tap * dilation) / stride;
  tap_reach[axis] = -dilation / (stride / step);
}

int dot_of(ivec4 x, ivec4 y) { return x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }

// A convolution's batch is its groups and then its phases.
void begin_product(int index) {
  product = index;
  ivec4 at;
  [[unroll]] for (int d = 0; d < 3; d++) at[d] = take(index, p.batch[d]);
  at.w = index;
  a_start = p.a + dot_of(at, p.a_batch);
  b_start = p.b + dot_of(at, p.b_batch);
  result = p.result;
  result.y += dot_of(at, p.y_batch);
  result.residual += dot_of(at, p.residual_batch);
  result.channel = at.x * p.batch_channels;
  phase = at.yzw, first_tap = ivec3(0);
  taps = p.kernel.xyz, shift = -p.padding.xyz, tap_reach = p.dilation.xyz;
  [[unroll]] for (int axis = 0; axis < AXES; axis++) {
    if (TRANSPOSED) choose_taps(axis);
  }
  depth = AXES == 0 ? p.channels : p.channels * taps.x * taps.y * taps.z;
}

// The part of the product that this workgroup has.
int row_tile, column_tile, split, depth_begin, depth_end;

// False for a workgroup past the end.
bool begin_tile() {
  int index = group_index();
  column_tile = take(index, p.column_tiles);
  row_tile = take(index, p.row_tiles);
  split = take(index, p.splits);
  begin_product(index);
  depth_begin = split * p.split_depth;
  depth_end = min(depth, depth_begin + p.split_depth);
  return index < p.products;
}

// A row's place along each axis, and its image.
ivec4 place_of(int row) {
  ivec4 place = ivec4(0);
  [[unroll]] for (int axis = 0; axis < AXES; axis++) place[axis] = take(row, p.places[axis]);
  place.w = row;
  return place;
}

// Where a row's first tap lies along each axis, and where its image starts. A row past the end
// repeats the last.
ivec4 origin_of(int row) {
  ivec4 place = place_of(min(row, p.rows - 1));
  return ivec4((TRANSPOSED ? place.xyz : place.xyz * p.stride.xyz) + shift,
               a_start + place.w * p.a_row);
}

// The tap along each axis, and the channel, of an index of the depth.
ivec4 tap_of(int k) {
  if (AXES == 0) return ivec4(0, 0, 0, k);
  ivec4 tap = ivec4(0);
  tap.w = take(k, p.channels);
  tap.x = take(k, max(taps.x, 1));
  tap.y = AXES == 3 ? take(k, max(taps.y, 1)) : k;
  if (AXES == 3) tap.z = k;
  return tap;
}

// Its index in `a`, or -1 for a zero of the padding.
int source_of(ivec4 origin, ivec4 tap) {
  int index = origin.w + tap.w * (A_QUADS ? 1 : p.a_channel);
  bool is_inside = true;
  [[unroll]] for (int axis = 0; axis < AXES; axis++) {
    int at = origin[axis] + tap[axis] * tap_reach[axis], size = p.inputs[axis];
    if (PAD_MODE == PAD_REFLECT) at = size - 1 - abs(size - 1 - abs(at));
    if (PAD_MODE == PAD_REPLICATE) at = clamp(at, 0, size - 1);
    if (PAD_MODE == PAD_CIRCULAR) at += at < 0 ? size : at >= size ? -size : 0;
    is_inside = is_inside && uint(at) < uint(size);
    index += at * p.a_strides[axis];
  }
  return is_inside ? index : -1;
}

vec4 activate(vec4 x) {
  if (!ACTIVATES) return x;
  return unary(UNARY_LEAKY_RELU, clamp_or_nan(x, p.input_low, p.input_high), vec4(p.input_slope));
}

// Four of a row's depth from `k` on, before the activation. Past the end they are zeros.
vec4 load_a(ivec4 origin, int k) {
  vec4 quad = vec4(0);
  [[unroll]] for (int i = 0; i < (A_QUADS ? 1 : 4); i++) {
    int at = source_of(origin, tap_of(k + i));
    if (at < 0 || k + i >= depth_end) continue;
    if (A_QUADS) return a_vec4(A_DTYPE, at);
    quad[i] = a_float(A_DTYPE, at);
  }
  return quad;
}

// A tap's number in the whole kernel.
int kernel_index(ivec3 tap) {
  if (TRANSPOSED) tap = first_tap + tap * p.tap_step.xyz;
  return (tap.z * p.kernel.y + tap.y) * p.kernel.x + tap.x;
}

// Four columns from a multiple of 4. They lie in panels of 16.
vec4 load_b(int k, int column) {
  if (k >= depth_end || column >= p.columns) return vec4(0);
  if (TRANSPOSED) {
    ivec4 tap = tap_of(k);
    k = kernel_index(tap.xyz) * p.channels + tap.w;
  }
  int at = b_start + (column >> 4) * p.b_panel + k * p.b_depth;
  if (B_QUADS) return b_vec4(B_DTYPE, at + (column & 15));
  vec4 quad;
  [[unroll]] for (int i = 0; i < 4; i++)
    quad[i] = b_float(B_DTYPE, at + (min(column + i, p.columns - 1) & 15) * p.b_column);
  return quad;
}

// In a matrix of sums for each product and part of the depth, with rows of whole quads.
int part_index(int part, int row, int column) {
  return ((part * p.products + product) * p.rows + row) * (p.columns + 3 & ~3) + column;
}

// Nothing is stored past the last row or column.
void store(int row, int column, vec4 sums) {
  if (row >= p.rows || column >= p.columns) return;
  if (SPLITS) {
    y_store_vec4(FLOAT32, part_index(split, row, column), sums);
    return;
  }
  if (TRANSPOSED) {
    ivec4 place = place_of(row);
    ivec3 at = place.xyz * p.stride.xyz + phase;
    if (any(greaterThanEqual(at, p.outputs.xyz))) return;
    row = ((place.w * p.outputs.z + at.z) * p.outputs.y + at.y) * p.outputs.x + at.x;
  }
  finish(result, row, column, sums);
}
