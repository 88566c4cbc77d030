// A depth-first search over a few offsets for each allocation. Those nearest to an end of the room
// come first, so that the tensors of successive steps go back and forth between the ends and leave
// the middle free.
#include "backends/mcu/place.h"

#include <stdlib.h>

#include "runtime/allocations.h"

enum { MOST_CHOICES = 3, TRIES_PER_ALLOCATION = 8, SPARE_TRIES = 4000 };
enum { RIVALRY_EFFORT = 100 };  // high, since it takes memory

typedef struct entry {
  embed_allocation *allocation;
  struct entry **rivals;  // those that live at the same time
  size_t rival_count;
  bool is_placed;
  int64_t choices[MOST_CHOICES], scores[MOST_CHOICES];
  int choice_count, next_choice;
} entry;

typedef struct search {
  int64_t room;
  bool avoids_bands;
  int64_t *effort;
} search;

// The offsets of `allocation` that clash with `rival` lie strictly between `low` and `high`.
typedef struct clash {
  int64_t low, high;
  bool coincides, needs_bands;
} clash;

static clash clash_of(const embed_allocation *allocation, const embed_allocation *rival) {
  int64_t at = rival->offset;
  for (size_t i = 0; i < WICK_COUNT(allocation->overlaps); i++) {
    const embed_overlap *own = &allocation->overlaps[i], *its = &rival->overlaps[i];
    if (own->input == rival)
      return (clash){at - own->below, at + own->above, own->coincides, own->needs_bands};
    if (its->input == allocation)
      return (clash){at - its->above, at + its->below, its->coincides, its->needs_bands};
  }
  return (clash){at - allocation->bytes, at + rival->bytes, false, false};
}

static void consider(const search *self, entry *next, int64_t offset) {
  int64_t end = offset + next->allocation->bytes;
  if (offset < 0 || end > self->room || *self->effort < 0) return;
  // Scratch stays at the top, where it splits no gap.
  int64_t score =
      next->allocation->is_scratch ? self->room - end : wick_min(offset, self->room - end);
  for (size_t i = 0; i < next->rival_count; i++) {
    --*self->effort;
    if (!next->rivals[i]->is_placed) continue;
    const embed_allocation *rival = next->rivals[i]->allocation;
    clash with = clash_of(next->allocation, rival);
    if (with.coincides && offset == rival->offset) continue;
    if (offset > with.low && offset < with.high) return;
    bool overlaps = offset < rival->offset + rival->bytes && rival->offset < end;
    if (overlaps && with.needs_bands && self->avoids_bands) score += self->room;
  }
  int at = 0;
  for (; at < next->choice_count && next->scores[at] <= score; at++) {
    if (next->choices[at] == offset) return;
  }
  next->choice_count += next->choice_count < MOST_CHOICES;
  for (int i = next->choice_count - 1; i >= at; i--) {
    next->choices[i] = i == at ? offset : next->choices[i - 1];
    next->scores[i] = i == at ? score : next->scores[i - 1];
  }
}

static void list_choices(const search *self, entry *next) {
  next->choice_count = next->next_choice = 0;
  consider(self, next, 0);
  consider(self, next, self->room - next->allocation->bytes);
  for (size_t i = 0; i < next->rival_count; i++) {
    if (!next->rivals[i]->is_placed) continue;
    const embed_allocation *rival = next->rivals[i]->allocation;
    clash with = clash_of(next->allocation, rival);
    consider(self, next, with.low);
    consider(self, next, with.high);
    if (with.coincides) consider(self, next, rival->offset);
  }
}

static bool place_in_order(const search *self, entry *const *order, size_t count) {
  for (size_t i = 0; i < count; i++) order[i]->is_placed = false;
  size_t depth = 0;
  list_choices(self, order[0]);
  for (size_t tries = count * TRIES_PER_ALLOCATION + SPARE_TRIES; tries > 0 && *self->effort >= 0;
       tries--) {
    entry *next = order[depth];
    next->is_placed = next->next_choice < next->choice_count;
    if (!next->is_placed && depth-- == 0) return false;
    if (!next->is_placed) continue;
    next->allocation->offset = next->choices[next->next_choice++];
    if (++depth == count) return true;
    list_choices(self, order[depth]);
  }
  return false;
}

static const embed_allocation *block_at(const void *item) {
  return (*(entry *const *)item)->allocation;
}

// Ties go by the place in the list, so that every C library sorts alike.
static int by_time(const void *left, const void *right) {
  const embed_allocation *a = block_at(left), *b = block_at(right);
  return a->first != b->first ? a->first - b->first : (a > b) - (a < b);
}

static int scratch_first(const void *left, const void *right) {
  int order = block_at(right)->is_scratch - block_at(left)->is_scratch;
  return order ? order : by_time(left, right);
}

static int by_size(const void *left, const void *right) {
  int64_t a = block_at(left)->bytes, b = block_at(right)->bytes;
  return a != b ? (a < b) - (a > b) : by_time(left, right);
}

static void add_rival(entry *to, entry *rival, wick_arena *arena) {
  to->rivals =
      (entry **)wick_arena_grow(arena, (void *)to->rivals, to->rival_count, sizeof(entry *));
  to->rivals[to->rival_count++] = rival;
}

bool embed_place(embed_allocation *allocations, size_t count, int64_t room, int64_t *effort,
                 wick_arena *arena) {
  if (count == 0) return true;
  entry *entries = WICK_NEW(arena, entry, count), **order = WICK_NEW(arena, entry *, count);
  for (size_t i = 0; i < count; i++) (order[i] = &entries[i])->allocation = &allocations[i];
  qsort((void *)order, count, sizeof(entry *), by_time);
  for (size_t i = 0; i < count; i++) {
    for (size_t j = i + 1; j < count && order[j]->allocation->first <= order[i]->allocation->last;
         j++) {
      if ((*effort -= RIVALRY_EFFORT) < 0) return false;
      add_rival(order[i], order[j], arena);
      add_rival(order[j], order[i], arena);
    }
  }
  qsort((void *)order, count, sizeof(entry *), scratch_first);
  if (place_in_order(&(search){room, true, effort}, order, count) ||
      place_in_order(&(search){room, false, effort}, order, count))
    return true;
  qsort((void *)order, count, sizeof(entry *), by_size);
  return place_in_order(&(search){room, false, effort}, order, count);
}

int64_t embed_place_apart(embed_allocation *allocations, size_t count, wick_arena *arena) {
  enum { SCALE = WICK_ALIGNMENT / EMBED_ALIGNMENT };  // since allocations are rounded up further
  int32_t times = 1;
  for (size_t i = 0; i < count; i++) times = (int32_t)wick_max(times, allocations[i].last + 1);
  wick_allocations plan;
  wick_allocations_init(&plan, arena, (int32_t)count, times);
  for (size_t i = 0; i < count; i++)
    plan.needs[i] =
        (wick_need){allocations[i].bytes * SCALE, allocations[i].first, allocations[i].last};
  wick_allocations_place(&plan);
  for (size_t i = 0; i < count; i++)
    allocations[i].offset = allocations[i].bytes ? plan.allocations[i].offset / SCALE : 0;
  return plan.total_bytes / SCALE;
}
