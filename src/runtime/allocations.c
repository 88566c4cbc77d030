// Walks through time with a list of the gaps, in address order, and gives each need the smallest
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

bool wick_allocations_init(wick_allocations *allocations, wick_arena *arena, int32_t count,
                           int32_t times) {
  *allocations = (wick_allocations){.count = count, .times = times};
  allocations->needs = WICK_NEW(arena, wick_need, (size_t)count);
  allocations->allocations = WICK_NEW(arena, wick_allocation, (size_t)count);
  allocations->gaps =
      WICK_NEW(arena, wick_gap,
               (size_t)wick_min(count / 2 + 2, MOST_GAPS + 1));  // an allocation parts any two
  allocations->starting = WICK_NEW(arena, int32_t, 2 * ((size_t)count + (size_t)times));
  if (!allocations->needs || !allocations->allocations || !allocations->gaps ||
      !allocations->starting)
    return false;
  allocations->ending = allocations->starting + times;
  allocations->next_starting = allocations->ending + times;
  allocations->next_ending = allocations->next_starting + count;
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

static bool all_fit(const wick_allocations *allocations) {
  for (int32_t i = 0; i < allocations->count; i++) {
    const wick_need *need = &allocations->needs[i], *room = &allocations->allocations[i].room;
    if (need->bytes > 0 &&
        (need->bytes > room->bytes || need->first < room->first || need->last > room->last))
      return false;
  }
  return true;
}

void wick_allocations_place(wick_allocations *allocations) {
  if (all_fit(allocations)) return;
  for (int32_t time = 0; time < allocations->times; time++)
    allocations->starting[time] = allocations->ending[time] = -1;
  for (int32_t i = allocations->count - 1; i >= 0; i--) {
    wick_need *room = &allocations->allocations[i].room;
    *room = allocations->needs[i];
    room->bytes = wick_round_up(room->bytes, WICK_ALIGNMENT);
    if (room->bytes == 0) continue;
    allocations->next_starting[i] = allocations->starting[room->first];
    allocations->next_ending[i] = allocations->ending[room->last];
    allocations->starting[room->first] = allocations->ending[room->last] = i;
  }
  free_list list = {allocations->gaps, 0, 0};
  for (int32_t time = 0; time < allocations->times && list.top < WICK_HUGE; time++) {
    for (int32_t i = allocations->starting[time]; i >= 0; i = allocations->next_starting[i])
      allocations->allocations[i].offset = take(&list, allocations->allocations[i].room.bytes);
    for (int32_t i = allocations->ending[time]; i >= 0 && list.top < WICK_HUGE;
         i = allocations->next_ending[i]) {
      give_back(&list, (wick_gap){allocations->allocations[i].offset,
                                  allocations->allocations[i].offset +
                                      allocations->allocations[i].room.bytes});
    }
  }
  allocations->total_bytes = list.top;
}

bool wick_allocations_are_loose(const wick_allocations *allocations) {
  int64_t needed = 0, held = 0, most_needed = 0, most_held = 0;
  for (int32_t i = 0; i < allocations->count; i++) {
    int64_t need = allocations->needs[i].bytes, room = allocations->allocations[i].room.bytes;
    needed = wick_size_add(needed, need), most_needed = wick_max(most_needed, need);
    held = wick_size_add(held, room), most_held = wick_max(most_held, room);
  }
  return needed <= held / 2 || most_needed <= most_held / 2;
}

void wick_allocations_forget(wick_allocations *allocations) {
  memset(allocations->allocations, 0,
         (size_t)allocations->count * sizeof *allocations->allocations);
  allocations->total_bytes = 0;
}
