// The source file: the kernels in use, the constants, and the steps.
#include <inttypes.h>

#include "backends/mcu/firmware.h"
#include "backends/mcu/sources.h"
#include "kernels/micro/stages.h"

static const char prologue[] =
    "#include <math.h>\n"
    "#include <stddef.h>\n"
    "#include <string.h>\n\n"
    "// The kernels are this file's own, so that any number of models can link together.\n"
    "#if defined(__GNUC__)\n"
    "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
    "#define WICK_MICRO static __attribute__((noinline, unused))\n"
    "#else\n"
    "#define WICK_MICRO static\n"
    "#endif\n\n";

// Packed weights are of no use to another core's kernels.
static const char *const requirements[WICK_EMBED_TARGET_COUNT] = {
    [WICK_EMBED_GENERIC] = NULL,
    [WICK_EMBED_CORTEX_M4] = "defined(__ARM_FEATURE_DSP)",
    [WICK_EMBED_CORTEX_M55] = "defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)"};

static const char *step_title(const embed_firmware *self, size_t index) {
  return embed_words(self->arena, embed_step_title(self, &self->steps[index]));
}

static int64_t offset_of(const embed_operand *operand) {
  return operand->buffer->offset + operand->offset;
}

static const char *name_of(const embed_definition *array) { return array ? array->name : "NULL"; }

static void write_stage(const embed_firmware *self, embed_text *text, size_t index) {
  const embed_step *step = &self->steps[index];
  const embed_stage *stage = step->stage;
  const wick_micro_window *w = &stage->layer.window;
  bool feeds = index + 1 < self->step_count && step[1].stage && step[1].stage->is_fed;
  embed_print(text,
              "    // %s\n    {%s,\n     {%s, %s, %s,\n"
              "      {%d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d, %d}, %d, %d},\n",
              step_title(self, index), stage->kernel, name_of(stage->weights),
              name_of(stage->constants), stage->epilogue ? stage->epilogue : "NULL", w->in_height,
              w->in_width, w->in_channels, w->out_width, w->out_channels, w->filter_height,
              w->filter_width, w->stride_y, w->stride_x, w->dilation_y, w->dilation_x, w->pad_top,
              w->pad_left, w->groups, stage->layer.input_zero, stage->layer.weight_zero);
  int flags = (stage->is_fed ? WICK_STAGE_IS_FED : 0) | (feeds ? WICK_STAGE_FEEDS : 0) |
              (stage->runs_backwards ? WICK_STAGE_RUNS_BACKWARDS : 0) |
              (stage->is_elementwise ? WICK_STAGE_IS_ELEMENTWISE : 0);
  embed_print(text,
              "     .input = %" PRId64 ", .other = %" PRId64 ", .output = %" PRId64
              ", .scratch = %" PRId64 ",\n     .rows = %" PRId64
              ", .band_rows = %d, .item_size = %d, .flags = %d},\n",
              stage->is_fed ? stage->window_offset : offset_of(&step->operands[1]),
              step->operand_count > 2 ? offset_of(&step->operands[2]) : 0,
              feeds ? 0 : offset_of(&step->operands[0]), step->scratch_offset,
              stage->band_rows ? embed_image_rows(stage) : stage->rows, (int)stage->band_rows,
              (int)stage->item_size, flags);
}

static void write_call(const embed_firmware *self, embed_text *text, size_t index) {
  const embed_step *step = &self->steps[index];
  embed_print(text, "  // %s\n  %s%s(", step_title(self, index), step->can_fail ? "if (" : "",
              step->function->name);
  for (int i = 0; i < step->operand_count; i++) {
    const embed_operand *operand = &step->operands[i];
    if (i > 0) embed_print(text, ", ");
    if (operand->array) embed_print(text, "%s", operand->array);
    if (!operand->array) embed_print(text, "(void *)(at + %" PRId64 ")", offset_of(operand));
  }
  if (step->takes_scratch) embed_print(text, ", at + %" PRId64, step->scratch_offset);
  if (step->can_fail) embed_print(text, ")) return %zu;\n", index + 1);
  if (!step->can_fail) embed_print(text, ");\n");
}

static void write_run(const embed_firmware *self, embed_text *text) {
  const char *name = self->request->name;
  embed_text stages = embed_text_new(self->arena), calls = embed_text_new(self->arena);
  for (size_t i = 0, written = 0, waiting = 0; i < self->step_count; i++) {
    if (!self->steps[i].stage) {
      write_call(self, &calls, i);
      continue;
    }
    write_stage(self, &stages, i);
    waiting++;
    if (i + 1 < self->step_count && self->steps[i + 1].stage) continue;
    embed_print(&calls, "  wick_stages_run(wick_stages + %zu, %zu, at);\n", written, waiting);
    written += waiting;
    waiting = 0;
  }
  if (stages.length)
    embed_print(text, "static const wick_stage wick_stages[] = {\n%s};\n\n", stages.at);
  embed_print(text,
              "int %s_run(%s_arena *arena) {\n  uint8_t *at = arena->bytes;\n  (void)at;\n"
              "%s  return 0;\n}\n\nvoid %s_reset(%s_arena *arena) {\n  (void)arena;\n",
              name, name, calls.at, name, name);
  if (self->state_bytes) embed_print(text, "  memset(arena, 0, %" PRId64 ");\n", self->state_bytes);
  for (size_t i = 0; i < self->buffer_count; i++) {
    const embed_buffer *buffer = self->buffers[i];
    if (!buffer->initial) continue;
    embed_print(text, "  memcpy(arena->bytes + %" PRId64 ", %s, %" PRId64 ");\n", buffer->offset,
                buffer->initial, buffer->bytes);
  }
  embed_print(text, "}\n");
}

const char *embed_write_source(const embed_firmware *self) {
  const wick_embed_request *request = self->request;
  embed_text text = embed_text_new(self->arena);
  embed_print(&text, "#include \"%s.h\"\n\n%s", request->name, prologue);
  if (requirements[request->target]) {
    embed_print(
        &text,
        "#if !(%s)\n#error \"this model was embedded for %s; compile for that core, or embed "
        "it for another\"\n#endif\n\n",
        requirements[request->target], wick_embed_target_name(request->target));
  }
  embed_paste(&text, self->sources, self->source_count);
  for (size_t i = 0; i < self->definition_count; i++) {
    const embed_definition *definition = self->definitions[i];
    if (definition->uses > 0)
      embed_print(&text, "\n%s%s%s", definition->before, definition->name, definition->after);
  }
  embed_print(&text, "\n");
  write_run(self, &text);
  return text.at;
}
