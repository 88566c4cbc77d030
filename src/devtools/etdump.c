// Events are named as ExecuTorch names them. The Inspector keeps only one event of each name and
// instruction in a run, so a step's event adds up its passes through a loop, and an instruction's
// adds up its steps.
#include "devtools/etdump.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devtools/flat_writer.h"
#include "ops/core/call.h"
#include "ops/core/copy.h"
#include "runtime/parsed_model.h"
#include "runtime/session.h"

// Field numbers and tags of ExecuTorch's etdump_schema_flatcc.fbs.
enum { DUMP_VERSION, DUMP_RUNS, DUMP_FIELDS };
enum { RUN_NAME, RUN_EVENTS = 3, RUN_FIELDS };
enum { EVENT_PROFILE, EVENT_DEBUG = 2, EVENT_FIELDS };
enum {
  SPAN_NAME,
  SPAN_INSTRUCTION = 2,
  SPAN_DELEGATE_ID = 4,
  SPAN_START = 6,
  SPAN_END,
  SPAN_FIELDS
};
enum { DEBUG_ENTRY = 2, DEBUG_FIELDS };
enum {
  VALUE_TAG,
  VALUE_TENSOR,
  VALUE_INT = 3,
  VALUE_DOUBLE = 5,
  VALUE_BOOL,
  VALUE_IS_OUTPUT,
  VALUE_FIELDS
};
enum { TAG_INT = 1, TAG_BOOL, TAG_DOUBLE = 4, TAG_TENSOR };
enum { STORED_DTYPE, STORED_SIZES, STORED_STRIDES, STORED_OFFSET, STORED_FIELDS };

typedef struct span {
  int64_t start, nanoseconds;
  bool is_reached;
} span;

// The run under way.
typedef struct timing {
  wick_arena arena;
  const wick_pte_method *declared;
  const wick_compiled_method *compiled;
  span **steps;        // for each block
  span *instructions;  // the first is for steps that belong to none
  size_t event_count;
} timing;

struct wick_etdump {
  wick_arena *arena;  // holds this struct too
  wick_session *session;
  wick_pte pte;
  int64_t epoch;
  wick_flat_writer runs, debug_buffer, file;
  size_t *run_places, run_count;
  size_t most_debug_bytes;
};

static void add_time(timing *self, span *to, int64_t start, int64_t end, size_t events) {
  if (!to->is_reached) {
    *to = (span){.start = start, .is_reached = true};
    self->event_count += events;
  }
  to->nanoseconds += end - start;
}

static wick_pte_opcode opcode_at(const timing *self, int32_t instruction) {
  return instruction < 0 ? WICK_PTE_MOVE : self->declared->instructions[instruction].opcode;
}

static wick_status time_step(void *context, const wick_plan *plan, int32_t step,
                             const wick_call *call) {
  timing *self = context;
  int64_t start = wick_platform_nanoseconds();
  WICK_TRY(wick_call_run(call));
  int64_t end = wick_platform_nanoseconds();
  wick_pte_opcode opcode = opcode_at(self, call->step->instruction);
  if (opcode == WICK_PTE_DELEGATE) add_time(self, &self->steps[plan->block][step], start, end, 1);
  add_time(self, &self->instructions[call->step->instruction + 1], start, end,
           opcode == WICK_PTE_KERNEL ? 2 : 1);
  return WICK_OK;
}

// An unknown method is left for the run to refuse.
static bool prepare(wick_etdump *self, const char *method, timing *run) {
  const wick_model *model = self->session->model;
  size_t index = 0;
  while (index < model->method_count && strcmp(model->methods[index].info.name, method) != 0)
    index++;
  if (index == model->method_count) return true;
  run->declared = &self->pte.methods[index];
  run->compiled = &model->methods[index];
  run->instructions = WICK_NEW(&run->arena, span, run->declared->instruction_count + 1);
  run->steps = WICK_NEW(&run->arena, span *, (size_t)run->compiled->block_count);
  for (int32_t i = 0; run->steps && i < run->compiled->block_count; i++) {
    run->steps[i] =
        WICK_NEW(&run->arena, span, (size_t)run->compiled->blocks[i].program.step_count);
    if (!run->steps[i]) return false;
  }
  return run->instructions && run->steps;
}

// The events of one run, as they are written.
typedef struct event_list {
  wick_etdump *etdump;
  wick_flat_writer *out;
  size_t next_link;
} event_list;

static event_list add_run(wick_etdump *self, const char *name, size_t event_count) {
  wick_flat_writer *out = &self->runs;
  size_t run = wick_flat_add_table(out, WICK_FLAT_UNLINKED, RUN_FIELDS);
  size_t *places = wick_arena_grow(self->arena, self->run_places, self->run_count, sizeof *places);
  out->is_full |= !places;
  if (places) {
    self->run_places = places;
    places[self->run_count++] = run;
  }
  wick_flat_add_string(out, wick_flat_add_field(out, run, RUN_NAME), name);
  size_t link = wick_flat_add_field(out, run, RUN_EVENTS);
  return (event_list){self, out, wick_flat_add_vector(out, link, event_count, 4)};
}

static size_t add_child(wick_flat_writer *out, size_t table, size_t field, size_t field_count) {
  return wick_flat_add_table(out, wick_flat_add_field(out, table, field), field_count);
}

static size_t add_event(event_list *list, size_t kind, size_t field_count) {
  size_t event = wick_flat_add_table(list->out, list->next_link, EVENT_FIELDS);
  list->next_link += 4;
  return add_child(list->out, event, kind, field_count);
}

// `name_field` is SPAN_DELEGATE_ID for a step inside a blob.
static void add_span(event_list *list, size_t name_field, const char *name, int32_t instruction,
                     span time) {
  wick_flat_writer *out = list->out;
  size_t table = add_event(list, EVENT_PROFILE, SPAN_FIELDS);
  uint64_t start = (uint64_t)(time.start - list->etdump->epoch);
  wick_flat_add_scalar(out, table, SPAN_INSTRUCTION, (uint32_t)instruction);
  wick_flat_add_scalar(out, table, SPAN_START, start);
  wick_flat_add_scalar(out, table, SPAN_END, start + (uint64_t)time.nanoseconds);
  wick_flat_add_string(out, wick_flat_add_field(out, table, name_field), name);
}

static void add_blob_steps(event_list *list, const timing *run) {
  size_t count = 0;
  for (int32_t block = 0; block < run->compiled->block_count; block++) {
    const wick_program *program = &run->compiled->blocks[block].program;
    for (int32_t i = 0; i < program->step_count; i++) {
      if (!run->steps[block][i].is_reached) continue;
      char name[256];
      snprintf(name, sizeof name, "%.100s (%.100s) #%zu", program->steps[i].name,
               program->steps[i].op->names[0], ++count);
      add_span(list, SPAN_DELEGATE_ID, name, program->steps[i].instruction, run->steps[block][i]);
    }
  }
}

static void add_instruction(event_list *list, const timing *run, int32_t instruction) {
  span time = run->instructions[instruction + 1];
  if (!time.is_reached) return;
  wick_pte_opcode opcode = opcode_at(run, instruction);
  const char *kind = opcode == WICK_PTE_DELEGATE ? "DELEGATE_CALL" : "MOVE_CALL";
  if (opcode == WICK_PTE_KERNEL) {
    const char *called = run->declared->operators[run->declared->instructions[instruction].target];
    const char *scope = strstr(called, "::");
    char name[256];
    snprintf(name, sizeof name, "native_call_%.200s", scope ? scope + 2 : called);
    add_span(list, SPAN_NAME, name, instruction, time);
    kind = "OPERATOR_CALL";
  }
  add_span(list, SPAN_NAME, kind, instruction, time);
}

// An output as the Inspector can read it: row-major, and in one of the few dtypes that it knows.
// A complex number becomes a last dimension of 2 real ones.
static wick_tensor readable_form(const wick_tensor *output, wick_tensor *source) {
  *source = *output;
  if (wick_dtype_category(output->dtype) == WICK_CATEGORY_COMPLEX && output->rank < WICK_MAX_RANK) {
    source->dtype = wick_dtypes[output->dtype].component;
    for (int d = 0; d < source->rank; d++) source->strides[d] *= 2;
    wick_tensor_insert_dim(source, source->rank, 2, 1);
  }
  wick_tensor stored = *source;
  if (stored.dtype > WICK_FLOAT64 && stored.dtype != WICK_BOOL && stored.dtype != WICK_UINT16)
    stored.dtype =
        wick_dtype_category(stored.dtype) >= WICK_CATEGORY_FLOAT ? WICK_FLOAT32 : WICK_INT64;
  wick_tensor_lay_out(&stored, NULL);
  return stored;
}

static void add_numbers(wick_flat_writer *out, size_t table, size_t field, const int64_t *numbers,
                        size_t count) {
  size_t items = wick_flat_add_vector(out, wick_flat_add_field(out, table, field), count, 8);
  for (size_t i = 0; i < count; i++) wick_flat_put(out, items + 8 * i, (uint64_t)numbers[i], 8);
}

static void add_tensor(event_list *list, size_t value, const wick_tensor *output) {
  wick_flat_writer *out = list->out, *buffer = &list->etdump->debug_buffer;
  wick_tensor source, stored = readable_form(output, &source);
  size_t offset = wick_flat_append(buffer, NULL, (size_t)wick_tensor_bytes(&stored), 8);
  if (buffer->is_full) return;
  stored.data = buffer->data + offset;
  wick_cpu_context *cpu = &list->etdump->session->cpu;
  wick_threads_begin(&cpu->threads);
  wick_copy(cpu, &stored, &source);
  wick_threads_end(&cpu->threads);
  size_t table = add_child(out, value, VALUE_TENSOR, STORED_FIELDS);
  wick_flat_add_scalar(out, value, VALUE_TAG, TAG_TENSOR);
  wick_flat_add_scalar(out, table, STORED_DTYPE, (uint64_t)stored.dtype);
  wick_flat_add_scalar(out, table, STORED_OFFSET, offset);
  add_numbers(out, table, STORED_SIZES, stored.sizes, (size_t)stored.rank);
  add_numbers(out, table, STORED_STRIDES, stored.strides, (size_t)stored.rank);
}

static void add_scalar(wick_flat_writer *out, size_t value, uint64_t tag, size_t field,
                       uint64_t bits) {
  wick_flat_add_scalar(out, value, VALUE_TAG, tag);
  wick_flat_add_scalar(out, add_child(out, value, field, 1), 0, bits);
}

// The schema has no place for a string, which is recorded as None.
static void add_output(event_list *list, const wick_session_method *run, size_t index) {
  wick_flat_writer *out = list->out;
  const wick_value *output = &run->outputs[index];
  size_t value =
      add_child(out, add_event(list, EVENT_DEBUG, DEBUG_FIELDS), DEBUG_ENTRY, VALUE_FIELDS);
  wick_flat_add_scalar(out, add_child(out, value, VALUE_IS_OUTPUT, 1), 0, true);
  uint64_t bits = (uint64_t)output->integer;
  if (output->kind == WICK_KIND_DOUBLE) memcpy(&bits, &output->real, sizeof bits);
  switch (output->kind) {
    case WICK_KIND_TENSOR: add_tensor(list, value, &run->results[index]); break;
    case WICK_KIND_INT: add_scalar(out, value, TAG_INT, VALUE_INT, bits); break;
    case WICK_KIND_BOOL: add_scalar(out, value, TAG_BOOL, VALUE_BOOL, bits); break;
    case WICK_KIND_DOUBLE: add_scalar(out, value, TAG_DOUBLE, VALUE_DOUBLE, bits); break;
    default: break;
  }
}

static wick_status check_room(const wick_etdump *self, wick_error *error) {
  WICK_CHECK(error, !self->runs.is_full && !self->debug_buffer.is_full && !self->file.is_full,
             WICK_OUT_OF_MEMORY, "the ETDump has outgrown memory or its 2 GiB; record fewer runs");
  return WICK_OK;
}

static wick_status record(wick_etdump *self, const timing *run, span whole, wick_error *error) {
  size_t size_before = self->runs.size, debug_before = self->debug_buffer.size;
  size_t outputs = self->most_debug_bytes ? run->compiled->info.output_count : 0;
  event_list list = add_run(self, "Execute", run->event_count + 1 + outputs);
  add_blob_steps(&list, run);
  for (int32_t i = -1; i < (int32_t)run->declared->instruction_count; i++)
    add_instruction(&list, run, i);
  add_span(&list, SPAN_NAME, "Method::execute", -1, whole);
  for (size_t i = 0; i < outputs; i++) add_output(&list, self->session->last_run, i);
  WICK_TRY(check_room(self, error));
  size_t needed = self->debug_buffer.size;
  if (needed <= self->most_debug_bytes) return WICK_OK;
  self->runs.size = size_before;
  self->debug_buffer.size = debug_before;
  self->run_count--;
  return WICK_FAIL(error, WICK_BAD_ARGUMENT,
                   "the outputs of the runs so far take %zu bytes, but debug_buffer_size is %zu",
                   needed, self->most_debug_bytes);
}

wick_status wick_etdump_run(wick_etdump *self, const char *method, const wick_value *inputs,
                            size_t input_count, wick_error *error) {
  wick_session *session = self->session;
  timing run = {.arena = wick_temporary_arena(self->arena->memory)};
  wick_status status =
      prepare(self, method, &run) ? WICK_OK : wick_memory_failure(run.arena.memory, error);
  session->hook = &(wick_step_hook){.run_step = time_step, .context = &run};
  int64_t start = wick_platform_nanoseconds();
  if (status == WICK_OK)
    status = wick_session_run(session, method, inputs, input_count, NULL, 0, error);
  span whole = {start, wick_platform_nanoseconds() - start, true};
  session->hook = NULL;
  if (status == WICK_OK && run.compiled) status = record(self, &run, whole, error);
  wick_arena_free(&run.arena);
  return status;
}

wick_status wick_etdump_open(wick_session *session, int64_t load_nanoseconds, size_t debug_bytes,
                             wick_etdump **etdump, wick_error *error) {
  wick_arena *arena = NULL;
  *etdump = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_etdump *self = WICK_NEW(arena, wick_etdump, 1);  // the first block has room for it
  *self = (wick_etdump){.arena = arena,
                        .session = session,
                        .epoch = wick_platform_nanoseconds() - load_nanoseconds,
                        .most_debug_bytes = debug_bytes};
  event_list list = add_run(self, "Default", 1);
  add_span(&list, SPAN_NAME, "Program::load_method", -1,
           (span){self->epoch, load_nanoseconds, true});
  wick_status status = wick_parse_model(session->model, arena, &self->pte, error);
  if (status != WICK_OK) wick_etdump_close(self);
  if (status == WICK_OK) *etdump = self;
  return status;
}

void wick_etdump_close(wick_etdump *self) {
  if (!self) return;
  free(self->runs.data);
  free(self->debug_buffer.data);
  free(self->file.data);
  wick_arena_free(self->arena);
}

// The file starts with its size, the link to its root and its identifier.
wick_status wick_etdump_finish(wick_etdump *self, wick_etdump_files *files, wick_error *error) {
  wick_flat_writer *out = &self->file;
  out->size = 0;
  wick_flat_append(out, NULL, 8, 1);
  wick_flat_append(out, "ED00", 4, 1);
  size_t root = wick_flat_add_table(out, 4, DUMP_FIELDS);
  size_t links =
      wick_flat_add_vector(out, wick_flat_add_field(out, root, DUMP_RUNS), self->run_count, 4);
  size_t runs = wick_flat_append(out, self->runs.data, self->runs.size, 8);
  for (size_t i = 0; i < self->run_count; i++)
    wick_flat_link(out, links + 4 * i, runs + self->run_places[i]);
  wick_flat_put(out, 0, out->size - 4, 4);
  *files =
      (wick_etdump_files){out->data, self->debug_buffer.data, out->size, self->debug_buffer.size};
  return check_room(self, error);
}
