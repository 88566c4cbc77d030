// Each search tries the shortest ending first. So every branch that fails has met a taken value,
// and the search visits little more than the beginnings of those.
#include "llm/schema/distinct.h"

// Beyond this many characters it trusts that an ending is left, which keeps the stack small.
enum { HORIZON = 256 };

bool wick_is_new(wick_taken *taken, uint64_t hash) {
  taken->steps += 1 + taken->count + taken->names.count;
  for (size_t i = 0; i < taken->count; i++) {
    if (taken->hashes[i] == hash) return false;
  }
  for (size_t i = 0; i < taken->names.count; i++) {
    if (taken->names.items[i].hash == hash) return false;
  }
  taken->found = hash;
  return true;
}

bool wick_has_new_name(wick_taken *taken, wick_names names) {
  for (size_t i = 0; i < names.count; i++) {
    if (wick_is_new(taken, names.items[i].hash)) return true;
  }
  return false;
}

bool wick_has_new_integer(wick_taken *taken, const wick_bounds *bounds, wick_number number,
                          uint64_t hash) {
  taken->steps++;
  if (wick_number_fits_integer(&number, bounds, true) && wick_is_new(taken, hash)) return true;
  for (const char *byte = "0123456789-"; *byte; byte++) {
    wick_number next = number;
    wick_number_push(&next, (uint8_t)*byte);
    if (wick_number_fits_integer(&next, bounds, false) &&
        wick_has_new_integer(taken, bounds, next, wick_name_hash(hash, (uint8_t)*byte)))
      return true;
  }
  return false;
}

static bool goes_on(wick_taken *taken, wick_stem stem, uint32_t first, uint32_t last, size_t depth);

static bool ends(wick_taken *taken, wick_stem stem, size_t depth) {
  bool is_whole = stem.state ? stem.state->shortest == 0 : stem.length >= stem.shape->size.least;
  if (is_whole && wick_is_new(taken, stem.hash)) return true;
  // One more character of any kind makes a million strings.
  if (depth == HORIZON || (!stem.state && stem.length < stem.shape->size.most)) {
    taken->found = stem.hash;
    return true;
  }
  return goes_on(taken, stem, 0, WICK_LAST_CODE, depth + 1);
}

static bool follows_edge(wick_taken *taken, wick_stem stem, wick_edge edge, size_t depth) {
  for (uint32_t code = edge.first; code <= edge.last; code++) {
    wick_stem next = {stem.shape, edge.target, wick_name_hash(stem.hash, code), stem.length + 1};
    if (ends(taken, next, depth)) return true;
  }
  return false;
}

static bool goes_on(wick_taken *taken, wick_stem stem, uint32_t first, uint32_t last,
                    size_t depth) {
  size_t room = stem.shape->size.most - stem.length;
  if (!stem.state) return room && follows_edge(taken, stem, (wick_edge){first, last, NULL}, depth);
  taken->steps += stem.state->edge_count;
  for (int is_detour = 0; is_detour < 2; is_detour++) {
    for (size_t e = 0; e < stem.state->edge_count; e++) {
      wick_edge edge = stem.state->edges[e];
      if (edge.first < first) edge.first = first;
      if (edge.last > last) edge.last = last;
      if (edge.target->shortest < room &&
          is_detour == (edge.target->shortest >= stem.state->shortest) &&
          follows_edge(taken, stem, edge, depth))
        return true;
    }
  }
  return false;
}

bool wick_has_new_string(wick_taken *taken, wick_stem stem, uint32_t first, uint32_t last) {
  return goes_on(taken, stem, first, last, 0);
}

bool wick_shape_has_new(wick_taken *taken, const wick_schema_shape *shape) {
  switch (shape->kind) {
    case WICK_SHAPE_STRING: return ends(taken, (wick_stem){shape, shape->start, 0, 0}, 0);
    case WICK_SHAPE_INTEGER:
      return wick_has_new_integer(taken, &shape->bounds, (wick_number){0}, WICK_WORD_HASH);
    default: return wick_has_new_name(taken, shape->names);
  }
}

bool wick_node_has_new(wick_taken *taken, const wick_schema_node *node) {
  for (size_t i = 0; i < node->shapes.count; i++) {
    if (wick_shape_has_new(taken, node->shapes.items[i])) return true;
  }
  return false;
}
