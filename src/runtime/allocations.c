// Walks through time with a list of the gaps, in address order, and gives each block the smallest
// gap that holds it.
#include "runtime/allocations.h"

#include <string.h>

// Beyond these the smallest gap is given up, which keeps the time linear. Models have a few dozen.
enum { MOST_GAPS = 256 };

typedef struct wick_gap {
  int64_t start, end;
} wick_gap;

typedef struct free_list {
  wick_gap *gaps;
  int32_t count;
  int64_t top;
} free_list;

bool wick_slots_init(wick_slots *slots, wick_arena *arena, int32_t count, int32_t times) {
  *slots = (wick_slots){.count = count, .times = times};
  slots->needs = WICK_NEW(arena, wick_need, (size_t)count);
  slots->slots = WICK_NEW(arena, wick_slot, (size_t)count);
  slots->gaps = WICK_NEW(arena, wick_gap,
                         (size_t)wick_min(count / 2 + 2, MOST_GAPS + 1));  // a block parts any two
  slots->starting = WICK_NEW(arena, int32_t, 2 * ((size_t)count + (size_t)times));
  if (!slots->needs || !slots->slots || !slots->gaps || !slots->starting) return false;
  slots->ending = slots->starting + times;
  slots->next_starting = slots->ending + times;
  slots->next_ending = slots->next_starting + count;
  return true;
}

static void remove_gap(free_list *list, int32_t index) {
  memmove(list->gaps + index, list->gaps + index + 1,
          (size_t)(--list->count - index) * sizeof(wick_gap));
}

// -1 if none is large enough.
static int32_t smallest_gap(const free_list *list, int64_t bytes) {
  int32_t best = -1;
  for (int32_t i = 0; i < list->count; i++) {
    int64_t size = list->gaps[i].end - list->gaps[i].start;
    if (size >= bytes && (best < 0 || size < list->gaps[best].end - list->gaps[best].start))
      best = i;
  }
  return best;
}

static int64_t take(free_list *list, int64_t bytes) {
  int32_t best = smallest_gap(list, bytes);
  if (best < 0) {
    bool grows_last_gap = list->count > 0 && list->gaps[list->count - 1].end == list->top;
    int64_t start = grows_last_gap ? list->gaps[--list->count].start : list->top;
    list->top = wick_size_add(start, bytes);
    return start;
  }
  int64_t start = list->gaps[best].start;
  list->gaps[best].start += bytes;
  if (list->gaps[best].start == list->gaps[best].end) remove_gap(list, best);
  return start;
}

static void give_back(free_list *list, wick_gap freed) {
  int32_t at = 0;
  while (at < list->count && list->gaps[at].end < freed.start) at++;
  while (at < list->count && list->gaps[at].start <= freed.end) {
    freed = (wick_gap){wick_min(freed.start, list->gaps[at].start),
                       wick_max(freed.end, list->gaps[at].end)};
    remove_gap(list, at);
  }
  memmove(list->gaps + at + 1, list->gaps + at, (size_t)(list->count++ - at) * sizeof(wick_gap));
  list->gaps[at] = freed;
  if (list->count > MOST_GAPS) remove_gap(list, smallest_gap(list, 0));
}

static bool all_fit(const wick_slots *slots) {
  for (int32_t i = 0; i < slots->count; i++) {
    const wick_need *need = &slots->needs[i], *room = &slots->slots[i].room;
    if (need->bytes > 0 &&
        (need->bytes > room->bytes || need->first < room->first || need->last > room->last))
      return false;
  }
  return true;
}

void wick_slots_place(wick_slots *slots) {
  if (all_fit(slots)) return;
  for (int32_t time = 0; time < slots->times; time++)
    slots->starting[time] = slots->ending[time] = -1;
  for (int32_t i = slots->count - 1; i >= 0; i--) {
    wick_need *room = &slots->slots[i].room;
    *room = slots->needs[i];
    room->bytes = wick_round_up(room->bytes, WICK_ALIGNMENT);
    if (room->bytes == 0) continue;
    slots->next_starting[i] = slots->starting[room->first];
    slots->next_ending[i] = slots->ending[room->last];
    slots->starting[room->first] = slots->ending[room->last] = i;
  }
  free_list list = {slots->gaps, 0, 0};
  for (int32_t time = 0; time < slots->times && list.top < WICK_HUGE; time++) {
    for (int32_t i = slots->starting[time]; i >= 0; i = slots->next_starting[i]) {
      slots->slots[i].offset = take(&list, slots->slots[i].room.bytes);
    }
    for (int32_t i = slots->ending[time]; i >= 0 && list.top < WICK_HUGE;
         i = slots->next_ending[i]) {
      give_back(&list, (wick_gap){slots->slots[i].offset,
                                  slots->slots[i].offset + slots->slots[i].room.bytes});
    }
  }
  slots->total_bytes = list.top;
}

void wick_slots_forget(wick_slots *slots) {
  memset(slots->slots, 0, (size_t)slots->count * sizeof *slots->slots);
  slots->total_bytes = 0;
}
