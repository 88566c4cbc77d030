// The pipeline ahead of time: read, import, rewrite, lower, plan and write.
#include "backends/mcu/embed.h"

#include <stdio.h>
#include <string.h>

#include "backends/backend.h"
#include "backends/mcu/firmware.h"
#include "backends/mcu/lower.h"
#include "backends/mcu/sources.h"
#include "import/check.h"
#include "import/delegates.h"
#include "runtime/files.h"
#include "runtime/op_lists.h"
#include "wick/device.h"

#define SIGNATURE "// Written by wick embed, which replaces it only while it has the checksum "

// The line ends that a checkout may change do not count.
static void sign(const char *text, char line[sizeof SIGNATURE + 8]) {
  uint64_t hash = 0;
  for (; *text; text++) hash = *text == '\r' ? hash : wick_mix(hash + (unsigned char)*text);
  snprintf(line, sizeof SIGNATURE + 8, SIGNATURE "%08" PRIx32, (uint32_t)hash);
}

bool wick_embed_wrote(const char *text) {
  char line[sizeof SIGNATURE + 8];
  size_t length = strcspn(text, "\r\n");
  sign(text + length, line);
  return length == strlen(line) && memcmp(line, text, length) == 0;
}

static void add_file(wick_embedded *result, const char *stem, const char *suffix,
                     const char *text) {
  char line[sizeof SIGNATURE + 8];
  text = embed_format(result->arena, "\n%s", text);
  sign(text, line);
  result->files[result->file_count++] =
      (wick_embed_file){embed_format(result->arena, "%s%s", stem, suffix),
                        embed_format(result->arena, "%s%s", line, text)};
}

typedef struct embedder {
  const wick_embed_request *request;
  wick_embedded *result;
  wick_file *files;  // the .pte, and then the .ptd files
  wick_pte pte;
  wick_import import;
  const wick_pte_method *method;
  wick_error *error;
} embedder;

static wick_status find_method(embedder *self) {
  embed_text names = embed_text_new(self->result->arena);
  for (size_t i = 0; i < self->pte.method_count; i++) {
    self->method = &self->pte.methods[i];
    if (strcmp(self->method->name, self->request->method) == 0) return WICK_OK;
    embed_print(&names, "%s%s", i ? ", " : "", self->method->name);
  }
  return WICK_FAIL(self->error, WICK_BAD_ARGUMENT, "the model has no method \"%.100s\"; it has %s",
                   self->request->method, names.at);
}

static void need_kernels(embed_firmware *firmware) {
  for (size_t i = 0; i < firmware->step_count; i++) {
    const embed_stage *stage = firmware->steps[i].stage;
    if (!stage) continue;
    const char *names[] = {"wick_stages", stage->kernel, stage->epilogue};
    for (size_t j = 0; j < WICK_COUNT(names) && names[j]; j++) {
      const char *stem = names[j] + strlen("wick_");
      embed_need_source(firmware, embed_format(firmware->arena, "kernels/micro/%s.c", stem));
    }
  }
}

// The kernels' own names share the source file with the model's.
static wick_status check_name(const embedder *self, const embed_firmware *firmware) {
  static const char *const endings[] = {"_run", "_reset", "_arena"};
  embed_text kernels = embed_text_new(firmware->arena);
  embed_paste(&kernels, firmware->sources, firmware->source_count);
  for (size_t i = 0; i < WICK_COUNT(endings); i++) {
    const char *symbol = embed_format(firmware->arena, " %s%s(", self->request->name, endings[i]);
    WICK_CHECK(self->error, !strstr(kernels.at, symbol), WICK_BAD_ARGUMENT,
               "a kernel is called %s%s; give the model another --name", self->request->name,
               endings[i]);
  }
  return WICK_OK;
}

static wick_status write_firmware(const embedder *self, embed_firmware *firmware) {
  wick_embedded *result = self->result;
  embed_simplify(firmware);
  need_kernels(firmware);
  WICK_TRY(check_name(self, firmware));
  embed_plan(firmware);
  WICK_CHECK(self->error, firmware->arena_bytes <= EMBED_MOST_BYTES, WICK_UNSUPPORTED,
             "it needs %" PRId64 " bytes of RAM, above the limit of 1 GiB", firmware->arena_bytes);
  add_file(result, self->request->name, ".h", embed_write_header(firmware));
  add_file(result, self->request->name, ".c", embed_write_source(firmware));
  if (firmware->calls_users) {
    add_file(result, "wick/wick", ".h", embed_source_text("wick/wick.h"));
    add_file(result, "wick/op", ".h", embed_source_text("wick/op.h"));
  }
  embed_estimate(firmware, result);
  result->arena_bytes = firmware->arena_bytes;
  result->state_bytes = firmware->state_bytes;
  result->calls_users = firmware->calls_users;
  result->largest_step_bytes = firmware->largest_step_bytes;
  if (firmware->largest_step)
    result->largest_step = embed_step_title(firmware, firmware->largest_step);
  return WICK_OK;
}

// An embedded method has an arena to itself, so a buffer that only other methods write would never
// change.
static wick_status check_state_is_own(const embedder *self, const wick_flow *flow) {
  for (int32_t i = 0; i < flow->variable_count; i++) {
    int32_t index = flow->variable_values[i];
    const wick_flow_value *value = &flow->values[index];
    WICK_CHECK(self->error,
               !value->is_state || value->first_write >= 0 ||
                   !wick_is_shared(wick_flow_tensor(flow, index)),
               WICK_UNSUPPORTED,
               "%.100s reads a buffer that only other methods write, and embedded methods share "
               "no state; export one method that does both, or pass the buffer as an input",
               self->method->name);
  }
  return WICK_OK;
}

static wick_status embed_method(const embedder *self) {
  wick_arena *arena = self->result->arena;
  wick_cpu_context cpu = {
      .isa = WICK_ISA_SCALAR, .dot = WICK_DOT_SCALAR, .threads.hook.workers = 1};
  wick_graph graph = {.arena = arena, .cpu = &cpu, .error = self->error, .instruction = -1};
  embed_firmware firmware = {.arena = arena, .request = self->request};
  wick_flow flow;
  wick_importer importer;
  wick_links links;
  WICK_TRY(wick_flow_find(&self->import, self->method, arena, &flow, self->error));
  WICK_TRY(check_state_is_own(self, &flow));
  wick_importer_init(&importer, &flow, arena);
  WICK_TRY(wick_import_block(&importer, &graph, &links));
  if (self->request->hook) self->request->hook->method = self->method->name;
  WICK_TRY(wick_backend_compile(&wick_mcu_backend, &graph, self->request->hook));
  WICK_TRY(embed_lower(&firmware, &flow, &graph, &links, &self->result->refusal));
  return self->result->refusal ? WICK_OK : write_firmware(self, &firmware);
}

// The loader is tried here, so that what it refuses is known before there is a firmware.
static wick_status list_operators(const embedder *self) {
  wick_arena *arena = self->result->arena;
  const char *name = self->request->name;
  wick_device_options options = {.size = sizeof options,
                                 .pte = self->files[0].bytes.data,
                                 .pte_size = self->files[0].bytes.size,
                                 .method = self->request->method,
                                 .operators = wick_all_ops};
  wick_device_model *model = NULL;
  wick_status status = WICK_OUT_OF_MEMORY;
  size_t needed = 0;
  while (status == WICK_OUT_OF_MEMORY && needed <= EMBED_MOST_BYTES) {
    options.buffer_size = 2 * needed + 4096;
    options.buffer = wick_arena_data(arena, (int64_t)options.buffer_size);
    status = wick_device_load(&options, &model, &needed, self->error);
  }
  WICK_TRY(status);
  add_file(self->result, name, ".h", embed_write_operator_header(name, arena));
  add_file(self->result, name, ".c", embed_write_operator_list(self->method, name, arena));
  return WICK_OK;
}

static wick_status embed_file(embedder *self) {
  wick_arena *arena = self->result->arena;
  WICK_TRY(wick_import_read_file(self->files[0].bytes, arena, &self->pte, self->error));
  WICK_TRY(find_method(self));
  self->pte.methods += self->method - self->pte.methods;  // the others may need anything
  self->pte.method_count = 1;
  WICK_TRY(wick_import_check(&self->import, self->method, NULL, arena, self->error));
  return self->request->lists_operators ? list_operators(self) : embed_method(self);
}

wick_status wick_embed(const wick_embed_request *request, wick_embedded *result,
                       wick_error *error) {
  const wick_options *options = &request->options;
  *result = (wick_embedded){0};
  WICK_TRY(wick_arena_open(options, &result->arena, error));
  embedder self = {.request = request,
                   .result = result,
                   .files = WICK_NEW(result->arena, wick_file, options->data_count + 1),
                   .import.pte = &self.pte,
                   .error = error};
  wick_status status =
      wick_op_lists_read(options->op_lists, result->arena, &self.import.ops, error);
  if (status == WICK_OK)
    status = wick_files_open(&request->source, options, wick_file_access_of(options), result->arena,
                             self.files, &self.import.external, error);
  if (status == WICK_OK) status = wick_file_blame(&request->source, embed_file(&self), error);
  for (size_t i = 0; i <= options->data_count; i++) wick_file_close(&self.files[i]);
  return status;
}

void wick_embedded_close(wick_embedded *result) {
  if (result->arena) wick_arena_free(result->arena);
}
