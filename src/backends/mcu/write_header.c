// The header that a firmware includes.
#include <ctype.h>
#include <inttypes.h>

#include "backends/mcu/firmware.h"

static const char *in_capitals(wick_arena *arena, const char *name) {
  char *copy = (char *)embed_format(arena, "%s", name);
  for (char *at = copy; *at; at++) *at = (char)toupper((unsigned char)*at);
  return copy;
}

static void write_port(const embed_firmware *self, embed_text *text, const embed_port *port,
                       bool is_input) {
  const wick_tensor *t = &port->value.tensor;
  const char *name = self->request->name, *constness = is_input ? "" : "const ";
  const char *symbol =
      embed_format(self->arena, "%s_%s%zu", name, is_input ? "input" : "output", port->index);
  const char *macro = in_capitals(self->arena, symbol), *type = embed_c_type(t->dtype);
  embed_print(text, "\n// %s %s", wick_dtype_name(t->dtype), wick_shape(t).text);
  if (!wick_tensor_is_contiguous(t)) {
    embed_print(text, ", with its dimensions in memory in the order");
    for (int d = 0; d < t->rank; d++) embed_print(text, "%s %d", d ? "," : "", port->order[d]);
  }
  embed_print(text, "\n#define %s_COUNT %" PRId64 "\n", macro, wick_numel(t));
  if (port->scale != 0) {
    embed_print(text,
                "// An element stands for (element - ZERO_POINT) * SCALE.\n"
                "#define %s_SCALE %#.9gf\n#define %s_ZERO_POINT (%d)\n",
                macro, (double)port->scale, macro, (int)port->zero_point);
  }
  embed_print(text,
              "static inline %s%s *%s(%s%s_arena *arena) {\n"
              "  return (%s%s *)(%svoid *)(arena->bytes + %" PRId64 ");\n}\n",
              constness, type, symbol, constness, name, constness, type, constness,
              port->value.buffer->offset + port->value.offset);
}

const char *embed_write_header(const embed_firmware *self) {
  const char *name = self->request->name, *macro = in_capitals(self->arena, name);
  embed_text text = embed_text_new(self->arena);
  embed_print(&text,
              "#ifndef WICK_MODEL_%s_H\n#define WICK_MODEL_%s_H\n\n#include <stdint.h>\n\n"
              "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
              "#define %s_ARENA_BYTES %" PRId64 "\n\n",
              name, name, macro, self->arena_bytes);
  embed_print(
      &text,
      "// All the RAM of a run but its stack: inputs, outputs, what lies between, and state.\n"
      "typedef union %s_arena {\n#ifdef __cplusplus\n  alignas(%d)\n#else\n  _Alignas(%d)\n"
      "#endif\n  uint8_t bytes[%s_ARENA_BYTES];\n"
      "  // These let the compiler know that it holds other types too.\n",
      name, EMBED_ALIGNMENT, EMBED_ALIGNMENT, macro);
  static const wick_dtype dtypes[] = {WICK_INT16, WICK_INT32, WICK_INT64, WICK_FLOAT32};
  for (size_t i = 0; i < WICK_COUNT(dtypes); i++) {
    embed_print(&text, "  %s as_%s[%s_ARENA_BYTES / %d];\n", embed_c_type(dtypes[i]),
                wick_dtype_name(dtypes[i]), macro, wick_dtypes[dtypes[i]].size);
  }
  embed_print(
      &text,
      "} %s_arena;\n\n"
      "// Gives the model's state, if it has any, its first values. Call it before the first run.\n"
      "void %s_reset(%s_arena *arena);\n\n"
      "// A run overwrites its inputs, and writing an input overwrites the outputs. It gives 0, "
      "or\n"
      "// the number of a step that met an index out of range or whose user's operator failed.\n"
      "int %s_run(%s_arena *arena);\n",
      name, name, name, name, name);
  for (size_t i = 0; i < self->input_count; i++) write_port(self, &text, &self->inputs[i], true);
  for (size_t i = 0; i < self->output_count; i++) write_port(self, &text, &self->outputs[i], false);
  embed_print(&text, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  return text.at;
}
