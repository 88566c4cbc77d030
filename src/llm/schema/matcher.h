// Matches JSON text against a schema, byte by byte. It takes a byte only if the text can still
// become a valid value.
//
// JSON's syntax is the same under every branch of a schema, so there is one stack of open arrays
// and objects. Each level holds the shapes that its value may still have. A byte thus costs at most
// one step for each shape, however branches nest.
#ifndef WICK_LLM_SCHEMA_MATCHER_H
#define WICK_LLM_SCHEMA_MATCHER_H

#include "llm/schema/characters.h"
#include "llm/schema/schema.h"

// One shape that a value may have, and how far the text has come in it.
typedef struct wick_match_thread {
  const wick_schema_shape *shape;
  const wick_schema_node *expected;  // of the present item or member
  wick_names names;                  // that the string, word or key may still be
  const wick_dfa_state *state;
  uint32_t required_count;  // that an object has so far
  bool takes_any_key;
} wick_match_thread;

typedef struct wick_match_place {
  struct wick_block *block;
  size_t used;
} wick_match_place;

// How far a text has come. A copy is a branch, which stays good until an earlier match is advanced.
typedef struct wick_match {
  const struct wick_level *level;
  const wick_match_thread *threads;  // of the string, word, number or key under way
  size_t thread_count;
  wick_match_place top;  // what it points to lies below this
  size_t length;         // of the string
  uint64_t hash;         // of the key or the scalar
  wick_number number;
  wick_spelling spelling;
  uint16_t spaces;  // since the last thing that was none
  uint8_t phase, newlines;
} wick_match;

// The memory of matches. It starts zeroed.
typedef struct wick_json_matcher {
  struct wick_block *blocks[2];  // two stacks, which wick_match_keep takes in turn
  uint64_t *marks, mark;         // for each shape
  size_t shape_count;
  bool has_failed;  // for want of memory, so some byte was refused wrongly
} wick_json_matcher;

// False when memory runs out. Nothing may be added to the schema from here on.
bool wick_json_matcher_open(wick_json_matcher *matcher, const wick_schema *schema);
void wick_json_matcher_close(wick_json_matcher *matcher);

// Begins a value. `match` is zeroed, or is a match that is done with.
bool wick_match_begin(wick_json_matcher *matcher, wick_match *match, const wick_schema_node *node);

// If it refuses the byte, `match` is of no further use.
bool wick_match_push(wick_json_matcher *matcher, wick_match *match, uint8_t byte);

// Whether the text so far is a valid value, and whether it is one that nothing can follow.
bool wick_match_can_end(wick_json_matcher *matcher, const wick_match *match);
bool wick_match_has_ended(const wick_match *match);

// Reclaims the memory of all other matches.
void wick_match_keep(wick_json_matcher *matcher, wick_match *match);

// Whether it is between two characters of a string or a key.
bool wick_match_is_in_string(const wick_match *match);

// For one of its threads then: how many more characters may come, by the thread's `state` or of any
// kind if it has none. False if that does not tell which of the next `horizon` may, because the
// thread has names, or must differ from earlier values.
bool wick_match_room(const wick_match *match, const wick_match_thread *thread, size_t horizon,
                     size_t *room);

#endif
