#include "kernels/vector/cast.h"

#include <math.h>

#define WICK_KERNEL_FILE "kernels/vector/cast.inc"
#include "kernels/simd/each_isa.h"

const wick_half_kernel *const wick_halves[WICK_ISA_COUNT] = {WICK_EACH_ISA(&half_kernel)};

enum { FEWEST_CAST = 4, CAST_AT_ONCE = 512 };

static bool is_dense_row_of(wick_row row, wick_dtype dtype) {
  return row.dtype == dtype && row.stride_bytes == wick_dtypes[dtype].size;
}

// Strided halves are gathered or scattered as they are, and other dtypes go by way of float32.
static void cast_in_stages(wick_isa isa, wick_row to, wick_row from, int64_t count) {
  float floats[CAST_AT_ONCE];
  uint16_t halves[CAST_AT_ONCE];
  if (!wick_is_half(from.dtype)) {
    wick_convert(wick_dense_row(floats, WICK_FLOAT32), from, count);
  } else if (from.stride_bytes == sizeof *halves) {
    wick_halves[isa]->widen(from.dtype, count, from.data, floats);
  } else {
    wick_convert(wick_dense_row(halves, from.dtype), from, count);
    wick_halves[isa]->widen(from.dtype, count, halves, floats);
  }
  if (!wick_is_half(to.dtype)) {
    wick_convert(to, wick_dense_row(floats, WICK_FLOAT32), count);
  } else if (to.stride_bytes == sizeof *halves) {
    wick_halves[isa]->narrow(to.dtype, count, floats, to.data);
  } else {
    wick_halves[isa]->narrow(to.dtype, count, floats, halves);
    wick_convert(to, wick_dense_row(halves, to.dtype), count);
  }
}

void wick_cast(wick_isa isa, wick_row to, wick_row from, int64_t count) {
  bool reads_halves = wick_is_half(from.dtype), writes_halves = wick_is_half(to.dtype);
  if (WICK_DEVICE || to.dtype == from.dtype || !(reads_halves || writes_halves) ||
      count < FEWEST_CAST) {
    wick_convert(to, from, count);
  } else if (reads_halves && from.stride_bytes == 2 && is_dense_row_of(to, WICK_FLOAT32)) {
    wick_halves[isa]->widen(from.dtype, count, from.data, to.data);
  } else if (writes_halves && to.stride_bytes == 2 && is_dense_row_of(from, WICK_FLOAT32)) {
    wick_halves[isa]->narrow(to.dtype, count, from.data, to.data);
  } else {
    for (int64_t done = 0; done < count; done += CAST_AT_ONCE) {
      wick_row part = {(char *)to.data + done * to.stride_bytes, to.stride_bytes, to.dtype};
      wick_row source = {(char *)from.data + done * from.stride_bytes, from.stride_bytes,
                         from.dtype};
      cast_in_stages(isa, part, source, wick_min(count - done, CAST_AT_ONCE));
    }
  }
}

void wick_cast_finite(wick_isa isa, wick_row to, wick_row from, int64_t count) {
  if (to.dtype != WICK_BFLOAT16 || from.dtype != WICK_FLOAT32) {
    wick_cast(isa, to, from, count);
  } else if (from.stride_bytes == sizeof(float)) {
    wick_halves[isa]->narrow_finite(count, from.data, to.data);
  } else {
    for (int64_t done = 0; done < count; done += CAST_AT_ONCE) {
      float floats[CAST_AT_ONCE];
      int64_t part = wick_min(count - done, CAST_AT_ONCE);
      wick_row source = {(char *)from.data + done * from.stride_bytes, from.stride_bytes,
                         from.dtype};
      wick_convert(wick_dense_row(floats, WICK_FLOAT32), source, part);
      wick_halves[isa]->narrow_finite(part, floats, (uint16_t *)to.data + done);
    }
  }
}

void wick_cast_rows(wick_isa isa, int64_t rows, int64_t columns, wick_typed_matrix to,
                    wick_typed_matrix from) {
  const wick_half_kernel *kernel = wick_halves[isa];
  if (to.stride == columns && from.stride == columns) columns *= rows, rows = 1;
  for (int64_t i = 0; to.dtype == WICK_FLOAT32 && i < rows; i++) {
    kernel->widen(from.dtype, columns, (const uint16_t *)from.data + i * from.stride,
                  (float *)to.data + i * to.stride);
  }
  for (int64_t i = 0; to.dtype != WICK_FLOAT32 && i < rows; i++) {
    kernel->narrow(to.dtype, columns, (const float *)from.data + i * from.stride,
                   (uint16_t *)to.data + i * to.stride);
  }
}
