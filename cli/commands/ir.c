#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/embed.h"
#include "commands/runner.h"
#include "report/messages.h"

typedef struct listing {
  const char *method;  // or NULL for all
  bool shows_changes_only;
  char *last;  // the graph that was printed last
} listing;

static bool list_passes(const wick_pipeline *pipeline) {
  for (size_t i = 0; i < pipeline->count; i++) {
    const wick_pipeline_pass *pass = &pipeline->passes[i];
    if (i == 0 || pass->is_lowering != pass[-1].is_lowering)
      print_line("%s", pass->is_lowering ? "The back end's lowering:" : "The transforms:");
    print_line("  %s%s", pass->name, pass->is_required ? " (required)" : "");
  }
  return true;
}

static void show_graph(void *context, const char *method, int32_t block,
                       const wick_pipeline_pass *pass, char *text) {
  listing *self = context;
  if (self->method && strcmp(method, self->method) != 0) return;
  bool starts_block = strcmp(pass->name, "import") == 0;
  if (self->shows_changes_only && !starts_block && strcmp(text, self->last) == 0) return;
  if (self->last) putchar('\n');
  print_line("// %s, basic block %d, after %s", method, (int)block, pass->name);
  free(self->last);
  self->last = format_text("%s", text);
  for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) print_line("%s", line);
}

static bool compile(const arguments *given) {
  wick_error error;
  if (given->has_target) {
    wick_embedded result;
    bool is_done = succeeded(embed_compile(given, "model", &result, &error), &error);
    wick_embedded_close(&result);
    return is_done;
  }
  wick_options options = runner_options(given);
  wick_model *model = NULL;
  wick_status status = wick_pipeline_load(given->pipeline, &(wick_source){.path = given->model},
                                          &options, &model, &error);
  const wick_error *refusal = runner_refusal(model);
  if (refusal && (!given->has_method || !runner_find_method(model, given->method)))
    error = *refusal, status = refusal->status;
  wick_model_close(model);
  return succeeded(status, &error);
}

static bool print_ir(const arguments *given) {
  if (given->lists_passes) return list_passes(given->pipeline);
  listing self = {.method = given->has_method ? given->method : NULL,
                  .shows_changes_only = given->shown_pass && strcmp(given->shown_pass, "all") == 0};
  given->pipeline->show = show_graph;
  given->pipeline->context = &self;
  bool is_done = compile(given) && (self.last || FAIL("%s has no method \"%s\" to print",
                                                      given->model, given->method));
  free(self.last);
  return is_done;
}

const command ir_command = {
    .name = "ir",
    .operands = "MODEL [FLAG...]",
    .summary = "Print a model's graph as the compiler's passes leave it",
    .details = "Each basic block of each method is a graph. With --list no model is needed.",
    .example = "wick ir resnet18.pte --after transforms",
    .flag_groups = IR_FLAGS | OPS_FLAGS,
    .run = print_ir,
};
