// Hands the renderer, which no library exports, to the tests in Python.
#include "llm/template/template.h"

// Each call of realloc counts this down, and the one that makes it zero is refused.
WICK_API int probe_countdown;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_realloc(void *block, size_t bytes);
void *__wrap_realloc(void *block, size_t bytes) {
  return probe_countdown && !--probe_countdown ? NULL : __real_realloc(block, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

// The variables are JSON. The caller frees both buffers with probe_free.
WICK_API wick_status probe_render(const uint8_t *source, size_t size, const char *trusted,
                                  const char *untrusted, wick_buffer *text, wick_buffer *plain,
                                  wick_error *error) {
  wick_template *template = NULL;
  WICK_TRY(wick_template_parse((wick_bytes){source, size}, &template, error));
  json_t *ours = json_loads(trusted, JSON_ALLOW_NUL, NULL);
  json_t *theirs = json_loads(untrusted, JSON_ALLOW_NUL, NULL), *exempt = json_array();
  json_array_append(exempt, json_object_get(theirs, "exempt"));
  wick_status status = wick_template_render(template, ours, theirs, exempt, text, plain, error);
  json_decref(exempt);
  json_decref(theirs);
  json_decref(ours);
  wick_template_free(template);
  return status;
}

WICK_API void probe_free(wick_buffer *buffer) { wick_buffer_free(buffer); }
