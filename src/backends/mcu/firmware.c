#include "backends/mcu/firmware.h"

#include <inttypes.h>
#include <string.h>

embed_tensor embed_new_tensor(embed_firmware *self, const wick_tensor *like) {
  embed_tensor value = {.tensor = *like, .buffer = WICK_NEW(self->arena, embed_buffer, 1)};
  value.tensor.data = NULL;
  wick_tensor_make_dense(&value.tensor);
  value.buffer->bytes = wick_tensor_bytes(like);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers
  *EMBED_PUSH(self, buffers, buffer_count) = value.buffer;
  return value;
}

embed_operand embed_operand_of(embed_firmware *self, const embed_tensor *value) {
  const wick_tensor *t = &value->tensor;
  int64_t span = wick_tensor_span(t);
  if (!value->buffer)
    return (embed_operand){.array = embed_array(self, t->dtype, t->data, span / wick_item_size(t))};
  bool is_whole = span == value->buffer->bytes && span == wick_tensor_bytes(t);
  return (embed_operand){.buffer = value->buffer, .offset = value->offset, .is_whole = is_whole};
}

static uint64_t hash_of(const embed_definition *definition) {
  return wick_mix(wick_hash_text(definition->before)) ^ wick_hash_text(definition->after);
}

embed_definition *embed_define(embed_firmware *self, embed_definition definition) {
  size_t count = self->definition_count;
  uint64_t hash = hash_of(&definition);
  int32_t index = count ? wick_table_get(&self->definitions_by_hash, hash) : -1;
  embed_definition *known = index >= 0 ? self->definitions[index] : NULL;
  if (known && strcmp(known->before, definition.before) == 0 &&
      strcmp(known->after, definition.after) == 0) {
    known->uses++;
    return known;
  }
  if ((count & (count - 1)) == 0) {
    wick_table_init(&self->definitions_by_hash, self->arena, 2 * count + 1);
    for (size_t i = 0; i < count; i++)
      wick_table_set(&self->definitions_by_hash, hash_of(self->definitions[i]), (int32_t)i);
  }
  wick_table_set(&self->definitions_by_hash, hash, (int32_t)count);
  embed_definition *made = WICK_NEW(self->arena, embed_definition, 1);
  *made = definition;
  made->name = embed_format(self->arena, "wick_%s_%zu", definition.name, count);
  made->uses = 1;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers
  return *EMBED_PUSH(self, definitions, definition_count) = made;
}

const char *embed_array(embed_firmware *self, wick_dtype dtype, const void *data, int64_t count) {
  int64_t size = wick_dtypes[dtype].size, per_line = size == 1 ? 16 : 6;
  embed_text text = embed_text_new(self->arena);
  embed_print(&text, "[%" PRId64 "] = {", wick_max(count, 1));
  for (int64_t i = 0; i < count; i++) {
    embed_print(&text, i % per_line ? " " : "\n    ");
    embed_print_element(&text, dtype, (const char *)data + i * size);
    embed_print(&text, ",");
  }
  embed_print(&text, count ? "\n};\n" : "0};\n");
  embed_definition array = {
      .name = "data",
      .before = embed_format(self->arena, "static const %s ", embed_c_type(dtype)),
      .after = text.at,
      .data_bytes = count * size};
  return embed_define(self, array)->name;
}

void embed_need_source(embed_firmware *self, const char *path) {
  for (size_t i = 0; i < self->source_count; i++) {
    if (strcmp(self->sources[i], path) == 0) return;
  }
  *EMBED_PUSH(self, sources, source_count) = path;
}

const char *embed_step_title(const embed_firmware *self, const embed_step *step) {
  int number = (int)(step - self->steps) + 1;
  if (step->instruction < 0) return embed_format(self->arena, "step %d (%s)", number, step->name);
  return embed_format(self->arena, "step %d (instruction %d, %s)", number, (int)step->instruction,
                      step->name);
}

static void note_use(embed_buffer **place, size_t time) {
  embed_buffer *buffer = *place = embed_final_buffer(*place);
  if (!buffer) return;
  if (buffer->uses++ == 0) buffer->first = (int32_t)time;
  buffer->last = (int32_t)time;
}

void embed_find_lifetimes(embed_firmware *self) {
  for (size_t i = 0; i < self->buffer_count; i++) {
    self->buffers[i]->first = -1;
    self->buffers[i]->uses = 0;
  }
  for (size_t i = 0; i < self->input_count; i++) note_use(&self->inputs[i].value.buffer, 0);
  for (size_t i = 0; i < self->step_count; i++) {
    for (int j = 0; j < self->steps[i].operand_count; j++)
      note_use(&self->steps[i].operands[j].buffer, i + 1);
  }
  for (size_t i = 0; i < self->output_count; i++)
    note_use(&self->outputs[i].value.buffer, self->step_count + 1);
}
