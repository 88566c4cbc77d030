// What the readers of .pte files, .ptd files and XNNPACK blobs have in common.
#ifndef WICK_FORMATS_READER_H
#define WICK_FORMATS_READER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/tensor.h"
#include "formats/flat.h"

typedef struct wick_reader {
  wick_flat flat;
  wick_arena *arena;
  wick_error *error;
  wick_flat_vector segments;  // of DataSegment tables
  wick_bytes segment_data;    // the file from the first segment on
} wick_reader;

#define WICK_FAIL_DAMAGED(error, ...) \
  WICK_FAIL(error, WICK_BAD_FILE, "the file is damaged: " __VA_ARGS__)
#define WICK_DAMAGED(reader, ...) WICK_FAIL_DAMAGED((reader)->error, __VA_ARGS__)

// Fails if the condition does not hold, or if an earlier read went astray.
#define WICK_EXPECT(reader, condition, ...)                \
  do {                                                     \
    bool holds_ = (condition);                             \
    WICK_TRY(wick_reader_status(reader));                  \
    if (!holds_) return WICK_DAMAGED(reader, __VA_ARGS__); \
  } while (0)

#define WICK_READER_NEW(reader, target, type, count)                                     \
  do {                                                                                   \
    (target) = WICK_NEW((reader)->arena, type, count);                                   \
    if (!(target)) return wick_memory_failure((reader)->arena->memory, (reader)->error); \
  } while (0)

static inline wick_status wick_reader_status(const wick_reader *reader) {
  if (!reader->flat.is_damaged) return WICK_OK;
  return WICK_DAMAGED(reader,
                      "an offset or an index points outside its data, as when a file is cut off");
}

// Many calls may share one list or blob, and each use costs time and memory. So that these stay in
// proportion to the file, each use spends its items from `*items_left`.
wick_status wick_reader_spend(const wick_reader *reader, uint64_t *items_left, uint64_t items);

// Fails if the file is shorter than its header says.
wick_status wick_reader_need(const wick_reader *reader, wick_bytes file, uint64_t offset,
                             uint64_t size);

wick_status wick_reader_segment(wick_reader *reader, uint64_t index, wick_bytes *segment);

// Reads a dtype, sizes and a dim order into a tensor with dense strides and no data, and `order`.
wick_status wick_reader_layout(wick_reader *reader, wick_dtype dtype, wick_flat_vector sizes,
                               wick_flat_vector dim_order, wick_tensor *tensor, int *order);

#endif
