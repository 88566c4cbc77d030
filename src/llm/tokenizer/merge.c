// Byte-pair encoding: of all neighbours that can merge, the leftmost of the lowest rank do, until
// none can.
#include "llm/tokenizer/parts.h"

// A character or a byte before merging.
typedef struct letter {
  int32_t id;
  uint32_t begin, end;
} letter;

typedef struct symbol {
  int32_t id;              // -1 for a character that is no token
  int32_t previous, next;  // -1 at the ends
  int32_t merged;          // what it makes with the next, or -1
  uint32_t rank;           // of that merge
  uint32_t begin, end;     // in the word
} symbol;

typedef struct merging {
  const wick_tokenizer *tokenizer;
  wick_merger *memory;
  wick_bytes word;
  wick_tokens *ids;
  uint8_t last_byte;  // of the newest symbol's name
  bool follows_unknown, has_failed;
  symbol *symbols;
  uint64_t *queue;  // a heap of rank and place, which keeps merges that are no longer possible
  size_t queued;
} merging;

enum { HEAP_ARITY = 4 };

static void queue_push(merging *self, uint64_t entry) {
  size_t at = self->queued++;
  for (; at && self->queue[(at - 1) / HEAP_ARITY] > entry; at = (at - 1) / HEAP_ARITY)
    self->queue[at] = self->queue[(at - 1) / HEAP_ARITY];
  self->queue[at] = entry;
}

static uint64_t queue_pop(merging *self) {
  uint64_t *queue = self->queue, top = queue[0], last = queue[--self->queued];
  size_t at = 0;
  for (size_t first = 1; first < self->queued; first = at * HEAP_ARITY + 1) {
    size_t least = first;
    for (size_t i = first + 1; i < first + HEAP_ARITY && i < self->queued; i++) {
      if (queue[i] < queue[least]) least = i;
    }
    if (queue[least] >= last) break;
    queue[at] = queue[least];
    at = least;
  }
  queue[at] = last;
  return top;
}

static void find_merge(merging *self, int32_t place) {
  const wick_tokenizer *tokenizer = self->tokenizer;
  const wick_token *tokens = tokenizer->vocabulary.tokens;
  symbol *left = &self->symbols[place];
  left->merged = -1;
  if (left->next < 0) return;
  const symbol *right = &self->symbols[left->next];
  if (tokenizer->kind == WICK_TOKENIZER_JSON) {
    uint64_t key = wick_merge_key(tokenizer, left->id, right->id);
    int32_t rank = wick_table_get(&tokenizer->merge_ranks, key);
    if (rank < 0 || tokens[tokenizer->merge_results[rank]].flags & WICK_TOKEN_CONTROL) return;
    left->merged = tokenizer->merge_results[rank];
    left->rank = (uint32_t)rank;
  } else {
    wick_bytes name = wick_bytes_part(self->word, left->begin, right->end);
    left->merged = wick_vocabulary_piece(&tokenizer->vocabulary, name);
    if (left->merged < 0) return;
    left->rank = tokens[left->merged].rank;
  }
  queue_push(self, (uint64_t)left->rank << 32 | (uint32_t)place);
}

static void emit_id(merging *self, int32_t id) {
  self->has_failed |= !wick_tokens_push(self->ids, id);
}

// SentencePiece deals with unknown characters after merging.
static void emit_symbol(merging *self, const symbol *item) {
  const wick_tokenizer *tokenizer = self->tokenizer;
  wick_bytes text = wick_bytes_part(self->word, item->begin, item->end);
  if (item->id >= 0) {
    emit_id(self, item->id);
  } else if (wick_has_byte_tokens(tokenizer, text)) {
    for (size_t i = 0; i < text.size; i++) emit_id(self, tokenizer->byte_ids[text.data[i]]);
  } else if (!self->follows_unknown) {
    emit_id(self, tokenizer->unknown);
  }
  self->follows_unknown = item->id < 0;
}

// Leaves the result in `self->symbols`.
static void merge_letters(merging *self, const letter *given, int32_t count) {
  // Each merge takes one entry and adds at most two.
  self->queue = wick_buffer_reserve(&self->memory->queue, 2 * (size_t)count * sizeof(uint64_t));
  symbol *symbols = self->symbols =
      wick_buffer_reserve(&self->memory->symbols, (size_t)count * sizeof(symbol));
  self->has_failed |= !self->queue || !symbols;
  if (self->has_failed) return;
  for (int32_t place = 0; place < count; place++) {
    const letter *item = &given[place];
    symbols[place] = (symbol){item->id, place - 1, place + 1, -1, 0, item->begin, item->end};
  }
  symbols[count - 1].next = -1;
  for (int32_t place = 0; place < count; place++) find_merge(self, place);
  while (self->queued) {
    uint64_t entry = queue_pop(self);
    int32_t place = (int32_t)(entry & INT32_MAX);
    symbol *left = &symbols[place];
    if (left->merged < 0 || left->rank != entry >> 32) continue;
    symbol *right = &symbols[left->next];
    left->id = left->merged;
    left->end = right->end;
    left->next = right->next;
    right->merged = -1;
    if (left->next >= 0) symbols[left->next].previous = place;
    if (left->previous >= 0) find_merge(self, left->previous);
    find_merge(self, place);
  }
}

// Tokens are the result for a whole run if each two neighbours are the result for their own text.
// So a long run is merged in windows, which keeps the time linear: each begins at a token well
// inside the one before, and must make that token again. False if one does not.
static bool merge_in_windows(merging *self, const letter *letters, int32_t count, int32_t window) {
  for (int32_t shared_size = 0;;) {
    bool is_last = count <= window;
    merge_letters(self, letters, is_last ? count : window);
    if (self->has_failed) return true;
    const symbol *symbols = self->symbols;
    if (shared_size && symbols[0].next != shared_size) return false;
    int32_t at = 0;
    for (; at >= 0 && (is_last || (symbols[at].next >= 0 && symbols[at].next <= window / 8 * 7));
         at = symbols[at].next) {
      emit_symbol(self, &symbols[at]);
    }
    if (is_last) return true;
    if (!at || symbols[at].next < 0) return false;
    shared_size = symbols[at].next - at;
    letters += at;
    count -= at;
  }
}

static void merge_run(merging *self) {
  enum { FIRST_WINDOW = 1024 };
  const letter *letters = (const letter *)self->memory->letters.data;
  int32_t count = (int32_t)(self->memory->letters.size / sizeof *letters);
  self->memory->letters.size = 0;
  size_t old_count = self->ids->count;
  bool followed_unknown = self->follows_unknown;
  for (int64_t window = FIRST_WINDOW;
       count && !merge_in_windows(self, letters, count, (int32_t)wick_min(window, count));
       window *= 16) {
    self->ids->count = old_count;
    self->follows_unknown = followed_unknown;
  }
}

// No merge crosses two bytes that meet in no token, so a long word is merged in short runs.
static void add_letter(merging *self, int32_t id, size_t begin, size_t end) {
  const wick_vocabulary *vocabulary = &self->tokenizer->vocabulary;
  wick_bytes name =
      begin < end ? wick_bytes_part(self->word, begin, end) : vocabulary->tokens[id].name;
  uint8_t first = name.data[0];
  if (!(vocabulary->neighbours[self->last_byte][first / 8] >> first % 8 & 1)) merge_run(self);
  self->last_byte = name.data[name.size - 1];
  letter *item = wick_buffer_reserve(&self->memory->letters, sizeof *item);
  self->has_failed |= !item;
  if (!item) return;
  *item = (letter){id, (uint32_t)begin, (uint32_t)end};
  self->memory->letters.size += sizeof *item;
}

bool wick_word_merge(const wick_tokenizer *self, wick_merger *merger, wick_bytes word,
                     wick_tokens *ids) {
  int32_t whole = self->takes_whole_words ? wick_vocabulary_piece(&self->vocabulary, word) : -1;
  if (whole >= 0) return wick_tokens_push(ids, whole);
  merging job = {.tokenizer = self, .memory = merger, .word = word, .ids = ids};
  bool owes_unknown = false;  // the tokenizers package adds it only before the next known character
  for (size_t at = 0, end = 0; at < word.size && !job.has_failed; at = end) {
    wick_character unit = self->kind == WICK_TOKENIZER_TIKTOKEN ? (wick_character){word.data[at], 1}
                                                                : wick_character_at(word, at);
    end = at + unit.size;
    wick_bytes name = wick_bytes_part(word, at, end);
    int32_t id = unit.code >= 0 && unit.code < WICK_BYTE_CODES
                     ? self->low_code_ids[unit.code]
                     : wick_vocabulary_piece(&self->vocabulary, name);
    if (id >= 0 || self->kind != WICK_TOKENIZER_JSON) {
      if (owes_unknown) add_letter(&job, self->unknown, at, at);
      owes_unknown = false;
      add_letter(&job, id, at, end);
    } else if (wick_has_byte_tokens(self, name)) {
      for (size_t i = at; i < end; i++) add_letter(&job, self->byte_ids[word.data[i]], at, at);
    } else if (self->unknown >= 0) {
      if (owes_unknown && !self->fuses_unknown) add_letter(&job, self->unknown, at, at);
      owes_unknown = true;
    }
  }
  if (owes_unknown) add_letter(&job, self->unknown, word.size, word.size);
  merge_run(&job);
  return !job.has_failed;
}
