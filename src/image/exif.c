#include "image/exif.h"

enum { DIRECTORY_AT = 4, ENTRY_BYTES = 12, TYPE_AT = 2, VALUE_AT = 8 };
enum { ORIENTATION_TAG = 0x112, LONG_TYPE = 4 };

typedef struct tiff {
  const uint8_t *bytes;
  size_t size;
} tiff;

// An unsigned number in the block's byte order, or 0 past its end.
static uint32_t number_at(tiff block, uint64_t offset, size_t width) {
  if (offset + width > block.size) return 0;
  uint32_t number = 0;
  for (size_t i = 0; i < width; i++) {
    number = number << 8 | block.bytes[offset + (block.bytes[0] == 'M' ? i : width - 1 - i)];
  }
  return number;
}

unsigned wick_exif_orientation(const uint8_t *bytes, size_t size) {
  tiff block = {bytes, size};
  uint64_t directory = number_at(block, DIRECTORY_AT, 4), count = number_at(block, directory, 2);
  for (uint64_t i = 0; i < count; i++) {
    uint64_t entry = directory + 2 + i * ENTRY_BYTES;
    if (number_at(block, entry, 2) != ORIENTATION_TAG) continue;
    size_t width = number_at(block, entry + TYPE_AT, 2) == LONG_TYPE ? 4 : 2;
    return number_at(block, entry + VALUE_AT, width);
  }
  return 0;
}
