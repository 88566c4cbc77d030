#include "import/executorch/writes.h"

typedef struct wick_write_mark {
  int32_t time, value;  // a time of 0 marks no write
} write_mark;

static const wick_pte_tensor *placed_tensor(const wick_pte_method *method, size_t index) {
  const wick_pte_value *value = &method->values[index];
  return value->kind == WICK_PTE_TENSOR && wick_has_place(value->tensor) ? value->tensor : NULL;
}

bool wick_writes_init(wick_writes *self, const wick_pte_method *method, wick_arena *arena) {
  size_t count = 0;
  for (size_t i = 0; i < method->value_count; i++) count += placed_tensor(method, i) ? 2 : 0;
  *self = (wick_writes){.cuts = WICK_NEW(arena, wick_ranked, 2 * count), .leaves = 1};
  if (!self->cuts) return false;
  for (size_t i = 0, n = 0; i < method->value_count; i++) {
    const wick_pte_tensor *declared = placed_tensor(method, i);
    if (!declared) continue;
    self->cuts[n++].key = wick_place_of(declared);
    self->cuts[n++].key = wick_end_of(declared);
  }
  wick_sort(self->cuts, (int64_t)count);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || self->cuts[i].key != self->cuts[self->cut_count - 1].key)
      self->cuts[self->cut_count++] = self->cuts[i];
  }
  while (self->leaves < self->cut_count) self->leaves *= 2;
  self->covers = WICK_NEW(arena, write_mark, 2 * self->leaves);
  self->touches = WICK_NEW(arena, write_mark, 2 * self->leaves);
  return self->covers && self->touches;
}

static size_t index_of_cut(const wick_writes *self, int64_t cut) {
  size_t low = 0;
  for (size_t step = self->leaves / 2; step > 0; step /= 2) {
    if (low + step < self->cut_count && self->cuts[low + step].key <= cut) low += step;
  }
  return low;
}

int64_t wick_writes_next_cut(const wick_writes *self, int64_t cut) {
  size_t next = index_of_cut(self, cut) + 1;
  return next < self->cut_count ? self->cuts[next].key : INT64_MAX;
}

void wick_writes_note(wick_writes *self, const wick_pte_tensor *declared, int32_t value) {
  size_t low = self->leaves + index_of_cut(self, wick_place_of(declared));
  size_t high = self->leaves + index_of_cut(self, wick_end_of(declared));
  write_mark mark = {++self->time, value};
  for (size_t a = low, b = high - 1; low < high && a > 0; a /= 2, b /= 2)
    self->touches[a] = self->touches[b] = mark;
  for (; low < high; low = (low + 1) / 2, high /= 2) {
    if (low % 2) self->covers[low] = self->touches[low] = mark;
    if (high % 2) self->covers[high - 1] = self->touches[high - 1] = mark;
  }
}

static write_mark later_mark(write_mark a, write_mark b) { return a.time >= b.time ? a : b; }

int32_t wick_writes_last(const wick_writes *self, int64_t begin, int64_t end) {
  size_t low = self->leaves + index_of_cut(self, begin);
  size_t high = self->leaves + index_of_cut(self, end);
  write_mark last = {0, -1};
  for (size_t a = low, b = high - 1; low < high && a > 0; a /= 2, b /= 2)
    last = later_mark(last, later_mark(self->covers[a], self->covers[b]));
  for (; low < high; low = (low + 1) / 2, high /= 2) {
    if (low % 2) last = later_mark(last, self->touches[low]);
    if (high % 2) last = later_mark(last, self->touches[high - 1]);
  }
  return last.value;
}
