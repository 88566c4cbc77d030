#include "llm/schema/matcher.h"

#include <stdlib.h>

#include "llm/schema/distinct.h"

enum {
  BLOCK_BYTES = 1 << 16,
  INDENT = 8,  // the most white space after a newline, for each level
};

typedef enum phase {
  BEFORE_VALUE,
  OPENED,  // right after a bracket
  BEFORE_KEY,
  AFTER_KEY,
  AFTER_VALUE,
  IN_KEY,
  IN_STRING,
  IN_WORD,  // or in a number
} phase;

typedef struct wick_block {
  struct wick_block *next;
  size_t size;
  uint64_t data[];
} wick_block;

// An open array or object, or at depth 0 the text itself. It never changes.
typedef struct wick_level {
  const struct wick_level *parent;
  const wick_match_thread *threads;
  size_t thread_count;
  const uint64_t *keys;  // the hashes of an object's keys, or of the items of a unique array
  size_t key_count;
  size_t count;  // of the items or keys that have begun
  uint8_t depth;
  bool is_object;
} wick_level;

static wick_block *new_block(size_t size, wick_block *next) {
  wick_block *block = malloc(sizeof *block + size);
  if (block) *block = (wick_block){next, size};
  return block;
}

static void *allocate(wick_json_matcher *self, wick_match *match, size_t bytes) {
  wick_match_place *top = &match->top;
  bytes = (bytes + 7) / 8 * 8;
  if (top->block->size - top->used < bytes) {
    wick_block *next = top->block->next;
    if (!next || next->size < bytes) next = new_block(BLOCK_BYTES + 2 * bytes, next);
    self->has_failed |= !next;
    if (!next) return NULL;
    top->block->next = next;
    *top = (wick_match_place){next, 0};
  }
  top->used += bytes;
  return (char *)top->block->data + top->used - bytes;
}

static void *duplicate(wick_json_matcher *self, wick_match *match, const void *data, size_t bytes) {
  void *copy = allocate(self, match, bytes);
  return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

bool wick_json_matcher_open(wick_json_matcher *self, const wick_schema *schema) {
  self->shape_count = schema->shapes.count;
  self->marks = calloc(schema->shapes.count + 1, sizeof *self->marks);
  for (size_t i = 0; i < 2; i++) self->blocks[i] = new_block(BLOCK_BYTES, NULL);
  return self->marks && self->blocks[0] && self->blocks[1];
}

void wick_json_matcher_close(wick_json_matcher *self) {
  free(self->marks);
  for (size_t i = 0; i < 2; i++) {
    for (wick_block *block = self->blocks[i], *next = NULL; block; block = next) {
      next = block->next;
      free(block);
    }
  }
}

// A list of threads that is being made.
typedef struct threads {
  wick_match_thread *items;
  size_t count;
} threads;

static bool make_room(wick_json_matcher *self, wick_match *match, size_t most, threads *out) {
  *out = (threads){allocate(self, match, most * sizeof *out->items), 0};
  return out->items != NULL;
}

static bool set_level(wick_json_matcher *self, wick_match *match, wick_level level, threads kept,
                      phase next) {
  level.threads = kept.items;
  level.thread_count = kept.count;
  match->phase = (uint8_t)next;
  return kept.count && (match->level = duplicate(self, match, &level, sizeof level));
}

static bool set_threads(wick_match *match, threads kept) {
  match->threads = kept.items;
  match->thread_count = kept.count;
  return kept.count > 0;
}

bool wick_match_begin(wick_json_matcher *self, wick_match *match, const wick_schema_node *node) {
  *match = (wick_match){.top = match->top};
  if (!match->top.block) match->top.block = self->blocks[0];
  if (!match->top.block) return false;
  threads root;
  if (!make_room(self, match, 1, &root)) return false;
  root.items[root.count++] = (wick_match_thread){.expected = node};
  return set_level(self, match, (wick_level){0}, root, BEFORE_VALUE);
}

static bool fits(const wick_level *level, const wick_schema_node *node) {
  return node && level->depth + node->depth <= WICK_MOST_NESTING;
}

static wick_taken taken_in(const wick_level *level) {
  return (wick_taken){.hashes = level->keys, .count = level->key_count};
}

static bool has_key(const wick_level *level, uint64_t hash) {
  wick_taken taken = taken_in(level);
  return !wick_is_new(&taken, hash);
}

static bool add_key(wick_json_matcher *self, wick_match *match, wick_level *level) {
  uint64_t *keys = allocate(self, match, (level->key_count + 1) * sizeof *keys);
  if (!keys) return false;
  if (level->key_count) memcpy(keys, level->keys, level->key_count * sizeof *keys);
  keys[level->key_count++] = match->hash;
  level->keys = keys;
  return true;
}

static bool has_spare_member(const wick_level *level, const wick_match_thread *thread) {
  const wick_schema_shape *shape = thread->shape;
  return level->count + shape->required_count - thread->required_count < shape->size.most;
}

// Required properties come in the schema's order. Another may come once those before it have.
static bool may_come(const wick_level *level, const wick_match_thread *thread,
                     const wick_name *name) {
  if (name->is_required) return name->required_before == thread->required_count;
  return name->required_before <= thread->required_count && fits(level, name->value) &&
         has_spare_member(level, thread) && !has_key(level, name->hash);
}

static bool may_any_come(const wick_level *level, const wick_match_thread *thread,
                         wick_names names) {
  for (size_t i = 0; i < names.count; i++) {
    if (may_come(level, thread, &names.items[i])) return true;
  }
  return false;
}

// Readies a thread for one more item or key, if one may come.
static bool can_go_on(const wick_level *level, wick_match_thread *thread) {
  const wick_schema_shape *shape = thread->shape;
  wick_taken taken = taken_in(level);
  if (!level->is_object) {
    thread->expected = wick_item_node(shape, level->count);
    return level->count < shape->size.most && fits(level, thread->expected) &&
           (!shape->is_unique || wick_node_has_new(&taken, thread->expected));
  }
  thread->names = taken.names = shape->names;
  thread->state = shape->free_key ? shape->free_key->start : NULL;
  thread->takes_any_key = thread->required_count == shape->required_count &&
                          fits(level, shape->rest) && has_spare_member(level, thread) &&
                          (!shape->free_key || wick_shape_has_new(&taken, shape->free_key));
  return thread->takes_any_key || may_any_come(level, thread, thread->names);
}

static bool go_on(wick_json_matcher *self, wick_match *match) {
  wick_level level = *match->level;
  threads kept;
  if (!make_room(self, match, level.thread_count, &kept)) return false;
  for (size_t i = 0; i < level.thread_count; i++) {
    kept.items[kept.count] = level.threads[i];
    kept.count += can_go_on(&level, &kept.items[kept.count]);
  }
  level.count += !level.is_object;
  return set_level(self, match, level, kept, level.is_object ? BEFORE_KEY : BEFORE_VALUE);
}

// Keeps the threads of `level` that expect one of the shapes which were just marked.
static bool end_value(wick_json_matcher *self, wick_match *match, const wick_level *level) {
  threads kept;
  if (!make_room(self, match, level->thread_count, &kept)) return false;
  for (size_t i = 0; i < level->thread_count; i++) {
    const wick_list *shapes = &level->threads[i].expected->shapes;
    size_t s = 0;
    while (s < shapes->count &&
           self->marks[((wick_schema_shape *)shapes->items[s])->index] != self->mark)
      s++;
    if (s < shapes->count) kept.items[kept.count++] = level->threads[i];
  }
  match->thread_count = 0;
  return set_level(self, match, *level, kept, AFTER_VALUE);
}

static bool can_close(const wick_level *level, const wick_match_thread *thread) {
  return level->count >= thread->shape->size.least &&
         thread->required_count == thread->shape->required_count;
}

static bool mark_closing(wick_json_matcher *self, const wick_level *level) {
  bool has_any = false;
  self->mark++;
  for (size_t i = 0; i < level->thread_count; i++) {
    if (!can_close(level, &level->threads[i])) continue;
    self->marks[level->threads[i].shape->index] = self->mark;
    has_any = true;
  }
  return has_any;
}

static bool is_whole_string(const wick_match *match, const wick_match_thread *thread,
                            const wick_schema_shape *string) {
  return thread->state ? thread->state->shortest == 0 : match->length >= string->size.least;
}

static bool is_whole_scalar(const wick_match *match, const wick_match_thread *thread) {
  const wick_schema_shape *shape = thread->shape;
  if (shape->is_distinct && has_key(match->level, match->hash)) return false;
  switch (shape->kind) {
    case WICK_SHAPE_INTEGER: return wick_number_fits_integer(&match->number, &shape->bounds, true);
    case WICK_SHAPE_REAL: return wick_number_fits_real(&match->number, &shape->bounds, true);
    case WICK_SHAPE_STRING: return is_whole_string(match, thread, shape);
    default: return wick_names_ended(thread->names) != NULL;
  }
}

static bool end_scalar(wick_json_matcher *self, wick_match *match) {
  wick_level level = *match->level;
  bool is_distinct = false;
  self->mark++;
  for (size_t i = 0; i < match->thread_count; i++) {
    if (!is_whole_scalar(match, &match->threads[i])) continue;
    self->marks[match->threads[i].shape->index] = self->mark;
    is_distinct |= match->threads[i].shape->is_distinct;
  }
  return (!is_distinct || add_key(self, match, &level)) && end_value(self, match, &level);
}

static bool end_key(wick_json_matcher *self, wick_match *match) {
  wick_level level = *match->level;
  threads kept;
  if (!make_room(self, match, match->thread_count, &kept)) return false;
  for (size_t i = 0; i < match->thread_count; i++) {
    wick_match_thread thread = match->threads[i];
    const wick_name *name = wick_names_ended(thread.names);
    const wick_schema_shape *key = thread.shape->free_key;
    if (name ? !may_come(&level, &thread, name)
             : !thread.takes_any_key || has_key(&level, match->hash) ||
                   (key && !is_whole_string(match, &thread, key)))
      continue;
    thread.expected = name ? name->value : thread.shape->rest;
    thread.required_count += name && name->is_required;
    kept.items[kept.count++] = thread;
  }
  if (!kept.count || !add_key(self, match, &level)) return false;
  level.count++;
  match->thread_count = 0;
  return set_level(self, match, level, kept, AFTER_KEY);
}

// The shape of the string, or of the key that no schema lists, if the thread takes one.
static const wick_schema_shape *free_string(const wick_match_thread *thread) {
  static const wick_schema_shape any = {.kind = WICK_SHAPE_STRING, .size = {0, SIZE_MAX}};
  const wick_schema_shape *shape = thread->shape;
  if (shape->kind == WICK_SHAPE_STRING) return shape;
  return !thread->takes_any_key ? NULL : shape->free_key ? shape->free_key : &any;
}

static bool must_differ(const wick_match *match, const wick_match_thread *thread) {
  const wick_schema_shape *shape = thread->shape;
  return (shape->is_distinct || shape->free_key) && (match->level->key_count || shape->names.count);
}

bool wick_match_room(const wick_match *match, const wick_match_thread *thread, size_t horizon,
                     size_t *room) {
  const wick_schema_shape *string = free_string(thread);
  *room = string ? string->size.most - match->length : 0;
  return string && (!must_differ(match, thread) || (!thread->state && *room > horizon));
}

// Many parsers refuse a NUL in a key.
static bool can_take_freely(const wick_match *match, const wick_match_thread *thread,
                            uint32_t first, uint32_t last) {
  const wick_schema_shape *string = free_string(thread);
  first += match->phase == IN_KEY && first == 0;
  if (!string || first > last) return false;
  if (must_differ(match, thread)) {
    wick_taken taken = taken_in(match->level);
    taken.names = thread->names;
    wick_stem stem = {string, thread->state, match->hash, match->length};
    return wick_has_new_string(&taken, stem, first, last);
  }
  size_t room = string->size.most - match->length;
  return thread->state ? wick_dfa_can_take(thread->state, first, last, room) : room > 0;
}

static bool can_take(const wick_match *match, const wick_match_thread *thread,
                     const uint32_t range[2]) {
  if (can_take_freely(match, thread, range[0], range[1])) return true;
  wick_names names = wick_names_within(thread->names, range[0], range[1]);
  if (match->phase == IN_KEY) return may_any_come(match->level, thread, names);
  wick_taken taken = taken_in(match->level);
  return thread->shape->is_distinct ? wick_has_new_name(&taken, names) : names.count > 0;
}

static bool push_in_string(wick_json_matcher *self, wick_match *match, uint8_t byte) {
  if (byte == '"' && !match->spelling.part)
    return match->phase == IN_KEY ? end_key(self, match) : end_scalar(self, match);
  wick_prospects prospects;
  bool is_whole = wick_spelling_push(&match->spelling, byte, &prospects);
  threads kept;
  if (!prospects.count || !make_room(self, match, match->thread_count, &kept)) return false;
  uint32_t code = prospects.ranges[0][0];
  for (size_t i = 0; i < match->thread_count; i++) {
    size_t r = 0;
    while (r < prospects.count && !can_take(match, &match->threads[i], prospects.ranges[r])) r++;
    if (r == prospects.count) continue;
    wick_match_thread *thread = &kept.items[kept.count++];
    *thread = match->threads[i];
    if (is_whole && thread->shape->free_key)
      thread->takes_any_key = can_take_freely(match, thread, code, code);
    if (is_whole && thread->names.count) thread->names = wick_names_after(thread->names, code);
    if (is_whole && thread->state) thread->state = wick_dfa_next(thread->state, code);
  }
  if (is_whole) match->hash = wick_name_hash(match->hash, code);
  match->length += is_whole;
  return set_threads(match, kept);
}

static bool is_in_word(uint8_t byte) {
  return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || byte == '-' ||
         byte == '+' || byte == '.' || byte == 'E';
}

static bool word_can_end(const wick_match *match, const wick_match_thread *thread) {
  const wick_schema_shape *shape = thread->shape;
  wick_taken taken = taken_in(match->level);
  if (shape->kind == WICK_SHAPE_WORDS)
    return shape->is_distinct ? wick_has_new_name(&taken, thread->names) : thread->names.count > 0;
  if (shape->kind == WICK_SHAPE_REAL)
    return wick_number_fits_real(&match->number, &shape->bounds, false);
  return wick_number_fits_integer(&match->number, &shape->bounds, false) &&
         (!shape->is_distinct ||
          wick_has_new_integer(&taken, &shape->bounds, match->number, match->hash));
}

static bool push_in_word(wick_json_matcher *self, wick_match *match, uint8_t byte) {
  threads kept;
  if (!make_room(self, match, match->thread_count, &kept)) return false;
  wick_number_push(&match->number, byte);
  match->hash = wick_name_hash(match->hash, byte);
  for (size_t i = 0; i < match->thread_count; i++) {
    wick_match_thread thread = match->threads[i];
    thread.names = wick_names_after(thread.names, byte);
    if (word_can_end(match, &thread)) kept.items[kept.count++] = thread;
  }
  return set_threads(match, kept);
}

// A thread for each shape from kind `first` to `last` that the level expects.
static bool list_shapes(wick_json_matcher *self, wick_match *match, wick_schema_kind first,
                        wick_schema_kind last, threads *out) {
  const wick_level *level = match->level;
  size_t most = 0;
  for (size_t i = 0; i < level->thread_count; i++) most += level->threads[i].expected->shapes.count;
  if (!make_room(self, match, most < self->shape_count ? most : self->shape_count, out))
    return false;
  wick_taken taken = taken_in(level);
  self->mark++;
  for (size_t i = 0; i < level->thread_count; i++) {
    const wick_list *shapes = &level->threads[i].expected->shapes;
    for (size_t s = 0; s < shapes->count; s++) {
      const wick_schema_shape *shape = shapes->items[s];
      if (shape->kind < first || shape->kind > last || self->marks[shape->index] == self->mark ||
          level->depth + shape->depth > WICK_MOST_NESTING ||
          (shape->is_distinct && !wick_shape_has_new(&taken, shape)))
        continue;
      self->marks[shape->index] = self->mark;
      out->items[out->count++] =
          (wick_match_thread){shape, .names = shape->names, .state = shape->start};
    }
  }
  return true;
}

static bool begin_value(wick_json_matcher *self, wick_match *match, uint8_t byte) {
  threads found;
  if (byte == '{' || byte == '[') {
    wick_schema_kind kind = byte == '{' ? WICK_SHAPE_OBJECT : WICK_SHAPE_ARRAY;
    wick_level level = {match->level, .depth = match->level->depth + 1, .is_object = byte == '{'};
    return list_shapes(self, match, kind, kind, &found) &&
           set_level(self, match, level, found, OPENED);
  }
  if (byte == '"') {
    match->phase = IN_STRING;
    match->hash = match->length = 0;
    return list_shapes(self, match, WICK_SHAPE_NAMES, WICK_SHAPE_STRING, &found) &&
           set_threads(match, found);
  }
  match->phase = IN_WORD;
  match->number = (wick_number){0};
  match->hash = WICK_WORD_HASH;
  return is_in_word(byte) && list_shapes(self, match, WICK_SHAPE_WORDS, WICK_SHAPE_REAL, &found) &&
         set_threads(match, found) && push_in_word(self, match, byte);
}

// One space, or a newline and an indent; none before a comma or a colon, or after the whole value.
static bool push_space(wick_json_matcher *self, wick_match *match, uint8_t byte) {
  const wick_level *level = match->level;
  if (match->phase == AFTER_KEY ||
      (match->phase == AFTER_VALUE && !(level->depth && mark_closing(self, level))))
    return false;
  if (byte == '\n') return !match->spaces && ++match->newlines <= (level->depth ? 1 : 2);
  return match->newlines ? ++match->spaces <= INDENT * level->depth
                         : byte == ' ' && ++match->spaces == 1;
}

bool wick_match_push(wick_json_matcher *self, wick_match *match, uint8_t byte) {
  if (match->phase == IN_STRING || match->phase == IN_KEY) return push_in_string(self, match, byte);
  if (match->phase == IN_WORD && is_in_word(byte)) return push_in_word(self, match, byte);
  bool is_space = byte == ' ' || byte == '\n' || byte == '\t';
  if (!is_space && !is_in_word(byte) && (!byte || !strchr("\"{}[]:,", byte))) return false;
  if (match->phase == IN_WORD && !end_scalar(self, match)) return false;
  if (is_space) return push_space(self, match, byte);
  bool follows_space = match->spaces || match->newlines;
  match->spaces = match->newlines = 0;
  const wick_level *level = match->level;
  if (match->phase == OPENED || match->phase == AFTER_VALUE) {
    if (!level->depth) return false;
    if (byte == (level->is_object ? '}' : ']'))
      return mark_closing(self, level) && end_value(self, match, level->parent);
    if (match->phase == AFTER_VALUE) return byte == ',' && !follows_space && go_on(self, match);
    if ((level->is_object && byte != '"') || !go_on(self, match)) return false;
  }
  if (match->phase == BEFORE_VALUE) return begin_value(self, match, byte);
  if (match->phase == AFTER_KEY) {
    match->phase = BEFORE_VALUE;
    return byte == ':';
  }
  match->phase = IN_KEY;
  match->hash = match->length = 0;
  match->threads = match->level->threads;
  match->thread_count = match->level->thread_count;
  return byte == '"';
}

bool wick_match_has_ended(const wick_match *match) {
  return match->phase == AFTER_VALUE && !match->level->depth;
}

bool wick_match_can_end(wick_json_matcher *self, const wick_match *match) {
  wick_match ended = *match;
  return wick_match_has_ended(match) ||
         (match->phase == IN_WORD && !match->level->depth && end_scalar(self, &ended));
}

bool wick_match_is_in_string(const wick_match *match) {
  return (match->phase == IN_STRING || match->phase == IN_KEY) && !match->spelling.part;
}

static const wick_level *copy_level(wick_json_matcher *self, wick_match *match,
                                    const wick_level *old) {
  if (!old) return NULL;
  wick_level level = *old;
  level.parent = copy_level(self, match, old->parent);
  level.threads = duplicate(self, match, old->threads, old->thread_count * sizeof *old->threads);
  if (old->keys) level.keys = duplicate(self, match, old->keys, old->key_count * sizeof *old->keys);
  return duplicate(self, match, &level, sizeof level);
}

void wick_match_keep(wick_json_matcher *self, wick_match *match) {
  wick_block *other = self->blocks[1];
  self->blocks[1] = self->blocks[0];
  self->blocks[0] = other;
  match->top = (wick_match_place){other, 0};
  match->level = copy_level(self, match, match->level);
  match->threads =
      duplicate(self, match, match->threads, match->thread_count * sizeof *match->threads);
}
