// An invocation for each element: see kernels/walk.h.
layout(local_size_x = 128) in;

int element_index() { return group_index() * 128 + int(gl_LocalInvocationID.x); }

// An element's coordinates, from the innermost. `rank` is a constant.
struct position {
  ivec4 inner, outer;
};

position position_of(int index, int rank, ivec4 sizes[2]) {
  ivec4 at[2] = {ivec4(0), ivec4(0)};
  uint rest = uint(index);
  [[unroll]] for (int d = 0; d < 8; d++) {
    if (d >= rank) break;
    uint size = uint(sizes[d >> 2][d & 3]), next = d == rank - 1 ? 0 : rest / size;
    at[d >> 2][d & 3] = int(rest - next * size);
    rest = next;
  }
  return position(at[0], at[1]);
}

int offset_at(position at, ivec4 strides[2]) {
  ivec4 terms = at.inner * strides[0] + at.outer * strides[1];
  return terms.x + terms.y + terms.z + terms.w;
}
