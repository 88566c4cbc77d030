// The normalizer and the pre-tokenizer of a tokenizer.json, as steps.
#include "llm/tokenizer/read_json.h"

enum { LONGEST_PATTERN = 1 << 14, LONGEST_STEP_TEXT = 256 };

static const char gpt2_pattern[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

wick_status wick_step_text_keep(wick_tokenizer *self, wick_bytes *text, wick_error *error) {
  WICK_CHECK(error, text->size <= LONGEST_STEP_TEXT, WICK_UNSUPPORTED,
             "a string of more than %d bytes is not supported", LONGEST_STEP_TEXT);
  *text = wick_bytes_keep(self->arena, *text);
  WICK_CHECK_MEMORY(error, text->data);
  return WICK_OK;
}

// Copies the step's texts, and compiles `expression` for it unless that is empty.
static wick_status add_matching_step(wick_tokenizer *self, wick_text_step step,
                                     wick_bytes expression, wick_error *error) {
  WICK_CHECK(error, self->step_count < WICK_MAX_TEXT_STEPS, WICK_UNSUPPORTED,
             "more than %d steps are not supported", WICK_MAX_TEXT_STEPS);
  WICK_CHECK(error, expression.size <= LONGEST_PATTERN, WICK_UNSUPPORTED,
             "a pattern of more than %d bytes is not supported", LONGEST_PATTERN);
  WICK_TRY(wick_step_text_keep(self, &step.text, error));
  WICK_TRY(wick_step_text_keep(self, &step.pattern.literal, error));
  if (expression.size) WICK_TRY(wick_pattern_compile(expression, &step.pattern, error));
  self->steps[self->step_count++] = step;
  return WICK_OK;
}

static wick_status add_text_step(wick_tokenizer *self, wick_text_step step, wick_error *error) {
  return add_matching_step(self, step, (wick_bytes){0}, error);
}

static wick_status add_prepend(wick_tokenizer *self, wick_bytes text, wick_prepend_mode mode,
                               wick_error *error) {
  wick_text_step step = {.kind = WICK_TEXT_PREPEND, .mode = mode, .text = text};
  return add_text_step(self, step, error);
}

static wick_status add_with_pattern(wick_tokenizer *self, wick_text_step step, const json_t *part,
                                    wick_error *error) {
  const json_t *pattern = json_object_get(part, "pattern");
  wick_bytes expression = wick_json_field(pattern, "Regex");
  step.pattern.literal = wick_json_field(pattern, "String");
  WICK_CHECK(error, expression.size || step.pattern.literal.size, WICK_BAD_FILE,
             "it has no pattern");
  return add_matching_step(self, step, expression, error);
}

static wick_status add_map(wick_tokenizer *self, wick_character_map map, wick_error *error) {
  return add_text_step(self, (wick_text_step){.kind = WICK_TEXT_MAP, .mode = map}, error);
}

static wick_status read_bert_normalizer(wick_tokenizer *self, const json_t *part,
                                        wick_error *error) {
  bool lowers = wick_json_flag(part, "lowercase", true);
  if (wick_json_flag(part, "clean_text", true)) WICK_TRY(add_map(self, WICK_MAP_CLEAN, error));
  if (wick_json_flag(part, "handle_chinese_chars", true))
    WICK_TRY(add_map(self, WICK_MAP_SPACE_CJK, error));
  if (wick_json_flag(part, "strip_accents", lowers)) {
    WICK_TRY(add_text_step(self, (wick_text_step){.kind = WICK_TEXT_UNICODE}, error));
    WICK_TRY(add_map(self, WICK_MAP_DROP_NONSPACING, error));
  }
  return lowers ? add_map(self, WICK_MAP_LOWERCASE, error) : WICK_OK;
}

static wick_status read_precompiled(wick_tokenizer *self, const json_t *part, wick_error *error) {
  wick_bytes text = wick_json_field(part, "precompiled_charsmap");
  if (!text.size) return WICK_OK;
  uint8_t *data = WICK_NEW(self->arena, uint8_t, text.size / 4 * 3);
  WICK_CHECK_MEMORY(error, data);
  wick_bytes map = {data, wick_base64_decode(text, data, text.size / 4 * 3)};
  WICK_CHECK(error, wick_precompiled_is_sound(map), WICK_BAD_FILE, "its character map is damaged");
  WICK_TRY(add_text_step(self, (wick_text_step){.kind = WICK_TEXT_PRECOMPILED}, error));
  self->steps[self->step_count - 1].text = map;
  return WICK_OK;
}

static wick_status read_normalizer(void *context, const json_t *part, wick_error *error) {
  static const struct {
    const char *type;
    wick_text_step_kind kind;
    unsigned mode;
  } plain[] = {{"NFD", WICK_TEXT_UNICODE, 0},
               {"NFC", WICK_TEXT_UNICODE, WICK_FORM_COMPOSED},
               {"NFKD", WICK_TEXT_UNICODE, WICK_FORM_COMPATIBLE},
               {"NFKC", WICK_TEXT_UNICODE, WICK_FORM_COMPATIBLE | WICK_FORM_COMPOSED},
               {"Lowercase", WICK_TEXT_MAP, WICK_MAP_LOWERCASE},
               {"StripAccents", WICK_TEXT_MAP, WICK_MAP_DROP_MARKS},
               {"Nmt", WICK_TEXT_MAP, WICK_MAP_NMT},
               {"ByteLevel", WICK_TEXT_SPELL_BYTES, 0}};
  for (size_t i = 0; i < WICK_COUNT(plain); i++) {
    if (!wick_json_field_is(part, "type", plain[i].type)) continue;
    return add_text_step(context, (wick_text_step){.kind = plain[i].kind, .mode = plain[i].mode},
                         error);
  }
  if (wick_json_field_is(part, "type", "BertNormalizer"))
    return read_bert_normalizer(context, part, error);
  if (wick_json_field_is(part, "type", "Precompiled"))
    return read_precompiled(context, part, error);
  if (wick_json_field_is(part, "type", "Strip")) {
    unsigned ends = (wick_json_flag(part, "strip_left", true) ? WICK_STRIP_LEFT : 0) |
                    (wick_json_flag(part, "strip_right", true) ? WICK_STRIP_RIGHT : 0);
    return add_text_step(context, (wick_text_step){.kind = WICK_TEXT_STRIP, .mode = ends}, error);
  }
  if (wick_json_field_is(part, "type", "Prepend"))
    return add_prepend(context, wick_json_field(part, "prepend"), WICK_PREPEND_ALWAYS, error);
  if (!wick_json_field_is(part, "type", "Replace")) return WICK_UNKNOWN_PART(error);
  wick_text_step step = {.kind = WICK_TEXT_REPLACE, .text = wick_json_field(part, "content")};
  return add_with_pattern(context, step, part, error);
}

wick_status wick_json_metaspace_mode(const json_t *part, int *mode, wick_error *error) {
  *mode = wick_json_flag(part, "add_prefix_space", true) ? WICK_PREPEND_IF_MISSING : -1;
  WICK_CHECK(error, wick_json_field(part, "replacement").size, WICK_BAD_FILE,
             "it has no replacement");
  wick_bytes scheme = wick_json_field(part, "prepend_scheme");
  if (wick_json_field_is(part, "prepend_scheme", "first")) {
    *mode = WICK_PREPEND_IF_MISSING_AT_START;
  } else if (wick_json_field_is(part, "prepend_scheme", "never")) {
    *mode = -1;
  } else {
    WICK_CHECK(error, !scheme.size || wick_json_field_is(part, "prepend_scheme", "always"),
               WICK_UNSUPPORTED, "the prepend_scheme \"%.*s\" is not supported",
               WICK_SHOWN(scheme));
  }
  return WICK_OK;
}

// Whether what the steps leave first always stems from the first character of the text, or is a
// space.
static bool steps_keep_start(const wick_tokenizer *self, wick_bytes mark) {
  for (size_t i = 0; i < self->step_count; i++) {
    const wick_text_step *step = &self->steps[i];
    bool puts_space =
        wick_bytes_equal(step->text, wick_bytes_of(" ")) || wick_bytes_equal(step->text, mark);
    if (step->kind != WICK_TEXT_UNICODE && step->kind != WICK_TEXT_PRECOMPILED &&
        !(step->kind == WICK_TEXT_MAP && step->mode == WICK_MAP_LOWERCASE) &&
        !(step->kind == WICK_TEXT_STRIP && step->mode == WICK_STRIP_RIGHT) &&
        !(step->kind == WICK_TEXT_REPLACE && puts_space)) {
      return false;
    }
  }
  return true;
}

static wick_status read_metaspace(wick_tokenizer *self, const json_t *part, wick_error *error) {
  int mode = -1;
  WICK_TRY(wick_json_metaspace_mode(part, &mode, error));
  wick_bytes mark = wick_json_field(part, "replacement");
  // What comes first would otherwise depend on offsets in the text as it was given.
  WICK_CHECK(
      error, mode != WICK_PREPEND_IF_MISSING_AT_START || steps_keep_start(self, mark),
      WICK_UNSUPPORTED,
      "the prepend_scheme \"first\" is not supported after a step that splits or drops text");
  wick_text_step step = {
      .kind = WICK_TEXT_REPLACE, .text = mark, .pattern.literal = wick_bytes_of(" ")};
  WICK_TRY(add_text_step(self, step, error));
  if (mode >= 0) WICK_TRY(add_prepend(self, mark, (wick_prepend_mode)mode, error));
  step = (wick_text_step){
      .kind = WICK_TEXT_SPLIT, .mode = WICK_SPLIT_WITH_NEXT, .pattern.literal = mark};
  return wick_json_flag(part, "split", true) ? add_text_step(self, step, error) : WICK_OK;
}

static wick_status read_byte_level(wick_tokenizer *self, const json_t *part, wick_error *error) {
  if (wick_json_flag(part, "add_prefix_space", true))
    WICK_TRY(add_prepend(self, wick_bytes_of(" "), WICK_PREPEND_IF_MISSING, error));
  if (wick_json_flag(part, "use_regex", true)) {
    wick_text_step step = {.kind = WICK_TEXT_SPLIT, .mode = WICK_SPLIT_ISOLATED};
    WICK_TRY(add_matching_step(self, step, wick_bytes_of(gpt2_pattern), error));
  }
  return add_text_step(self, (wick_text_step){.kind = WICK_TEXT_SPELL_BYTES}, error);
}

static wick_status read_behavior(const json_t *part, unsigned *mode, wick_error *error) {
  static const char *const behaviors[] = {[WICK_SPLIT_ISOLATED] = "Isolated",
                                          [WICK_SPLIT_REMOVED] = "Removed",
                                          [WICK_SPLIT_WITH_PREVIOUS] = "MergedWithPrevious",
                                          [WICK_SPLIT_WITH_NEXT] = "MergedWithNext",
                                          [WICK_SPLIT_CONTIGUOUS] = "Contiguous"};
  for (*mode = 0; *mode < WICK_COUNT(behaviors); ++*mode) {
    if (wick_json_field_is(part, "behavior", behaviors[*mode])) return WICK_OK;
  }
  wick_bytes behavior = wick_json_field(part, "behavior");
  return WICK_FAIL(error, WICK_UNSUPPORTED, "the behavior \"%.*s\" is not supported",
                   WICK_SHOWN(behavior));
}

static wick_status read_split(wick_tokenizer *self, const json_t *part, wick_error *error) {
  wick_text_step step = {.kind = WICK_TEXT_SPLIT,
                         .is_inverted = wick_json_flag(part, "invert", false)};
  WICK_TRY(read_behavior(part, &step.mode, error));
  return add_with_pattern(self, step, part, error);
}

static wick_status add_class_split(wick_tokenizer *self, bool (*is_in_class)(int32_t code),
                                   unsigned mode, wick_error *error) {
  wick_text_step step = {.kind = WICK_TEXT_SPLIT, .mode = mode, .pattern.is_in_class = is_in_class};
  return add_text_step(self, step, error);
}

static wick_status read_pre_tokenizer(void *context, const json_t *part, wick_error *error) {
  bool is_bert = wick_json_field_is(part, "type", "BertPreTokenizer");
  bool splits_words = wick_json_field_is(part, "type", "Whitespace");
  if (is_bert || splits_words || wick_json_field_is(part, "type", "WhitespaceSplit")) {
    WICK_TRY(add_class_split(context, wick_is_space, WICK_SPLIT_REMOVED, error));
    if (is_bert) return add_class_split(context, wick_is_punctuation, WICK_SPLIT_ISOLATED, error);
    return splits_words ? add_class_split(context, wick_is_word, WICK_SPLIT_CONTIGUOUS, error)
                        : WICK_OK;
  }
  if (wick_json_field_is(part, "type", "Punctuation")) {
    unsigned mode = WICK_SPLIT_ISOLATED;
    if (json_object_get(part, "behavior")) WICK_TRY(read_behavior(part, &mode, error));
    return add_class_split(context, wick_is_punctuation, mode, error);
  }
  if (wick_json_field_is(part, "type", "CharDelimiterSplit")) {
    wick_text_step step = {.kind = WICK_TEXT_SPLIT,
                           .mode = WICK_SPLIT_REMOVED,
                           .pattern.literal = wick_json_field(part, "delimiter")};
    WICK_CHECK(error, step.pattern.literal.size, WICK_BAD_FILE, "it has no delimiter");
    return add_text_step(context, step, error);
  }
  if (wick_json_field_is(part, "type", "ByteLevel")) return read_byte_level(context, part, error);
  if (wick_json_field_is(part, "type", "Metaspace")) return read_metaspace(context, part, error);
  if (wick_json_field_is(part, "type", "Split")) return read_split(context, part, error);
  if (!wick_json_field_is(part, "type", "Digits")) return WICK_UNKNOWN_PART(error);
  bool is_each = wick_json_flag(part, "individual_digits", false);
  return add_class_split(context, wick_is_numeral,
                         is_each ? WICK_SPLIT_ISOLATED : WICK_SPLIT_CONTIGUOUS, error);
}

wick_status wick_json_read_steps(wick_tokenizer *self, const json_t *root, wick_error *error) {
  WICK_TRY(wick_json_read_section(root, "normalizer", "normalizers", read_normalizer, self, error));
  self->normalizer_count = self->step_count;
  return wick_json_read_section(root, "pre_tokenizer", "pretokenizers", read_pre_tokenizer, self,
                                error);
}
