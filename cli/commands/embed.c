#include "backends/mcu/embed.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/embed.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/save.h"
#include "report/messages.h"

enum { LONGEST_NAME = 64 };

static void *allocate(void *context, size_t bytes) {
  (void)context;
  return reallocate(NULL, bytes);
}

static void release(void *context, void *block, size_t bytes) {
  (void)context, (void)bytes;
  free(block);
}

static bool is_name_character(char c) { return c > 0 && (isalnum((unsigned char)c) || c == '_'); }

// Names that start with "wick" are the kernels'.
static bool is_name(const char *name) {
  size_t length = 0;
  while (is_name_character(name[length])) length++;
  return !name[length] && length <= LONGEST_NAME && isalpha((unsigned char)name[0]) &&
         strncmp(name, "wick", 4) != 0 && strncmp(name, "WICK", 4) != 0;
}

static char *name_of_file(const char *path) {
  const char *stem = path;
  for (const char *at = path; *at; at++) stem = *at == '/' || *at == '\\' ? at + 1 : stem;
  const char *dot = strrchr(stem, '.');
  char *name = format_text("model_%.*s", dot ? (int)(dot - stem) : LONGEST_NAME, stem);
  for (char *at = name; *at; at++) {
    if (!is_name_character(*at)) *at = '_';
  }
  if (strlen(name) > LONGEST_NAME) name[LONGEST_NAME] = '\0';
  char *bare = name + strlen("model_");
  return is_name(bare) ? memmove(name, bare, strlen(bare) + 1) : name;
}

static bool may_replace(const char *path) {
  struct stat status;
  file_contents file;
  if (stat(path, &status) != 0) return true;
  bool is_own = S_ISREG(status.st_mode) && status.st_size > 0;
  if (is_own && !file_read(path, &file)) return false;
  if (is_own) {
    is_own = strlen((const char *)file.bytes) == file.size && wick_embed_wrote((char *)file.bytes);
    free(file.bytes);
  }
  return is_own || FAIL(
                       "%s is not as wick embed wrote it, and would be overwritten; move it, or "
                       "give another --output or --name",
                       path);
}

static bool save_sources(const wick_embedded *result, const arguments *given) {
  file_to_save files[COUNT_OF(result->files)];
  bool is_saved = true;
  for (size_t i = 0; i < result->file_count; i++) {
    const wick_embed_file *file = &result->files[i];
    char *path = format_text("%s/%s", given->output, file->path);
    char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
    files[i] = (file_to_save){path, file->text, strlen(file->text), .values = NULL};
    is_saved = is_saved && may_replace(path) && make_folders(folder);
    free(folder);
  }
  is_saved = is_saved && save_files(files, result->file_count, given);
  for (size_t i = 0; i < result->file_count; i++) {
    if (is_saved) print_line("wrote  %s", files[i].path);
    free((char *)files[i].path);
  }
  return is_saved;
}

static void print_needs(const wick_embedded *result) {
  const char *users = result->calls_users ? ", and your operators'" : "";
  print_line("flash  %" PRId64 " bytes of weights, and about %" PRId64 " of code%s",
             result->weight_bytes, result->code_bytes, users);
  print_line("RAM    %" PRId64 " bytes of arena, of which %" PRId64 " are state",
             result->arena_bytes, result->state_bytes);
  print_line("stack  about %" PRId64 " bytes%s", result->stack_bytes, users);
}

static bool deliver(const wick_embedded *result, const arguments *given) {
  REQUIRE(!result->refusal, "%s cannot be embedded%s: %s", given->model,
          given->pipeline ? " with passes left out" : "", result->refusal);
  REQUIRE(!given->max_ram || (uint64_t)result->arena_bytes <= given->max_ram,
          "%s needs %" PRId64 " bytes of RAM, above --max-ram %" PRIu64 "; %s needs most, %" PRId64
          " bytes",
          given->model, result->arena_bytes, given->max_ram,
          result->largest_step ? result->largest_step : "its input",
          result->largest_step ? result->largest_step_bytes : result->arena_bytes);
  if (!save_sources(result, given)) return false;
  if (!given->is_for_loader) print_needs(result);
  return true;
}

wick_status embed_compile(const arguments *given, const char *name, wick_embedded *result,
                          wick_error *error) {
  static const wick_allocator allocator = {sizeof allocator, NULL, allocate, release};
  wick_embed_request request = {.source.path = given->model,
                                .options = {.size = sizeof(wick_options),
                                            .allocator = &allocator,
                                            .data = given->data,
                                            .data_count = given->data_count,
                                            .op_lists = given->op_lists},
                                .method = given->method,
                                .name = name,
                                .target = given->target,
                                .quantizes_ports = given->quantizes_ports,
                                .lists_operators = given->is_for_loader,
                                .hook = given->pipeline ? given->pipeline->hook : NULL};
  return wick_embed(&request, result, error);
}

static bool embed(const arguments *given) {
  REQUIRE(!given->is_for_loader || !(given->max_ram || given->quantizes_ports),
          "--loader plans nothing, so it takes neither --max-ram nor --quantized-io");
  REQUIRE(!given->name || is_name(given->name),
          "--name needs up to %d letters, digits and underscores, which start with a letter and "
          "not with \"wick\"",
          LONGEST_NAME);
  char *name = given->name ? format_text("%s", given->name) : name_of_file(given->model);
  wick_embedded result;
  wick_error error;
  bool is_done =
      succeeded(embed_compile(given, name, &result, &error), &error) && deliver(&result, given);
  wick_embedded_close(&result);
  free(name);
  return is_done;
}

const command embed_command = {
    .name = "embed",
    .operands = "MODEL --target TARGET --output DIR [FLAG...]",
    .summary = "Write a model as C source for a microcontroller",
    .details = "NAME.c builds with the firmware's own compiler, and NAME.h says how to call it.",
    .example = "wick embed keywords.pte --target cortex-m4 --output firmware/model",
    .flag_groups = EMBED_FLAGS | OPS_FLAGS,
    .run = embed,
};
