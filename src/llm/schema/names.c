// Sorted names, narrowed one character at a time. UTF-8 sorts in the order of its characters.
#include <stdlib.h>

#include "llm/schema/schema.h"
#include "llm/tokenizer/unicode.h"

static int compare(const void *first, const void *second) {
  wick_bytes a = ((const wick_name *)first)->text, b = ((const wick_name *)second)->text;
  int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

wick_names wick_names_sort(wick_name *items, size_t count) {
  qsort(items, count, sizeof *items, compare);
  uint32_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (!kept || compare(&items[kept - 1], &items[i]) != 0) items[kept++] = items[i];
  }
  return (wick_names){items, kept, 0};
}

static uint32_t count_below(wick_names names, uint32_t code) {
  uint32_t low = 0, high = names.count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    wick_bytes text = names.items[middle].text;
    if (text.size == names.offset || (uint32_t)wick_character_at(text, names.offset).code < code) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

wick_names wick_names_within(wick_names names, uint32_t first, uint32_t last) {
  if (!names.count) return names;
  uint32_t begin = count_below(names, first);
  return (wick_names){names.items + begin, count_below(names, last + 1) - begin, names.offset};
}

wick_names wick_names_after(wick_names names, uint32_t code) {
  names = wick_names_within(names, code, code);
  names.offset += 1u + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  return names;
}
