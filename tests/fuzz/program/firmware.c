#include "program/firmware.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

static void fill_input(const listing *program, size_t index, void *port) {
  const wick_value *input = &program->values[program->method.inputs.at[index]].now;
  if (port && input->data)
    memcpy(port, input->data, fuzz_element_count(input) * wick_dtype_size(input->dtype));
}

typedef struct lifetime {
  size_t first, last;  // inputs and state are written at 0, and instruction i runs at i + 1
  bool is_used;
} lifetime;

static void note_use(const wick_pte_method *method, lifetime *lives, int32_t index, size_t time) {
  if (index < 0) return;
  const wick_pte_value *value = &method->values[index];
  for (size_t i = 0; wick_pte_has_items(value) && i < value->items.count; i++)
    note_use(method, lives, value->items.at[i], time);
  lives[index] = (lifetime){lives[index].is_used ? lives[index].first : time, time, true};
}

static bool share_bytes(const wick_pte_value *left, const wick_pte_value *right) {
  if (left->kind != WICK_PTE_TENSOR || right->kind != WICK_PTE_TENSOR) return false;
  const wick_pte_tensor *a = left->tensor, *b = right->tensor;
  return a->is_planned && b->is_planned && a->memory_id == b->memory_id &&
         a->offset < b->offset + (uint64_t)wick_tensor_bytes(&b->tensor) &&
         b->offset < a->offset + (uint64_t)wick_tensor_bytes(&a->tensor);
}

// The loader keeps the file's plan, so it differs from the others where that overwrites a tensor
// which is still needed.
static bool plan_is_sound(const listing *program) {
  const wick_pte_method *method = &program->method;
  lifetime *lives = WICK_NEW(program->arena, lifetime, method->value_count);
  if (!lives) return false;
  for (size_t i = 0; i < method->value_count; i++)
    lives[i].is_used = program->values[i].now.strides != NULL;  // which only results lack
  for (size_t i = 0; i < method->instruction_count; i++) {
    for (size_t j = 0; j < method->instructions[i].args.count; j++)
      note_use(method, lives, method->instructions[i].args.at[j], i + 1);
  }
  for (size_t i = 0; i < method->outputs.count; i++)
    note_use(method, lives, method->outputs.at[i], SIZE_MAX);
  for (size_t a = 0; a < method->value_count; a++) {
    for (size_t b = a + 1; b < method->value_count; b++) {
      bool follows = lives[a].first < lives[b].first && lives[a].last <= lives[b].first;
      if (!follows && share_bytes(&method->values[a], &method->values[b])) return false;
    }
  }
  return true;
}

bool firmware_load_and_run(const listing *program, const wick_source *file, void **outputs) {
  wick_device_model *model = fuzz_load_on_device(file);
  if (!model) return false;
  for (size_t i = 0; i < program->method.inputs.count; i++)
    fill_input(program, i, wick_device_input(model, i)->data);
  for (size_t i = 0; i < program->method.outputs.count; i++)
    outputs[i] = wick_device_output(model, i)->data;
  return fuzz_run_on_device(model) && plan_is_sound(program);
}

// The header's functions are inline, so the library gets a table of what they return.
static void write_ports(FILE *text, const char *kind, const char *capitals, size_t count) {
  fprintf(text, "void find_%ss(void **ports) {\n", kind);
  for (size_t i = 0; i < count; i++) {
    fprintf(text, "ports[%zu] = 0;\n#ifdef MODEL_%s%zu_COUNT\n", i, capitals, i);
    fprintf(text, "ports[%zu] = (void *)model_%s%zu(&arena);\n#endif\n", i, kind, i);
  }
  fputs("}\n", text);
}

static const char *write_text(const char *name, const char *text) {
  return fuzz_write_file(name, (wick_bytes){(const uint8_t *)text, strlen(text)});
}

static void *compile(const char *compiler, const listing *program, const wick_embedded *embedded) {
  for (size_t i = 0; i < embedded->file_count; i++)
    write_text(embedded->files[i].path, embedded->files[i].text);
  const char *path = write_text("main.c",
                                "#include \"model.c\"\nstatic model_arena arena;\n"
                                "void reset(void) {\n"
                                "memset(&arena, 0xFF, sizeof arena); model_reset(&arena); }\n"
                                "int run(void) { return model_run(&arena); }\n");
  FILE *text = fopen(path, "a");
  FUZZ_REQUIRE(text, "cannot write %s", path);
  write_ports(text, "input", "INPUT", program->method.inputs.count);
  write_ports(text, "output", "OUTPUT", program->method.outputs.count);
  fclose(text);
  char *command = NULL;
  FUZZ_REQUIRE(
      asprintf(&command, "%s -shared -fPIC '%s' -lm -o '%s.so' 2>&1", compiler, path, path) > 0,
      "the harness is out of memory");
  // NOLINTNEXTLINE(cert-env33-c): the command is the developer's own
  FUZZ_REQUIRE(system(command) == 0, "the embedded model does not compile");
  sprintf(command, "%s.so", path);
  void *library = dlopen(command, RTLD_NOW);
  FUZZ_REQUIRE(library, "%s", dlerror());
  free(command);
  return library;
}

bool firmware_embed_and_run(const listing *program, const wick_source *file, void **outputs) {
  static void *library;
  const char *compiler = getenv("WICK_FUZZ_CC");
  fuzz_setup setup;
  fuzz_setup_init(&setup, 1, 0);
  uint64_t target =
      compiler ? WICK_EMBED_GENERIC : wick_mix(file->byte_count) % WICK_EMBED_TARGET_COUNT;
  const wick_embedded *embedded = fuzz_embed(file, &setup, (wick_embed_target)target);
  if (!embedded || !compiler || embedded->arena_bytes > (int64_t)setup.options.memory_limit)
    return false;
  if (library) dlclose(library);
  library = compile(compiler, program, embedded);
  struct {
    void (*find_inputs)(void **), (*find_outputs)(void **), (*reset)(void);
    int (*run)(void);
  } model;
  *(void **)&model.find_inputs = dlsym(library, "find_inputs");
  *(void **)&model.find_outputs = dlsym(library, "find_outputs");
  *(void **)&model.reset = dlsym(library, "reset");
  *(void **)&model.run = dlsym(library, "run");
  void **inputs = WICK_NEW(program->arena, void *, program->method.inputs.count);
  if (!inputs) return false;
  model.reset();
  model.find_inputs(inputs);
  model.find_outputs(outputs);
  for (size_t i = 0; i < program->method.inputs.count; i++) fill_input(program, i, inputs[i]);
  return model.run() == 0;
}
