#include "formats/reader.h"

enum { SEGMENT_OFFSET, SEGMENT_SIZE };

wick_status wick_reader_need(const wick_reader *reader, wick_bytes file, uint64_t offset,
                             uint64_t size) {
  wick_bytes part;
  WICK_CHECK(reader->error, wick_bytes_slice(file, offset, size, &part), WICK_BAD_FILE,
             "the file is cut off: it has %zu bytes but needs at least %" PRIu64
             "; copy or download it again",
             file.size, size > UINT64_MAX - offset ? UINT64_MAX : offset + size);
  return WICK_OK;
}

wick_status wick_reader_spend(const wick_reader *reader, uint64_t *items_left, uint64_t items) {
  WICK_CHECK(reader->error, items <= *items_left, WICK_UNSUPPORTED,
             "the file's calls reuse their lists or blobs too often for its size");
  *items_left -= items;
  return WICK_OK;
}

wick_status wick_reader_segment(wick_reader *reader, uint64_t index, wick_bytes *segment) {
  wick_flat_table entry = wick_flat_table_at(reader->segments, index);
  uint64_t offset = wick_flat_uint(entry, SEGMENT_OFFSET, 8);
  uint64_t size = wick_flat_uint(entry, SEGMENT_SIZE, 8);
  WICK_TRY(wick_reader_status(reader));
  // An empty segment's offset may lie in padding that was never written.
  WICK_CHECK(
      reader->error, wick_bytes_slice(reader->segment_data, size ? offset : 0, size, segment),
      WICK_BAD_FILE,
      "the file is cut off: segment %" PRIu64 " runs past its end; copy or download it again",
      index);
  return WICK_OK;
}

wick_status wick_reader_layout(wick_reader *reader, wick_dtype dtype, wick_flat_vector sizes,
                               wick_flat_vector dim_order, wick_tensor *tensor, int *order) {
  WICK_EXPECT(reader, sizes.count <= WICK_MAX_RANK, "a tensor has rank %zu, above the limit of %d",
              sizes.count, WICK_MAX_RANK);
  WICK_EXPECT(reader, dim_order.count == sizes.count,
              "a tensor of rank %zu has a dim order of length %zu", sizes.count, dim_order.count);
  WICK_CHECK(reader->error, wick_dtype_name(dtype), WICK_UNSUPPORTED,
             "a tensor has ScalarType %d, which Wick does not support", (int)dtype);
  *tensor = (wick_tensor){.dtype = dtype, .rank = (int)sizes.count};
  uint32_t seen = 0;
  for (size_t d = 0; d < sizes.count; d++) {
    tensor->sizes[d] = (int32_t)wick_flat_uint_at(sizes, d);
    order[d] = (int)wick_flat_uint_at(dim_order, d);
    WICK_EXPECT(reader, order[d] < tensor->rank && !(seen >> order[d] & 1),
                "a tensor's dim order is not a permutation");
    seen |= 1u << order[d];
  }
  WICK_EXPECT(reader, wick_tensor_fits(tensor), "a tensor has the impossible shape %s",
              wick_shape(tensor).text);
  wick_tensor_lay_out(tensor, order);
  return WICK_OK;
}
