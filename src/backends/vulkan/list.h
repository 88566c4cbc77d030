// A list on the heap that doubles as it grows.
#ifndef WICK_BACKENDS_VULKAN_LIST_H
#define WICK_BACKENDS_VULKAN_LIST_H

#include <stdbool.h>
#include <stdlib.h>

#define WICK_VK_LIST(type)                             \
  struct {                                             \
    type *at; /* NOLINT(bugprone-macro-parentheses) */ \
    size_t count, room;                                \
  }

// Gives the items where they now lie. If memory runs out, they and `room` stay as they were.
static inline void *wick_vk_enlarge(void *items, size_t *room, size_t needed, size_t item_size) {
  if (needed <= *room) return items;
  void *larger = needed < SIZE_MAX / 2 / item_size ? realloc(items, 2 * needed * item_size) : NULL;
  if (larger) *room = 2 * needed;
  return larger ? larger : items;
}

// Makes room for `more` items. False if memory runs out.
#define WICK_VK_RESERVE(list, more)                                                                \
  ((list).at = wick_vk_enlarge((list).at, &(list).room, (list).count + (more), sizeof *(list).at), \
   (list).count + (more) <= (list).room)

#define WICK_VK_APPEND(list, ...) \
  (WICK_VK_RESERVE(list, 1) && ((list).at[(list).count++] = (__VA_ARGS__), true))

#endif
