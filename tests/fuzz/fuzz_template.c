// A chat template, then optionally its variables as JSON, after a line of five dashes.
#include <stdlib.h>

#include "harness.h"
#include "llm/template/template.h"
#include "llm/tokenizer/tokenizer.h"
#include "llm/tokenizer/unicode.h"

#define MARKER "\n-----\n"
// A template that has neither this character nor the escape \U can only copy it from a user.
#define USERS_MARK "\xF0\x9F\xA6\x89"
#define VARIABLES                                         \
  "{\"s\": \" He's <b>" USERS_MARK                        \
  "\\u00df\\n\", \"n\": 3, \"x\": 2.5, \"l\": [3, 1, 2]," \
  "\"d\": {\"b\": null, \"" USERS_MARK                    \
  "\": [true]}, \"messages\": [{\"role\": \"user\","      \
  "\"content\": \"a " USERS_MARK "\"}, {\"role\": \"assistant\", \"content\": \"b\"}]}"

static bool has(wick_bytes text, const char *part) {
  return wick_bytes_find(text, 0, wick_bytes_of(part)) != SIZE_MAX;
}

static void check(wick_bytes text, const wick_buffer *plain, bool is_mark_a_users) {
  FUZZ_REQUIRE(wick_utf8_check(text, "the output", &fuzz_error) == WICK_OK, "%s",
               fuzz_error.message);
  const wick_span *spans = (const wick_span *)plain->data;
  size_t count = plain->size / sizeof *spans, done = 0;
  for (size_t i = 0; i <= count; i++) {
    wick_span span = i < count ? spans[i] : (wick_span){text.size, text.size};
    FUZZ_REQUIRE(done <= span.begin && span.begin <= span.end && span.end <= text.size,
                 "span %zu is out of order", i);
    FUZZ_REQUIRE(!is_mark_a_users || !has(wick_bytes_part(text, done, span.begin), USERS_MARK),
                 "a user's text has become the template's");
    done = span.end;
  }
}

static void render(wick_bytes source, const json_t *variables) {
  uint8_t *copy = fuzz_copy(source);
  wick_template *template = NULL;
  bool is_parsed =
      fuzz_succeeded(wick_template_parse((wick_bytes){copy, source.size}, &template, &fuzz_error));
  free(copy);
  if (!is_parsed) return;
  wick_buffer text = {0}, plain = {0};
  if (fuzz_succeeded(
          wick_template_render(template, NULL, variables, NULL, &text, &plain, &fuzz_error)))
    check(wick_buffer_bytes(&text), &plain, !has(source, USERS_MARK) && !has(source, "\\U"));
  wick_buffer_free(&text);
  wick_buffer_free(&plain);
  wick_template_free(template);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wick_bytes rest = {data, size}, source = fuzz_take_until(&rest, MARKER);
  if (!rest.size) rest = wick_bytes_of(VARIABLES);
  json_t *variables = json_loadb((const char *)rest.data, rest.size, JSON_ALLOW_NUL, NULL);
  render(source, variables);
  json_decref(variables);
  return 0;
}
