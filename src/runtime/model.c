// Loads a model: opens its files, checks what they need, and compiles each method.
#include "runtime/model.h"

#include "backends/backend.h"
#include "base/float_mode.h"
#include "import/check.h"
#include "import/delegates.h"
#include "runtime/op_lists.h"
#include "runtime/options.h"

typedef struct loader {
  wick_model *model;
  const wick_options *options;
  wick_arena scratch;  // for what the readers give
  wick_pte pte;
  wick_compiler compiler;
  wick_error *error;
} loader;

static wick_status out_of_memory(const loader *self) {
  return wick_memory_failure(self->scratch.memory, self->error);
}

static void hold_constants(loader *self) {
  wick_compiler *compiler = &self->compiler;
  compiler->weights.holds = wick_holds_open(self->model->files, self->model->file_count);
  for (size_t i = 0; i < self->pte.method_count; i++) {
    const wick_pte_method *method = &self->pte.methods[i];
    wick_holds_change_method(&compiler->weights.holds, &compiler->import, method, false, WICK_HOLD);
    if (self->model->keeps_named)
      wick_holds_change_method(&compiler->weights.holds, &compiler->import, method, true,
                               WICK_HOLD);
  }
}

// The constants that describe a model, such as its context length, are no use without it.
static wick_status check_usable(loader *self) {
  const wick_error *first = NULL;
  for (size_t i = 0; i < self->model->method_count; i++) {
    const wick_compiled_method *method = &self->model->methods[i];
    if (!method->info.refusal && method->instruction_count > 0) return WICK_OK;
    if (!first) first = method->info.refusal;
  }
  if (!first) return WICK_OK;
  // What all methods lack is named at once.
  WICK_TRY(wick_import_check(&self->compiler.import, NULL, NULL, &self->scratch, self->error));
  *self->error = *first;
  return first->status;
}

static wick_status compile_methods(loader *self) {
  wick_model *model = self->model;
  WICK_TRY(wick_import_read_file(model->files[0].bytes, &self->scratch, &self->pte, self->error));
  model->methods = WICK_NEW(model->arena, wick_compiled_method, self->pte.method_count);
  size_t values = 0;
  for (size_t i = 0; i < self->pte.method_count; i++) values += self->pte.methods[i].value_count;
  if (!model->methods || !wick_table_init(&self->compiler.shared_state, &self->scratch, values))
    return out_of_memory(self);
  model->method_count = self->pte.method_count;
  hold_constants(self);
  for (size_t i = 0; i < model->method_count; i++) {
    const wick_pte_method *method = &self->pte.methods[i];
    wick_status status = wick_method_compile(&self->compiler, method, &model->methods[i]);
    wick_error *refusal = (wick_error *)model->methods[i].info.refusal;
    if (model->method_count > 1 && (refusal || status != WICK_OK))
      wick_error_prefix(refusal ? refusal : self->error, "%s", method->name);
    WICK_TRY(status);
  }
  model->state_bytes = self->compiler.state_bytes;
  return check_usable(self);
}

static wick_status open_files(loader *self, const wick_source *source) {
  wick_model *model = self->model;
  size_t data_count = self->options->data_count;
  model->files = data_count < SIZE_MAX ? WICK_NEW(model->arena, wick_file, data_count + 1) : NULL;
  if (!model->files) return out_of_memory(self);
  model->file_count = data_count + 1;
  wick_file_access access = wick_file_access_of(self->options);
  access.digests = !model->arena->memory->measuring;
  access.threads = &self->compiler.cpu.threads;
  return wick_files_open(source, self->options, access, &self->scratch, model->files,
                         &self->compiler.import.external, self->error);
}

static wick_status fill_model(loader *self, const wick_source *source) {
  WICK_TRY(wick_isa_choose(self->options->cpu, &self->compiler.cpu.isa, &self->compiler.cpu.dot,
                           self->error));
  self->compiler.cpu.half_products = wick_cpu_half_products(self->compiler.cpu.dot);
  self->compiler.cpu.has_spare_adders = wick_cpu_has_spare_adders();
  self->compiler.cpu.prefers_halves =
      self->compiler.optimizes && self->options->flags & WICK_HALF_PRECISION;
  self->model->isa = self->compiler.cpu.isa;
  self->model->dot = self->compiler.cpu.dot;
  self->model->half_products = self->compiler.cpu.half_products;
  WICK_TRY(wick_op_lists_read(self->options->op_lists, self->model->arena,
                              &self->compiler.import.ops, self->error));
  self->model->ops = self->compiler.import.ops;
  wick_gpu *gpu = self->model->gpu = self->options->gpu;
  if (gpu) WICK_TRY(gpu->open_model(gpu, &self->model->on_gpu, self->error));
  self->compiler.backend = gpu ? gpu->backend : &wick_cpu_backend;
  self->compiler.cpu.gpu = self->model->on_gpu;
  WICK_TRY(
      wick_threads_open(&self->compiler.cpu.threads, self->options, &self->scratch, self->error));
  wick_threads_begin(&self->compiler.cpu.threads);
  // What is folded and packed outlasts this call, so the caller's present mode must not shape it.
  wick_float_mode mode = wick_float_mode_swap(WICK_FLOAT_MODE_IEEE);
  wick_status status = open_files(self, source);
  if (status == WICK_OK) status = wick_file_blame(source, compile_methods(self), self->error);
  if (status == WICK_OK && gpu) status = gpu->finish_model(self->model->on_gpu, self->error);
  wick_holds_close(&self->compiler.weights.holds);
  wick_float_mode_swap(mode);
  wick_threads_end(&self->compiler.cpu.threads);
  wick_threads_close(&self->compiler.cpu.threads);
  return status;
}

wick_status wick_model_start(const wick_source *source, const wick_options *options, bool measuring,
                             wick_pass_hook *hook, wick_model **loaded, wick_error *error) {
  wick_arena *arena = NULL;
  wick_error cause = {0};  // a refusal is kept, whether or not the caller asks for errors
  WICK_TRY(wick_arena_open(options, &arena, error));
  arena->memory->measuring = measuring;
  wick_model *model = WICK_NEW(arena, wick_model, 1);  // the first block has room for it
  *model = (wick_model){
      .arena = arena, .buffer = options->buffer, .keeps_named = options->flags & WICK_KEEP_NAMED};
  loader self = {.model = model,
                 .options = options,
                 .scratch = wick_temporary_arena(arena->memory),
                 .error = &cause};
  self.compiler = (wick_compiler){.import = {.pte = &self.pte},
                                  .optimizes = !(options->flags & WICK_NO_OPTIMIZE),
                                  .hook = hook,
                                  .arena = arena,
                                  .weights.arena = arena,
                                  .error = &cause};
  wick_status status = fill_model(&self, source);
  wick_arena_free(&self.scratch);
  if (status != WICK_OK && error) *error = cause;
  if (status != WICK_OK) wick_model_close(model);
  *loaded = status == WICK_OK ? model : NULL;
  return status;
}

wick_status wick_model_load(const wick_source *source, const wick_options *options,
                            wick_model **model, wick_error *error) {
  wick_options checked;
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the place for the model is NULL");
  *model = NULL;
  WICK_TRY(wick_options_read(options, &checked, error));
  return wick_model_start(source, &checked, false, NULL, model, error);
}

void wick_model_close(wick_model *model) {
  if (!model) return;
  if (model->on_gpu) model->gpu->close_model(model->on_gpu);
  for (size_t i = 0; i < model->file_count; i++) wick_file_close(&model->files[i]);
  wick_arena_free(model->arena);
}

const wick_method *wick_model_method(const wick_model *model, size_t index) {
  return model && index < model->method_count ? &model->methods[index].info : NULL;
}

const char *wick_model_cpu(const wick_model *model) {
  return model ? wick_isa_name(model->isa) : NULL;
}

const char *wick_version(void) { return WICK_VERSION; }
