#include "llm/chat/format.h"

#include <stdio.h>
#include <stdlib.h>

#include "llm/tokenizer/chat_files.h"
#include "llm/tokenizer/json_fields.h"
#include "llm/tokenizer/unicode.h"

enum { LONGEST_WORD = 64 };

#define CHECKS                                                                               \
  "{% if tools %}{{ raise_exception('a built-in chat format has no tools') }}{% endif %}"    \
  "{% for m in messages %}{% set which = 'message ' ~ loop.index %}"                         \
  "{% if m.role not in ['system', 'user', 'assistant'] %}{{ raise_exception(which ~ "        \
  "' has the role \"' ~ m.role ~ '\"; use system, user or assistant') }}"                    \
  "{% elif m.role == 'system' and not loop.first %}"                                         \
  "{{ raise_exception(which ~ ' is a system message, which may only come first') }}"         \
  "{% elif m.tool_calls %}"                                                                  \
  "{{ raise_exception(which ~ ' has tool_calls, which a built-in chat format cannot write')" \
  " }}{% endif %}{% endfor %}"

// A turn is `open`, the role, `after_role`, the text and `close`.
#define TURNS(open, after_role, text, close)                                              \
  "{% for m in messages %}{{ '" open "' + m.role + '" after_role "' + " text " + '" close \
  "' }}"                                                                                  \
  "{% endfor %}{% if add_generation_prompt %}{{ '" open "assistant" after_role "' }}{% endif %}"

#define GEMMA                                                                              \
  "{{ bos_token }}{% set has_system = messages[0].role == 'system' %}"                     \
  "{% if has_system and messages | length == 1 %}"                                         \
  "{{ raise_exception(\"in the chat format gemma a message must follow the system's\") }}" \
  "{% endif %}{% for m in messages if m.role != 'system' %}"                               \
  "{{ '<start_of_turn>' + ('model' if m.role == 'assistant' else m.role) + '\n' }}"        \
  "{% if has_system and loop.first %}{{ messages[0].content + '\n\n' }}{% endif %}"        \
  "{{ m.content | trim + '<end_of_turn>\n' }}{% endfor %}"                                 \
  "{% if add_generation_prompt %}{{ '<start_of_turn>model\n' }}{% endif %}"

// In the order in which they are tried on a tokenizer that has no template.
static const struct built_in {
  const char *name, *source;
  const char *markers[4];  // the control tokens that it needs
  const char *sign;        // another, which tells it from a later format with the same markers
} built_ins[] = {
    {.name = "phi4",
     .source = CHECKS TURNS("<|im_start|>", "<|im_sep|>", "m.content", "<|im_end|>"),
     .markers = {"<|im_end|>", "<|im_sep|>", "<|im_start|>"}},
    {.name = "chatml",
     .source = CHECKS TURNS("<|im_start|>", "\n", "m.content", "<|im_end|>\n"),
     .markers = {"<|im_end|>", "<|im_start|>"}},
    {.name = "llama3",
     .source = CHECKS "{{ bos_token }}" TURNS("<|start_header_id|>", "<|end_header_id|>\n\n",
                                              "m.content | trim", "<|eot_id|>"),
     .markers = {"<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"}},
    {.name = "gemma", .source = CHECKS GEMMA, .markers = {"<end_of_turn>", "<start_of_turn>"}},
    {.name = "phi3",
     .source = CHECKS TURNS("<|", "|>\n", "m.content", "<|end|>\n"),
     .markers = {"<|end|>", "<|assistant|>", "<|user|>", "<|system|>"},
     .sign = "<s>"},
    {.name = "phi4-mini",
     .source = CHECKS TURNS("<|", "|>", "m.content", "<|end|>"),
     .markers = {"<|end|>", "<|assistant|>", "<|user|>", "<|system|>"}},
};

#define BUILT_IN_NAMES "chatml, llama3, gemma, phi3, phi4 or phi4-mini"

static const char *missing_marker(const wick_tokenizer *tokenizer, const struct built_in *format) {
  for (size_t i = 0; i < WICK_COUNT(format->markers) && format->markers[i]; i++) {
    if (wick_control_token(tokenizer, format->markers[i]) < 0) return format->markers[i];
  }
  return NULL;
}

static wick_status find_built_in(wick_chat_format *self, const char *name, wick_error *error) {
  for (const struct built_in *it = built_ins; it < built_ins + WICK_COUNT(built_ins); it++) {
    const char *missing = missing_marker(self->tokenizer, it);
    bool fits = !missing && (!it->sign || wick_control_token(self->tokenizer, it->sign) >= 0);
    if (name ? strcmp(name, it->name) != 0 : !fits) continue;
    WICK_CHECK(error, !missing, WICK_BAD_ARGUMENT,
               "the chat format %s needs the control token %s, which the tokenizer lacks", it->name,
               missing);
    self->source = wick_bytes_of(it->source);
    return WICK_OK;
  }
  WICK_CHECK(error, !name, WICK_BAD_ARGUMENT,
             "there is no chat format \"%.80s\"; use " BUILT_IN_NAMES, name);
  return WICK_FAIL(error, WICK_UNSUPPORTED,
                   "the tokenizer's files hold no chat template, and its control tokens are not of "
                   "the format " BUILT_IN_NAMES);
}

static wick_status name_token(wick_chat_format *self, const char *variable, int32_t id,
                              wick_error *error) {
  if (id < 0 || json_object_get(self->special_tokens, variable)) return WICK_OK;
  wick_bytes name = wick_token_bytes(self->tokenizer, id);
  json_t *text = json_stringn_nocheck((const char *)name.data, name.size);
  WICK_CHECK_MEMORY(error, json_object_set_new(self->special_tokens, variable, text) == 0);
  return WICK_OK;
}

static wick_status list_special_tokens(wick_chat_format *self, bool is_built_in,
                                       wick_error *error) {
  const wick_chat_files *files = wick_tokenizer_chat_files(self->tokenizer);
  const wick_tokenizer_facts *facts = wick_tokenizer_about(self->tokenizer);
  bool is_listed = files->special_tokens && !is_built_in;
  self->special_tokens = is_listed ? json_deep_copy(files->special_tokens) : json_object();
  WICK_CHECK_MEMORY(error, self->special_tokens);
  if (!is_listed || !files->lists_all_special_tokens) {
    WICK_TRY(name_token(self, "bos_token", facts->bos, error));
    WICK_TRY(name_token(self, "eos_token", facts->eos, error));
  }
  wick_json_drop_nulls(self->special_tokens);
  return WICK_OK;
}

// What templates put around a role to make its marker.
static const struct brackets {
  const char *open, *close;
} role_brackets[] = {{"<|", "|>"}, {"<\xEF\xBD\x9C", "\xEF\xBD\x9C>"}};

// Those whose first half ends a literal of the template, or NULL.
static const struct brackets *find_brackets(const wick_chat_format *self) {
  for (size_t i = 0; i < WICK_COUNT(role_brackets); i++) {
    wick_bytes with_end = wick_bytes_of(role_brackets[i].open);
    with_end.size++;
    if (wick_bytes_find(wick_template_literals(self->parsed), 0, with_end) != SIZE_MAX)
      return &role_brackets[i];
  }
  return NULL;
}

bool wick_chat_format_builds(const wick_chat_format *self, wick_bytes role) {
  const struct brackets *brackets = find_brackets(self);
  if (!brackets || role.size > LONGEST_WORD || memchr(role.data, 0, role.size)) return false;
  char name[2 * LONGEST_WORD];
  snprintf(name, sizeof name, "%s%.*s%s", brackets->open, WICK_SHOWN(role), brackets->close);
  int32_t id = wick_token_find(self->tokenizer, wick_bytes_of(name));
  const wick_tokenizer_facts *facts = wick_tokenizer_about(self->tokenizer);
  return wick_token_is_added(self->tokenizer, id) && id != facts->bos && id != facts->eos;
}

static wick_status note_marker(wick_chat_format *self, int32_t id, wick_error *error) {
  if (!wick_token_is_added(self->tokenizer, id) || wick_token_is_control(self->tokenizer, id))
    return WICK_OK;
  if (!self->markers)
    self->markers = calloc((size_t)wick_tokenizer_about(self->tokenizer)->vocabulary_size, 1);
  WICK_CHECK_MEMORY(error, self->markers);
  self->markers[id] = WICK_MARKER_BLOCK;
  return WICK_OK;
}

// As sanitize_control_tokens in transformers, which however misses markers that are built of roles.
static wick_status list_markers(wick_chat_format *self, wick_error *error) {
  const wick_tokenizer *tokenizer = self->tokenizer;
  const json_t *listed = wick_tokenizer_chat_files(tokenizer)->control_tokens;
  for (size_t i = 0; i < json_array_size(listed); i++) {
    wick_bytes name = wick_json_text(json_array_get(listed, i));
    if (name.size) WICK_TRY(note_marker(self, wick_token_find(tokenizer, name), error));
  }
  if (listed) return WICK_OK;
  const struct brackets *brackets = find_brackets(self);
  int32_t count = wick_tokenizer_about(tokenizer)->vocabulary_size;
  for (int32_t id = 0; id < count; id++) {
    if (!wick_token_is_added(tokenizer, id) || wick_token_is_control(tokenizer, id)) continue;
    wick_bytes name = wick_token_name(tokenizer, id);
    if (wick_spaces_end(name, 0) == name.size) continue;
    if ((brackets && wick_bytes_start_with(name, wick_bytes_of(brackets->open))) ||
        wick_bytes_find(wick_template_literals(self->parsed), 0, name) != SIZE_MAX)
      WICK_TRY(note_marker(self, id, error));
  }
  return WICK_OK;
}

wick_status wick_chat_format_open(wick_chat_format *self, const wick_tokenizer *tokenizer,
                                  const char *name, bool has_tools, wick_error *error) {
  const wick_chat_files *files = wick_tokenizer_chat_files(tokenizer);
  bool takes_tool_template = has_tools && files->tool_template.data;
  *self = (wick_chat_format){
      .tokenizer = tokenizer,
      .source = takes_tool_template ? files->tool_template : files->chat_template};
  const wick_error *problem = &files->problem;
  WICK_CHECK(error, name || problem->status == WICK_OK, problem->status, "%s", problem->message);
  bool is_built_in = name || !self->source.data;
  if (is_built_in) WICK_TRY(find_built_in(self, name, error));
  WICK_TRY(list_special_tokens(self, is_built_in, error));
  WICK_TRY(wick_template_parse(self->source, &self->parsed, error));
  return list_markers(self, error);
}

void wick_chat_format_close(wick_chat_format *self) {
  wick_template_free(self->parsed);
  json_decref(self->special_tokens);
  free(self->markers);
}

static bool is_quote(uint8_t c) { return c == '\'' || c == '"'; }

bool wick_chat_format_quotes(const wick_chat_format *self, wick_bytes word) {
  if (!word.size || word.size > LONGEST_WORD) return false;
  const uint8_t *text = self->source.data;
  for (size_t at = 0; (at = wick_bytes_find(self->source, at + 1, word)) != SIZE_MAX;) {
    size_t end = at + word.size;
    if (end < self->source.size && is_quote(text[at - 1]) && is_quote(text[end])) return true;
  }
  return false;
}
