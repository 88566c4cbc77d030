#include "llm/tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "llm/tokenizer/unicode.h"

typedef struct pcre2_words {
  char text[128];
} pcre2_words;

static pcre2_words explain_pcre2(int code) {
  pcre2_words words = {{0}};
  pcre2_get_error_message(code, (PCRE2_UCHAR *)words.text, sizeof words.text);
  return words;
}

static wick_status compile_translated(const wick_buffer *source, wick_pattern *pattern,
                                      wick_error *error) {
  pcre2_compile_context *context = source->has_failed ? NULL : pcre2_compile_context_create(NULL);
  WICK_CHECK_MEMORY(error, context);
  pcre2_set_newline(context, PCRE2_NEWLINE_LF);
  int code = 0;
  PCRE2_SIZE offset = 0;
  uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ANCHORED |
                     PCRE2_NO_AUTO_CAPTURE | PCRE2_NO_START_OPTIMIZE;
  pattern->expression =
      pcre2_compile(wick_buffer_bytes(source).data, source->size, options, &code, &offset, context);
  pcre2_compile_context_free(context);
  WICK_CHECK_MEMORY(error, code != PCRE2_ERROR_HEAP_FAILED);
  WICK_CHECK(error, pattern->expression, WICK_BAD_FILE, "%s", explain_pcre2(code).text);
  // Where this fails, PCRE2 interprets the expression.
  pcre2_jit_compile(pattern->expression, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
  return WICK_OK;
}

wick_status wick_pattern_compile(wick_bytes source, wick_pattern *pattern, wick_error *error) {
  wick_buffer translated = {0};
  wick_status status = wick_pattern_translate(source, &translated, error);
  if (status == WICK_OK) status = compile_translated(&translated, pattern, error);
  wick_buffer_free(&translated);
  if (status != WICK_OK) wick_error_prefix(error, "the pattern \"%.*s\"", WICK_SHOWN(source));
  return status;
}

void wick_pattern_free(wick_pattern *pattern) { pcre2_code_free(pattern->expression); }

wick_status wick_matcher_spend(wick_matcher *matcher, size_t work, wick_error *error) {
  matcher->work_left -= (int64_t)work;
  WICK_CHECK(error, matcher->work_left >= 0, WICK_BAD_ARGUMENT,
             "the tokenizer's patterns take too long on this text");
  return WICK_OK;
}

void wick_matcher_free(wick_matcher *matcher) {
  pcre2_match_data_free(matcher->match);
  pcre2_match_context_free(matcher->context);
}

// PCRE2's limits hold for one attempt at one place, so they cannot keep a whole search linear. An
// attempt therefore sees a short window of the text and gets a few steps for each byte of it. If
// it needs more of either it is repeated, and the larger window is paid for.
static wick_status match_at(const wick_pattern *pattern, wick_matcher *matcher, wick_bytes text,
                            size_t at, wick_span *match, wick_error *error) {
  enum { FIRST_WINDOW = 256, STEPS_PER_BYTE = 4 };
  for (int64_t window = FIRST_WINDOW;; window *= 4) {
    size_t end = (size_t)wick_min((int64_t)at + window, (int64_t)text.size);
    while (end < text.size && wick_is_continuation(text.data[end])) end++;
    pcre2_set_match_limit(matcher->context, (uint32_t)wick_min(window * STEPS_PER_BYTE, INT32_MAX));
    uint32_t options = PCRE2_NO_UTF_CHECK | (end < text.size ? PCRE2_PARTIAL_HARD : 0);
    int code = pcre2_match(pattern->expression, text.data, end, at, options, matcher->match,
                           matcher->context);
    if (code >= 0) *match = (wick_span){at, pcre2_get_ovector_pointer(matcher->match)[1]};
    if (code >= 0 || code == PCRE2_ERROR_NOMATCH) return WICK_OK;
    WICK_CHECK_MEMORY(error, code != PCRE2_ERROR_NOMEMORY);
    WICK_CHECK(error, code == PCRE2_ERROR_PARTIAL || code == PCRE2_ERROR_MATCHLIMIT,
               WICK_BAD_ARGUMENT, "a pattern of the tokenizer fails on this text: %s",
               explain_pcre2(code).text);
    WICK_TRY(wick_matcher_spend(matcher, (size_t)wick_min(window * 4, INT32_MAX), error));
  }
}

wick_status wick_pattern_next(const wick_pattern *pattern, wick_matcher *matcher, wick_bytes text,
                              wick_span *match, wick_error *error) {
  size_t last_end = match->end, at = last_end == SIZE_MAX ? 0 : last_end;
  *match = WICK_NO_MATCH;
  if (pattern->is_in_class) {
    while (at < text.size && match->end == SIZE_MAX) {
      wick_character character = wick_character_at(text, at);
      if (pattern->is_in_class(character.code)) *match = (wick_span){at, at + character.size};
      at += character.size;
    }
    return WICK_OK;
  }
  if (!pattern->expression) {
    at = wick_bytes_find(text, at, pattern->literal);
    if (at != SIZE_MAX) *match = (wick_span){at, at + pattern->literal.size};
    return WICK_OK;
  }
  if (!matcher->match) matcher->match = pcre2_match_data_create(1, NULL);
  if (!matcher->context) matcher->context = pcre2_match_context_create(NULL);
  WICK_CHECK_MEMORY(error, matcher->match && matcher->context);
  for (;; at += wick_character_at(text, at).size) {
    WICK_TRY(match_at(pattern, matcher, text, at, match, error));
    if (match->end == last_end) *match = WICK_NO_MATCH;  // empty, and right after another
    if (match->end != SIZE_MAX || at == text.size) return WICK_OK;
  }
}
