// What a tokenizer.json does after encoding: its post-processor, truncation and padding.
#include "llm/tokenizer/read_json.h"

static wick_status add_item(wick_frame *frame, int64_t id, int64_t type, wick_error *error) {
  WICK_CHECK(error, frame->count < WICK_COUNT(frame->items), WICK_UNSUPPORTED,
             "a template of more than %zu items is not supported", frame->count);
  WICK_CHECK(error, type >= 0 && type <= INT32_MAX, WICK_BAD_FILE, "a type id is out of range");
  frame->items[frame->count++] = (wick_frame_item){(int32_t)id, (int32_t)type};
  return WICK_OK;
}

static wick_status read_special_id(const wick_tokenizer *self, const json_t *value, int32_t *out,
                                   wick_error *error) {
  int64_t id = json_is_integer(value) ? json_integer_value(value) : -1;
  WICK_CHECK(error, id >= 0 && id < self->vocabulary.size && self->vocabulary.tokens[id].name.data,
             WICK_BAD_FILE, "a special token's id is not in the vocabulary");
  *out = (int32_t)id;
  return WICK_OK;
}

static wick_status read_template_item(const wick_tokenizer *self, const json_t *item,
                                      const json_t *specials, wick_frame *frame,
                                      wick_error *error) {
  const json_t *text = json_object_get(item, "Sequence");
  const json_t *body = text ? text : json_object_get(item, "SpecialToken");
  int64_t type = json_integer_value(json_object_get(body, "type_id"));
  if (text) {
    bool is_second = wick_json_field_is(text, "id", "B");
    return add_item(frame, is_second ? WICK_FRAME_SECOND : WICK_FRAME_FIRST, type, error);
  }
  const char *name = (const char *)wick_json_field(body, "id").data;
  const json_t *ids = json_object_get(json_object_get(specials, name), "ids");
  WICK_CHECK(error, json_is_array(ids), WICK_BAD_FILE, "a special token has no ids");
  for (size_t i = 0; i < json_array_size(ids); i++) {
    int32_t id = -1;
    WICK_TRY(read_special_id(self, json_array_get(ids, i), &id, error));
    WICK_TRY(add_item(frame, id, type, error));
  }
  return WICK_OK;
}

static size_t count_items(const wick_frame *frame, int32_t id) {
  size_t count = 0;
  for (size_t i = 0; i < frame->count; i++) count += frame->items[i].id == id;
  return count;
}

static wick_status read_template_frame(wick_tokenizer *self, const json_t *part, bool is_pair,
                                       wick_error *error) {
  const json_t *items = json_object_get(part, is_pair ? "pair" : "single");
  if (is_pair && !json_array_size(items)) return WICK_OK;
  wick_frame *frame = is_pair ? &self->layout.pair : &self->layout.single;
  frame->count = 0;
  for (size_t i = 0; i < json_array_size(items); i++) {
    WICK_TRY(read_template_item(self, json_array_get(items, i),
                                json_object_get(part, "special_tokens"), frame, error));
  }
  bool holds_texts = count_items(frame, WICK_FRAME_FIRST) == 1 &&
                     count_items(frame, WICK_FRAME_SECOND) == (size_t)is_pair;
  WICK_CHECK(error, holds_texts || is_pair, WICK_UNSUPPORTED,
             "the template must hold the text once");
  if (!holds_texts) frame->count = 0;  // single texts still work
  return WICK_OK;
}

void wick_frame_like_bert(wick_tokenizer *self, int32_t cls, int32_t sep) {
  self->layout.single = (wick_frame){{{cls, 0}, {WICK_FRAME_FIRST, 0}, {sep, 0}}, 3};
  self->layout.pair = (wick_frame){
      {{cls, 0}, {WICK_FRAME_FIRST, 0}, {sep, 0}, {WICK_FRAME_SECOND, 1}, {sep, 1}}, 5};
}

void wick_frame_like_roberta(wick_tokenizer *self, int32_t cls, int32_t sep) {
  wick_frame_like_bert(self, cls, sep);
  self->layout.pair = (wick_frame){
      {{cls, 0}, {WICK_FRAME_FIRST, 0}, {sep, 0}, {sep, 0}, {WICK_FRAME_SECOND, 0}, {sep, 0}}, 6};
}

void wick_frame_each_text(wick_tokenizer *self, int32_t before, int32_t after) {
  wick_frame frame = {0};
  for (int32_t type = 0; type < 2; type++) {
    self->layout.single = frame;
    if (before >= 0) frame.items[frame.count++] = (wick_frame_item){before, type};
    frame.items[frame.count++] =
        (wick_frame_item){type ? WICK_FRAME_SECOND : WICK_FRAME_FIRST, type};
    if (after >= 0) frame.items[frame.count++] = (wick_frame_item){after, type};
  }
  self->layout.pair = frame;
}

typedef struct processor_reader {
  wick_tokenizer *tokenizer;
  bool has_frames;
} processor_reader;

static wick_status read_processor(void *context, const json_t *part, wick_error *error) {
  processor_reader *reader = context;
  wick_tokenizer *self = reader->tokenizer;
  if (wick_json_field_is(part, "type", "ByteLevel")) return WICK_OK;  // it only moves offsets
  WICK_CHECK(error, !reader->has_frames, WICK_UNSUPPORTED, "a second template is not supported");
  reader->has_frames = true;
  if (wick_json_field_is(part, "type", "TemplateProcessing")) {
    WICK_TRY(read_template_frame(self, part, false, error));
    return read_template_frame(self, part, true, error);
  }
  bool is_bert = wick_json_field_is(part, "type", "BertProcessing");
  if (!is_bert && !wick_json_field_is(part, "type", "RobertaProcessing"))
    return WICK_UNKNOWN_PART(error);
  int32_t cls = -1, sep = -1;
  WICK_TRY(read_special_id(self, json_array_get(json_object_get(part, "cls"), 1), &cls, error));
  WICK_TRY(read_special_id(self, json_array_get(json_object_get(part, "sep"), 1), &sep, error));
  (is_bert ? wick_frame_like_bert : wick_frame_like_roberta)(self, cls, sep);
  return WICK_OK;
}

// What is absent or null is 0.
static wick_status read_count(const json_t *object, const char *key, int32_t *count,
                              wick_error *error) {
  const json_t *value = json_object_get(object, key);
  json_int_t number = json_integer_value(value);
  WICK_CHECK(
      error,
      wick_json_is_absent(value) || (json_is_integer(value) && number >= 0 && number <= INT32_MAX),
      WICK_BAD_FILE, "%s is not a whole number from 0 to %d", key, (int)INT32_MAX);
  *count = (int32_t)number;
  return WICK_OK;
}

static wick_status read_truncation(wick_tokenizer_layout *layout, const json_t *part,
                                   wick_error *error) {
  layout->truncates_left = wick_json_field_is(part, "direction", "Left");
  if (wick_json_field_is(part, "strategy", "OnlyFirst"))
    layout->truncation = WICK_TRUNCATE_ONLY_FIRST;
  if (wick_json_field_is(part, "strategy", "OnlySecond"))
    layout->truncation = WICK_TRUNCATE_ONLY_SECOND;
  return read_count(part, "max_length", &layout->truncated_length, error);
}

static wick_status read_padding(wick_tokenizer_layout *layout, const json_t *part,
                                wick_error *error) {
  layout->pads = json_is_object(part);
  if (!layout->pads) return WICK_OK;
  layout->pads_left = wick_json_field_is(part, "direction", "Left");
  WICK_TRY(read_count(json_object_get(part, "strategy"), "Fixed", &layout->padded_length, error));
  WICK_TRY(read_count(part, "pad_to_multiple_of", &layout->pad_multiple, error));
  WICK_TRY(read_count(part, "pad_type_id", &layout->pad_type, error));
  return read_count(part, "pad_id", &layout->pad, error);
}

wick_status wick_json_read_layout(wick_tokenizer *self, const json_t *root, wick_error *error) {
  processor_reader reader = {.tokenizer = self};
  WICK_TRY(
      wick_json_read_section(root, "post_processor", "processors", read_processor, &reader, error));
  WICK_TRY(read_truncation(&self->layout, json_object_get(root, "truncation"), error));
  return read_padding(&self->layout, json_object_get(root, "padding"), error);
}
