// A history as the JSON text in a saved state. docs/language-models.md defines it.
#include "llm/chat/history.h"

#define REQUIRE_SOUND(condition) \
  WICK_CHECK(error, condition, WICK_BAD_FILE, "the saved state is damaged: its chat is not sound")

// Variables are written only where they change, since tools are long.
static json_t *pack_turn(const wick_past_turn *past, const json_t *earlier_variables) {
  const wick_turn *turn = &past->turn;
  json_t *tail = wick_json_ids(past->tail.items, 0, past->tail.count);
  return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:O*, s:O*}", "messages",
                   (json_int_t)turn->message_count, "first", (json_int_t)turn->first, "base",
                   (json_int_t)turn->base, "reply", (json_int_t)turn->reply, "unsaid",
                   (json_int_t)turn->unsaid, "common", (json_int_t)past->common, "tail", tail,
                   "variables", turn->variables == earlier_variables ? NULL : turn->variables,
                   "begun", turn->begun);
}

static int append_text(const char *data, size_t size, void *text) {
  wick_buffer_append(text, (wick_bytes){(const uint8_t *)data, size});
  return 0;
}

bool wick_history_write(const wick_history *self, wick_buffer *text) {
  if (!self->now.reply && !self->now.variables) return true;
  json_t *root = json_pack("{s:o, s:[]}", "messages",
                           self->entries ? json_incref(self->entries) : json_array(), "turns");
  const wick_past_turn now = {.turn = self->now};
  const json_t *variables = NULL;
  bool is_well = root;
  for (size_t i = 0; is_well && i <= wick_past_count(self); i++) {
    const wick_past_turn *past = i < wick_past_count(self) ? wick_past_at(self, i) : &now;
    is_well = !json_array_append_new(json_object_get(root, "turns"), pack_turn(past, variables));
    variables = past->turn.variables;
  }
  is_well = is_well && !json_dump_callback(root, append_text, text, JSON_COMPACT);
  json_decref(root);
  return is_well && !text->has_failed;
}

static bool read_count(const json_t *value, size_t most, size_t *count) {
  json_int_t number = json_integer_value(value);
  *count = (size_t)number;
  return json_is_integer(value) && number >= 0 && (uint64_t)number <= most;
}

static bool read_field(const json_t *object, const char *key, size_t most, size_t *count) {
  return read_count(json_object_get(object, key), most, count);
}

static wick_status read_tail(const json_t *saved, wick_history_bounds bounds, wick_past_turn *past,
                             wick_error *error) {
  const json_t *tail = json_object_get(saved, "tail");
  REQUIRE_SOUND(read_field(saved, "common", bounds.context, &past->common) && json_is_array(tail) &&
                json_array_size(tail) <= bounds.context - past->common);
  for (size_t i = 0, token = 0; i < json_array_size(tail); i++) {
    REQUIRE_SOUND(read_count(json_array_get(tail, i), bounds.vocabulary - 1, &token));
    WICK_CHECK_MEMORY(error, wick_tokens_push(&past->tail, (int32_t)token));
  }
  return WICK_OK;
}

// `before` is the turn before it, or NULL.
static wick_status read_turn(const wick_history *self, const json_t *saved, size_t token_count,
                             const wick_past_turn *before, wick_turn *turn, wick_error *error) {
  json_t *variables = json_object_get(saved, "variables");
  turn->variables = json_incref(variables || !before ? variables : before->turn.variables);
  turn->begun = json_incref(json_object_get(saved, "begun"));
  REQUIRE_SOUND(
      read_field(saved, "messages", json_array_size(self->entries), &turn->message_count) &&
      read_field(saved, "first", turn->message_count, &turn->first) &&
      read_field(saved, "reply", token_count, &turn->reply) &&
      read_field(saved, "base", turn->reply, &turn->base) &&
      read_field(saved, "unsaid", INT32_MAX, &turn->unsaid));
  REQUIRE_SOUND((!variables || json_is_object(variables)) &&
                (!turn->begun || wick_message_can_go_on(turn->begun)));
  REQUIRE_SOUND(!before || (turn->reply > 0 && before->common <= turn->reply &&
                            before->turn.message_count <= turn->message_count));
  return WICK_OK;
}

static wick_status read_root(wick_history *self, const json_t *root, wick_history_bounds bounds,
                             wick_error *error) {
  const json_t *turns = json_object_get(root, "turns");
  self->entries = json_incref(json_object_get(root, "messages"));
  REQUIRE_SOUND(json_is_array(self->entries) && json_array_size(turns) > 0);
  for (size_t i = 0; i < json_array_size(self->entries); i++)
    REQUIRE_SOUND(json_is_object(wick_entry_message(json_array_get(self->entries, i))));
  static const wick_past_turn empty;
  size_t last = json_array_size(turns) - 1;
  for (size_t i = 0; i < last; i++) {
    WICK_BUFFER_PUSH(&self->past, &empty);
    WICK_CHECK_MEMORY(error, !self->past.has_failed);
    wick_past_turn *past = wick_past_at(self, i);
    WICK_TRY(read_tail(json_array_get(turns, i), bounds, past, error));
    WICK_TRY(read_turn(self, json_array_get(turns, i), past->common + past->tail.count,
                       i ? past - 1 : NULL, &past->turn, error));
  }
  WICK_TRY(read_turn(self, json_array_get(turns, last), bounds.token_count,
                     last ? wick_past_at(self, last - 1) : NULL, &self->now, error));
  REQUIRE_SOUND(self->now.message_count == json_array_size(self->entries));
  return WICK_OK;
}

wick_status wick_history_read(wick_history *self, wick_bytes text, wick_history_bounds bounds,
                              wick_error *error) {
  *self = (wick_history){0};
  if (!text.size) return WICK_OK;
  json_t *root = NULL;
  wick_status status = wick_json_parse(text, 0, &root, error);
  if (status == WICK_BAD_FILE) wick_error_prefix(error, "the saved state is damaged");
  if (status == WICK_OK) status = read_root(self, root, bounds, error);
  json_decref(root);
  return status;
}
