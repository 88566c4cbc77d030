#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/generation.h"
#include "host/queries.h"
#include "report/json.h"
#include "report/messages.h"

#ifdef WICK_HAS_LLM

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NEW_CHAT "/new"

typedef struct chat {
  generator model;
  const char *system;
  bool is_typed;  // by someone at a terminal, who can mend a refused message
} chat;

static bool begin_reply(chat *self, const char *text) {
  size_t count = 0;
  wick_llm_tokens(self->model.llm, &count);
  wick_message messages[] = {{"system", self->system}, {"user", text}};
  size_t first = count > 0 || !self->system;
  wick_error error;
  wick_status status = wick_llm_chat(self->model.llm, messages + first, COUNT_OF(messages) - first,
                                     &self->model.options, &error);
  return succeeded(status, &error);
}

static bool print_reply(chat *self) {
  const wick_answer *answer = generator_print(&self->model);
  if (answer && answer->end == WICK_END_CONTEXT) {
    report("the context of %zu tokens is full, so the answer ends here; " NEW_CHAT
           " starts a new chat",
           wick_llm_context(self->model.llm));
  }
  return answer != NULL;
}

// False ends the chat.
static bool take_line(chat *self, char *line, size_t size) {
  while (size > 0 && (line[size - 1] == '\n' || line[size - 1] == '\r')) line[--size] = '\0';
  if (strlen(line) < size) return FAIL("a message has a null character; the input must be UTF-8");
  if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) line += strlen(BYTE_ORDER_MARK);
  if (strcmp(line, NEW_CHAT) == 0) return wick_llm_rewind(self->model.llm, 0, NULL) == WICK_OK;
  if (line[strspn(line, " \t")] == '\0') return true;
  return begin_reply(self, line) ? print_reply(self) : self->is_typed;
}

static bool converse(chat *self) {
  // A trial, which runs nothing, so that wrong flags are refused before anything is typed.
  if (!begin_reply(self, "a")) return false;
  wick_llm_rewind(self->model.llm, 0, NULL);
  if (self->is_typed)
    fputs("Ctrl-C stops an answer, " NEW_CHAT " starts a new chat, and Ctrl-D leaves.\n", stderr);
  char *line = NULL;
  size_t room = 0;
  bool is_well = true;
  while (is_well) {
    generator_await_user(self->is_typed ? "\nCtrl-D leaves.\n> " : "");
    if (self->is_typed) fputs("\n> ", stderr);
    ssize_t size = getline(&line, &room, stdin);
    if (size < 0) break;
    generator_await_user(NULL);
    is_well = take_line(self, line, (size_t)size);
  }
  if (ferror(stdin)) is_well = FAIL("cannot read standard input: %s", strerror(errno));
  if (self->is_typed && is_well) fputc('\n', stderr);
  free(line);
  return is_well;
}

#ifdef WICK_HAS_JSON
// JSON, or else a string. Python's spellings count too, since the string "False" would be true.
static json_t *read_value(const char *text) {
  if (strcmp(text, "True") == 0 || strcmp(text, "False") == 0) return json_boolean(*text == 'T');
  if (strcmp(text, "None") == 0) return json_null();
  json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
  return value ? value : json_string(text);
}
#endif

// Gives the flags' variables as a JSON object, which the caller frees.
static bool write_variables(const arguments *given, char **text) {
  if (given->variable_count == 0) return true;
  if (!check_json_support()) return false;
#ifdef WICK_HAS_JSON
  json_t *variables = json_object();
  bool is_read = true;
  for (size_t i = 0; is_read && i < given->variable_count; i++) {
    const char *name = given->variables[i], *value = strchr(name, '=') + 1;
    is_read = !json_object_setn_new(variables, name, (size_t)(value - name - 1), read_value(value));
  }
  *text = is_read ? json_dumps(variables, 0) : NULL;
  json_decref(variables);
#endif
  return *text || FAIL("--variable needs UTF-8");
}

static bool run(const arguments *given) {
  char *variables = NULL;
  if (!write_variables(given, &variables)) return false;
  chat self = {.system = given->system, .is_typed = isatty(STDIN_FILENO)};
  bool is_open = generator_open(given, &self.model);
  self.model.options.variables = variables;
  bool is_done = is_open && converse(&self);
  generator_close(&self.model);
  free(variables);
  return is_done;
}

#else

static bool run(const arguments *given) {
  (void)given;
  return FAIL(WICK_HOST_WITHOUT_TEXT);
}

#endif

const command chat_command = {
    .name = "chat",
    .operands = "MODEL [FLAG...]",
    .summary = "Chat with a language model",
    .details =
        "Each line of input is a message. Ctrl-C stops an answer, /new starts a new chat, and "
        "Ctrl-D leaves.",
    .example = "wick chat model.pte --tokenizer tokenizer.json --temperature 0.7",
    .flag_groups = CHAT_FLAGS | TEXT_FLAGS | OPS_FLAGS,
    .run = run,
};
