// For an instruction set that gains nothing by narrowing two vectors together.
WICK_INLINE void vf_store_pair_as(wick_dtype dtype, void *p, vf x, vf y, int zero, int flip) {
  vf_store_as(dtype, p, x, zero, flip);
  vf_store_as(dtype,
              (char *)p + LANES * (dtype == WICK_FLOAT32 ? 4
                                   : dtype == WICK_UINT8 ? 1
                                                         : 2),
              y, zero, flip);
}
