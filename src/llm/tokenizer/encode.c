// Takes a text through added tokens and the tokenizer's steps, to the words that its model
// turns into tokens.
#include "llm/tokenizer/parts.h"

// Real tokenizers stay far below these: NFKC and then spelling bytes give 22 bytes for one at most.
enum { GROWTH_PER_BYTE = 32, FREE_GROWTH = 1 << 16, WORK_PER_BYTE = 128, FREE_WORK = 1 << 25 };

typedef struct encoder {
  const wick_tokenizer *tokenizer;
  wick_tokens *ids;
  wick_error *error;
  bool honours_control, is_mixed;
  wick_text_guard guard;                         // with the spans not yet passed
  bool has_refused_marker, has_hastened_marker;  // the second: found before the normaliser
  bool is_at_start;                              // no added token has come yet
  size_t size_limit;
  wick_matcher matcher;
  wick_merger merger;
  wick_buffer paths;
  wick_buffer results[WICK_MAX_TEXT_STEPS];
} encoder;

static encoder encoder_begin(const wick_tokenizer *tokenizer, size_t size, wick_error *error) {
  int64_t limit = wick_min((int64_t)size * GROWTH_PER_BYTE + FREE_GROWTH, INT32_MAX);
  return (encoder){.tokenizer = tokenizer,
                   .error = error,
                   .is_at_start = true,
                   .size_limit = (size_t)limit,
                   .matcher.work_left = (int64_t)size * WORK_PER_BYTE + FREE_WORK};
}

static void encoder_free(encoder *self) {
  for (size_t i = 0; i < self->tokenizer->step_count; i++) wick_buffer_free(&self->results[i]);
  wick_buffer_free(&self->merger.letters);
  wick_buffer_free(&self->merger.symbols);
  wick_buffer_free(&self->merger.queue);
  wick_buffer_free(&self->paths);
  wick_matcher_free(&self->matcher);
}

static wick_status replace_matches(encoder *self, const wick_text_step *step, wick_bytes text,
                                   wick_buffer *out) {
  size_t done = 0;
  for (wick_span match = WICK_NO_MATCH; out->size <= self->size_limit; done = match.end) {
    WICK_TRY(wick_pattern_next(&step->pattern, &self->matcher, text, &match, self->error));
    if (match.end == SIZE_MAX) break;
    wick_buffer_append(out, wick_bytes_part(text, done, match.begin));
    wick_buffer_append(out, step->text);
  }
  wick_buffer_append(out, wick_bytes_part(text, done, text.size));
  return WICK_OK;
}

static bool prepends(const encoder *self, const wick_text_step *step, wick_bytes text) {
  if (step->mode == WICK_PREPEND_ALWAYS) return true;
  return !wick_bytes_start_with(text, step->text) &&
         (step->mode == WICK_PREPEND_IF_MISSING || self->is_at_start);
}

// Runs any step but a split. The new text lasts until that step runs again.
static wick_status rewrite_text(encoder *self, size_t index, wick_bytes *text) {
  const wick_text_step *step = &self->tokenizer->steps[index];
  wick_buffer *out = &self->results[index];
  out->size = 0;
  if (!text->size) return WICK_OK;
  if (step->kind == WICK_TEXT_UNICODE) {
    wick_unicode_normalize(*text, step->mode, out);
  } else if (step->kind == WICK_TEXT_PREPEND) {
    if (!prepends(self, step, *text)) return WICK_OK;
    wick_buffer_append(out, step->text);
    wick_buffer_append(out, *text);
  } else if (step->kind == WICK_TEXT_REPLACE) {
    WICK_TRY(replace_matches(self, step, *text, out));
  } else if (step->kind == WICK_TEXT_SPELL_BYTES) {
    wick_bytes_spell(*text, out);
  } else if (step->kind == WICK_TEXT_MAP) {
    wick_characters_map(*text, (wick_character_map)step->mode, out);
  } else if (step->kind == WICK_TEXT_STRIP) {
    size_t begin = step->mode & WICK_STRIP_LEFT ? wick_spaces_end(*text, 0) : 0;
    size_t end =
        step->mode & WICK_STRIP_RIGHT ? wick_spaces_begin(*text, text->size, begin) : text->size;
    wick_buffer_append(out, wick_bytes_part(*text, begin, end));
  } else if (step->kind == WICK_TEXT_PRECOMPILED) {
    wick_precompiled_normalize(step->text, *text, self->size_limit, out);
  } else {
    wick_sentencepiece_normalize(self->tokenizer, step, *text, self->size_limit, out);
  }
  WICK_CHECK_MEMORY(self->error, !out->has_failed);
  WICK_CHECK(self->error, out->size <= self->size_limit, WICK_BAD_ARGUMENT,
             "the tokenizer makes this text more than %d times as long", GROWTH_PER_BYTE);
  *text = wick_buffer_bytes(out);
  return wick_matcher_spend(&self->matcher, out->size, self->error);
}

static wick_status encode_from_step(encoder *self, size_t index, wick_bytes text);

// Matches and the gaps between them come in order, and wait here in case the next one joins them.
typedef struct splitter {
  size_t index;
  wick_bytes text;
  wick_span held;
  bool was_match;
} splitter;

static wick_status pass_held(encoder *self, const splitter *split) {
  bool removes = self->tokenizer->steps[split->index].mode == WICK_SPLIT_REMOVED;
  if (removes && split->was_match) return WICK_OK;
  wick_bytes part = wick_bytes_part(split->text, split->held.begin, split->held.end);
  return encode_from_step(self, split->index + 1, part);
}

static wick_status take_part(encoder *self, splitter *split, size_t end, bool is_match) {
  unsigned mode = self->tokenizer->steps[split->index].mode;
  bool joins = is_match == split->was_match
                   ? mode == WICK_SPLIT_CONTIGUOUS
                   : mode == (is_match ? WICK_SPLIT_WITH_PREVIOUS : WICK_SPLIT_WITH_NEXT);
  if (!joins) {
    WICK_TRY(pass_held(self, split));
    split->held.begin = split->held.end;
  }
  split->held.end = end;
  split->was_match = is_match;
  return WICK_OK;
}

static wick_status split_text(encoder *self, size_t index, wick_bytes text) {
  const wick_text_step *step = &self->tokenizer->steps[index];
  splitter split = {.index = index, .text = text};
  for (wick_span match = WICK_NO_MATCH;;) {
    WICK_TRY(wick_pattern_next(&step->pattern, &self->matcher, text, &match, self->error));
    size_t gap_end = match.end == SIZE_MAX ? text.size : match.begin;
    if (gap_end > split.held.end) WICK_TRY(take_part(self, &split, gap_end, step->is_inverted));
    if (match.end == SIZE_MAX) return pass_held(self, &split);
    WICK_TRY(take_part(self, &split, match.end, !step->is_inverted));
  }
}

static wick_status encode_from_step(encoder *self, size_t index, wick_bytes text) {
  const wick_tokenizer *tokenizer = self->tokenizer;
  for (; text.size && index < tokenizer->step_count; index++) {
    if (tokenizer->steps[index].kind == WICK_TEXT_SPLIT) return split_text(self, index, text);
    WICK_TRY(rewrite_text(self, index, &text));
  }
  if (!text.size) return WICK_OK;
  if (tokenizer->model == WICK_MODEL_UNIGRAM)
    return wick_unigram_encode(tokenizer, &self->paths, text, self->ids, self->error);
  WICK_CHECK_MEMORY(self->error, tokenizer->model == WICK_MODEL_WORDPIECE
                                     ? wick_wordpiece_encode(tokenizer, text, self->ids)
                                     : wick_word_merge(tokenizer, &self->merger, text, self->ids));
  return WICK_OK;
}

static wick_status normalize_text(encoder *self, wick_bytes *text) {
  for (size_t i = 0; i < self->tokenizer->normalizer_count; i++)
    WICK_TRY(rewrite_text(self, i, text));
  return WICK_OK;
}

static bool overlaps(wick_spans *spans, wick_span name) {
  for (; spans->count && spans->items->end <= name.begin; spans->count--) spans->items++;
  return spans->count && spans->items->begin < name.end;
}

static wick_marker marker_of(const encoder *self, int32_t id) {
  return self->guard.markers && id >= 0 ? (wick_marker)self->guard.markers[id] : WICK_MARKER_NONE;
}

static bool may_take(encoder *self, int32_t id, wick_span name, bool is_raw) {
  wick_marker marker = marker_of(self, id);
  if (!marker && !wick_token_is_control(self->tokenizer, id)) return true;
  if (!self->is_mixed) return self->honours_control;
  wick_spans *spans = marker == WICK_MARKER_BLOCK ? &self->guard.foreign : &self->guard.plain;
  bool is_allowed = is_raw && !overlaps(spans, name);  // the spans say nothing of normalised text
  self->has_refused_marker |= marker && !is_allowed;
  return is_allowed;
}

// A guarded marker must be found before the text is normalised, whatever its flags say.
static int32_t match_marker(encoder *self, wick_bytes text, wick_span *name) {
  size_t end = 0;
  int32_t id = wick_trie_match(&self->tokenizer->unnormalized_names, 0, text, name->begin, &end);
  if (!marker_of(self, id)) return -1;
  name->end = end;
  self->has_hastened_marker = true;
  return id;
}

static bool touches_word(wick_bytes text, wick_span name) {
  return (name.begin && wick_is_word(wick_character_before(text, name.begin).code)) ||
         (name.end < text.size && wick_is_word(wick_character_at(text, name.end).code));
}

static wick_status encode_added(encoder *self, wick_bytes text, bool is_raw);

static wick_status encode_between(encoder *self, wick_bytes text, bool is_raw) {
  if (!is_raw) return encode_from_step(self, self->tokenizer->normalizer_count, text);
  WICK_TRY(normalize_text(self, &text));
  return encode_added(self, text, false);
}

static wick_status encode_added(encoder *self, wick_bytes text, bool is_raw) {
  const wick_tokenizer *tokenizer = self->tokenizer;
  const wick_trie *trie = !is_raw          ? &tokenizer->normalized_tokens
                          : self->is_mixed ? &tokenizer->mixed_tokens
                                           : &tokenizer->raw_tokens;
  size_t done = 0, stripped = 0;
  for (wick_span name = {0}; name.end < text.size;) {
    name.begin = name.end++;
    int32_t id = wick_trie_match(trie, 0, text, name.begin, &name.end);
    if (id < 0 && is_raw && self->guard.markers) id = match_marker(self, text, &name);
    if (id < 0) continue;
    unsigned flags = tokenizer->vocabulary.tokens[id].flags;
    if (!may_take(self, id, name, is_raw)) continue;
    if (flags & WICK_TOKEN_SINGLE_WORD && touches_word(text, name)) continue;
    size_t begin =
        flags & WICK_TOKEN_LSTRIP ? wick_spaces_begin(text, name.begin, done) : name.begin;
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the text before the name
    if (done < begin) WICK_TRY(encode_between(self, wick_bytes_part(text, done, begin), is_raw));
    WICK_CHECK_MEMORY(self->error, wick_tokens_push(self->ids, id));
    self->is_at_start = false;
    done = name.end;
    if (flags & WICK_TOKEN_RSTRIP)
      done = stripped = wick_spaces_end(text, done > stripped ? done : stripped);
  }
  return encode_between(self, wick_bytes_part(text, done, text.size), is_raw);
}

static wick_status encode_framed(encoder *self, wick_bytes text) {
  const wick_frame *frame = &self->tokenizer->layout.single;
  for (size_t i = 0; i < frame->count; i++) {
    if (frame->items[i].id == WICK_FRAME_FIRST) {
      WICK_TRY(encode_added(self, text, true));
    } else {
      WICK_CHECK_MEMORY(self->error, wick_tokens_push(self->ids, frame->items[i].id));
    }
  }
  return WICK_OK;
}

static wick_status encode_whole(encoder *self, const char *data, size_t size, bool is_framed) {
  WICK_CHECK(self->error, size <= WICK_MAX_TEXT_BYTES, WICK_BAD_ARGUMENT,
             "the text has %zu bytes, and at most %d are supported", size, WICK_MAX_TEXT_BYTES);
  wick_bytes text = {(const uint8_t *)(size ? data : ""), size};
  size_t old_count = self->ids->count;
  wick_status status = wick_utf8_check(text, "the text", self->error);
  if (status == WICK_OK)
    status = is_framed ? encode_framed(self, text) : encode_added(self, text, true);
  if (status != WICK_OK) self->ids->count = old_count;
  encoder_free(self);
  return status;
}

wick_status wick_text_encode(const wick_tokenizer *tokenizer, const char *text, size_t size,
                             unsigned flags, wick_tokens *ids, wick_error *error) {
  encoder self = encoder_begin(tokenizer, size, error);
  self.ids = ids;
  self.honours_control = flags & WICK_ENCODING_CONTROL;
  return encode_whole(&self, text, size, flags & WICK_ENCODING_FRAMED);
}

wick_status wick_mixed_text_encode(const wick_tokenizer *tokenizer, wick_bytes text,
                                   wick_text_guard guard, wick_tokens *ids, wick_error *error) {
  for (size_t old_count = ids->count;; ids->count = old_count) {
    encoder self = encoder_begin(tokenizer, text.size, error);
    self.ids = ids;
    self.is_mixed = true;
    self.guard = guard;
    WICK_TRY(encode_whole(&self, (const char *)text.data, text.size, false));
    // A cut before the normaliser may change the ids, so it stays only where a marker was forged.
    if (self.has_refused_marker || !self.has_hastened_marker || !tokenizer->normalizer_count)
      return WICK_OK;
    guard.markers = NULL;
  }
}

wick_status wick_text_normalize(const wick_tokenizer *tokenizer, wick_bytes text, wick_buffer *out,
                                wick_error *error) {
  encoder self = encoder_begin(tokenizer, text.size, error);
  // It runs for each added token of a file, so each gets only a share of the usual allowance.
  self.size_limit = WICK_MAX_TOKEN_BYTES;
  self.matcher.work_left = FREE_GROWTH;
  wick_status status = normalize_text(&self, &text);
  if (status == WICK_OK) wick_buffer_append(out, text);
  encoder_free(&self);
  WICK_CHECK_MEMORY(error, !out->has_failed);
  return status;
}
