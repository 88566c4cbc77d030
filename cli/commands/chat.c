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
// These name files, so they count only when typed, and not in text that is piped in.
#define IMAGE "/image "
#define AUDIO "/audio "

typedef struct chat {
  generator model;
  const char *system;
  wick_part *parts;  // the system's, the files for the next message, and room for its text
  size_t file_count;
  bool is_typed;  // by someone at a terminal, who can mend a refused message
} chat;

static void attach(chat *self, wick_part_kind kind, const char *path) {
  self->parts = reallocate(self->parts, (self->file_count + 3) * sizeof *self->parts);
  self->parts[++self->file_count] = (wick_part){.kind = kind, .file.path = format_text("%s", path)};
}

// A terminal may put quotes around the name of a file that is dropped on it, and a space after.
static void attach_typed(chat *self, wick_part_kind kind, char *path) {
  path += strspn(path, " ");
  size_t size = strlen(path);
  while (size > 0 && path[size - 1] == ' ') path[--size] = '\0';
  if (size > 1 && strchr("'\"", *path) && path[size - 1] == *path) {
    path[size - 1] = '\0';
    path++;
  }
  if (access(path, R_OK) == 0) {
    attach(self, kind, path);
  } else {
    report("cannot open %s: %s", path, strerror(errno));
  }
}

static void drop_files(chat *self) {
  for (; self->file_count > 0; self->file_count--)
    free((void *)self->parts[self->file_count].file.path);
}

static bool begin_reply(chat *self, const char *text) {
  wick_llm *llm = self->model.llm;
  size_t count = 0;
  wick_llm_tokens(llm, &count);
  size_t first = count > 0 || !self->system;
  wick_error error;
  if (self->file_count == 0) {
    wick_message messages[] = {{"system", self->system}, {"user", text}};
    return succeeded(wick_llm_chat(llm, messages + first, COUNT_OF(messages) - first,
                                   &self->model.options, &error),
                     &error);
  }
  self->parts[0] = (wick_part){.role = "system", .text = self->system};
  self->parts[1].role = "user";
  self->parts[self->file_count + 1] = (wick_part){.text = text};
  return succeeded(wick_llm_chat_parts(llm, self->parts + first, self->file_count + 2 - first,
                                       &self->model.options, &error),
                   &error);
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
  bool is_image = strncmp(line, IMAGE, strlen(IMAGE)) == 0;
  if (self->is_typed && (is_image || strncmp(line, AUDIO, strlen(AUDIO)) == 0)) {
    attach_typed(self, is_image ? WICK_PART_IMAGE : WICK_PART_AUDIO,
                 line + strlen(is_image ? IMAGE : AUDIO));
    return true;
  }
  bool has_begun = begin_reply(self, line);
  drop_files(self);
  return has_begun ? print_reply(self) : self->is_typed;
}

static bool converse(chat *self) {
  // A trial, so that wrong flags and files are refused before anything is typed.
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
  for (size_t i = 0; i < given->image_count; i++) attach(&self, WICK_PART_IMAGE, given->images[i]);
  for (size_t i = 0; i < given->recording_count; i++)
    attach(&self, WICK_PART_AUDIO, given->recordings[i]);
  bool is_done = is_open && converse(&self);
  drop_files(&self);
  free(self.parts);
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
        "Ctrl-D leaves.\nAt a terminal, /image FILE or /audio FILE adds a file to the next "
        "message.",
    .example = "wick chat model.pte --tokenizer tokenizer.json --temperature 0.7",
    .flag_groups = CHAT_FLAGS | TEXT_FLAGS | OPS_FLAGS,
    .run = run,
};
