#include "devtools/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "backends/backend.h"
#include "devtools/print_ir.h"
#include "ir/pass.h"
#include "runtime/model.h"
#include "runtime/options.h"

typedef struct pipeline {
  wick_pipeline shown;  // first, so that free() takes it
  wick_pass_hook hook;
  const wick_backend *backend;
  wick_pipeline_pass passes[];
} pipeline;

static pipeline *owner_of(wick_pass_hook *hook) {
  return (pipeline *)((char *)hook - offsetof(pipeline, hook));
}

static const wick_pipeline_pass *entry_of(const pipeline *self, const wick_pass *pass) {
  size_t index = 0;
  while (wick_backend_pass(self->backend, index) != pass) index++;
  return &self->passes[index];
}

static bool skips(wick_pass_hook *hook, const wick_pass *pass) {
  return entry_of(owner_of(hook), pass)->is_skipped;
}

// A broken graph is shown before it is refused.
static void after(wick_pass_hook *hook, const wick_pass *pass, wick_graph *graph) {
  const pipeline *self = owner_of(hook);
  const wick_pipeline_pass *entry = entry_of(self, pass);
  if (graph->status == WICK_BAD_ARGUMENT)
    wick_error_prefix(graph->error, "in the pass %s", entry->name);
  if (graph->status != WICK_OK) return;
  char *text = NULL;
  size_t size = 0;
  FILE *out = entry->is_shown ? wick_graph_note_memory(graph, open_memstream(&text, &size)) : NULL;
  if (out) wick_print_graph(out, graph);
  if (out && wick_graph_note_memory(graph, fclose(out) == 0 ? text : NULL))
    self->shown.show(self->shown.context, hook->method, hook->block, entry, text);
  free(text);
  wick_graph_verify(graph, entry->name);
}

const wick_backend *wick_backend_of(const wick_gpu *gpu) {
  return gpu ? gpu->backend : &wick_cpu_backend;
}

wick_pipeline *wick_pipeline_open(const wick_backend *backend) {
  size_t count = 0;
  while (wick_backend_pass(backend, count)) count++;
  pipeline *self = calloc(1, sizeof *self + count * sizeof *self->passes);
  if (!self) return NULL;
  *self = (pipeline){
      {self->passes, count, .hook = &self->hook}, {.skips = skips, .after = after}, backend};
  bool is_lowering = false;
  for (size_t i = 0; i < count; i++) {
    const wick_pass *pass = wick_backend_pass(backend, i);
    wick_pipeline_pass *entry = &self->passes[i];
    int turn = 1;
    for (size_t j = 0; j < i; j++)
      turn += strcmp(wick_backend_pass(backend, j)->name, pass->name) == 0;
    snprintf(entry->name, sizeof entry->name, "%s.%d", pass->name, turn);
    if (turn == 1) *strchr(entry->name, '.') = '\0';
    entry->is_lowering = is_lowering |= pass == backend->lowering;
    entry->is_required = pass->is_required;
  }
  return &self->shown;
}

wick_status wick_pipeline_load(const wick_pipeline *self, const wick_source *source,
                               const wick_options *options, wick_model **model, wick_error *error) {
  wick_options checked;
  WICK_TRY(wick_options_read(options, &checked, error));
  return wick_model_start(source, &checked, false, self->hook, model, error);
}
