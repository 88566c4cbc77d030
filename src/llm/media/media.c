// The attachments of a conversation, from turn to turn.
#include "llm/media/media.h"

#include <stdio.h>

#include "llm/chat/messages.h"

bool wick_media_is_placeholder(const wick_media *self, int32_t token) {
  return token == self->modalities[WICK_MEDIUM_IMAGE].placeholder ||
         token == self->modalities[WICK_MEDIUM_AUDIO].placeholder;
}

static void append(wick_buffer *text, const char *more) {
  wick_buffer_append(text, wick_bytes_of(more));
}

static void frame_tiles(const wick_media_encoding *encoding, wick_bytes placeholder,
                        wick_buffer *text) {
  size_t across = encoding->tiles_across, tiles = encoding->piece_sizes.count - 1;
  for (size_t i = 0; across && i < tiles; i++) {
    char place[80];
    snprintf(place, sizeof place, "<fake_token_around_image><row_%zu_col_%zu>", i / across + 1,
             i % across + 1);
    append(text, place);
    wick_buffer_append(text, placeholder);
    if ((i + 1) % across == 0) append(text, i + 1 == tiles ? "\n\n" : "\n");
  }
  append(text, "<fake_token_around_image><global-img>");
  wick_buffer_append(text, placeholder);
  append(text, "<fake_token_around_image>");
}

// What the model's processor in transformers writes in the place of a part.
static void frame(const wick_media *self, wick_medium medium, const wick_media_encoding *encoding,
                  wick_buffer *text) {
  const wick_modality *modality = &self->modalities[medium];
  wick_bytes placeholder = wick_token_name(self->tokenizer, modality->placeholder);
  if (medium == WICK_MEDIUM_IMAGE && self->picture.fit == WICK_FIT_TILES) {
    frame_tiles(encoding, placeholder, text);
  } else if (medium == WICK_MEDIUM_IMAGE && self->image_end.size) {
    append(text, "\n\n");
    wick_buffer_append(text, modality->marker);
    wick_buffer_append(text, placeholder);
    wick_buffer_append(text, self->image_end);
    append(text, "\n\n");
  } else {
    if (medium == WICK_MEDIUM_AUDIO && wick_control_token(self->tokenizer, "[BEGIN_AUDIO]") >= 0)
      append(text, "[BEGIN_AUDIO]");
    for (size_t i = 0; i < encoding->piece_sizes.count; i++) wick_buffer_append(text, placeholder);
  }
}

static wick_status list_attachment(wick_attachments *out, json_t *base64, size_t first,
                                   json_t *pieces, wick_bytes text, wick_error *error) {
  json_t *item = json_pack("{s:O, s:I, s:o, s:s%}", "base64", base64, "first", (json_int_t)first,
                           "pieces", pieces, "text", text.data, text.size);
  WICK_CHECK_MEMORY(error, !json_array_append_new(out->list, item) && !out->rows.has_failed);
  return WICK_OK;
}

// files.c replaces this wherever it is linked.
__attribute__((weak)) wick_status wick_media_encode_file(const wick_media *self, wick_medium medium,
                                                         wick_bytes file,
                                                         wick_media_encoding *encoding,
                                                         wick_error *error) {
  (void)self, (void)medium, (void)file;
  return WICK_FAIL(error, WICK_UNSUPPORTED,
                   "%s: this program was linked without the decoders of images and audio; "
                   "take its flags from pkg-config --static wick-llm",
                   encoding->name);
}

static wick_status encode(const wick_media *self, wick_medium medium, const json_t *part,
                          wick_attachments *out, wick_error *error) {
  char name[40];
  snprintf(name, sizeof name, "%s %zu", medium == WICK_MEDIUM_IMAGE ? "image" : "recording",
           json_array_size(out->list) + 1);
  wick_media_encoding encoding = {self->network, self->modalities[medium].encoder, name,
                                  .rows = &out->rows};
  size_t first = out->rows.size / self->network->row_bytes;
  wick_buffer file = {0}, text = {0};
  wick_status status = wick_part_decode(part, &file, error);
  if (status != WICK_OK) {
    wick_error_prefix(error, "%s", name);
  } else {
    status = wick_media_encode_file(self, medium, wick_buffer_bytes(&file), &encoding, error);
  }
  if (status == WICK_OK) {
    frame(self, medium, &encoding, &text);
    json_t *pieces = text.has_failed
                         ? NULL
                         : wick_json_ids(encoding.piece_sizes.items, 0, encoding.piece_sizes.count);
    status = list_attachment(out, json_object_get(part, "base64"), first, pieces,
                             wick_buffer_bytes(&text), error);
  }
  wick_tokens_free(&encoding.piece_sizes);
  wick_buffer_free(&file);
  wick_buffer_free(&text);
  return status;
}

static wick_status add_part(const wick_media *self, wick_medium medium, const json_t *part,
                            wick_attachments *out, wick_error *error) {
  const wick_modality *modality = &self->modalities[medium];
  WICK_CHECK(error, modality->encoder, WICK_UNSUPPORTED, "the model has no encoder for %s",
             wick_medium_name(medium));
  WICK_CHECK(error, modality->problem.status == WICK_OK, modality->problem.status, "%s",
             modality->problem.message);
  json_t *base64 = json_object_get(part, "base64");
  size_t row_bytes = self->network->row_bytes;
  for (size_t i = 0; i < json_array_size(modality->attachments.list); i++) {
    const json_t *held = json_array_get(modality->attachments.list, i);
    if (!json_equal(base64, json_object_get(held, "base64"))) continue;
    json_t *pieces = json_object_get(held, "pieces");
    size_t begin = (size_t)json_integer_value(json_object_get(held, "first")), end = begin,
           first = out->rows.size / row_bytes;
    for (size_t j = 0; j < json_array_size(pieces); j++)
      end += (size_t)json_integer_value(json_array_get(pieces, j));
    WICK_TRY(wick_media_check_room(self->network, first + end - begin, "these parts", error));
    wick_buffer_append(&out->rows, wick_bytes_part(wick_buffer_bytes(&modality->attachments.rows),
                                                   begin * row_bytes, end * row_bytes));
    return list_attachment(out, base64, first, json_incref(pieces), wick_json_field(held, "text"),
                           error);
  }
  return encode(self, medium, part, out, error);
}

wick_status wick_media_gather(const wick_media *self, const int32_t *tokens, size_t base,
                              const json_t *entries, size_t first, wick_media_turn *turn,
                              wick_error *error) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    const wick_modality *modality = &self->modalities[medium];
    wick_bytes held = wick_buffer_bytes(&modality->attachments.rows);
    size_t kept = wick_count_token(tokens, base, modality->placeholder) * self->network->row_bytes;
    WICK_CHECK(error, kept <= held.size, WICK_BAD_ARGUMENT,
               "the conversation has %s tokens that stand for nothing", wick_medium_name(medium));
    wick_attachments *out = &turn->attachments[medium];
    if (kept) wick_buffer_append(&out->rows, wick_bytes_part(held, 0, kept));
    out->list = json_array();
    WICK_CHECK_MEMORY(error, out->list && !out->rows.has_failed);
  }
  for (size_t i = first; i < json_array_size(entries); i++) {
    const json_t *content = json_object_get(json_array_get(entries, i), "content");
    for (size_t j = 0; j < json_array_size(content); j++) {
      const json_t *part = json_array_get(content, j);
      wick_medium medium = wick_part_medium(part);
      if (medium < WICK_MEDIUM_COUNT)
        WICK_TRY(add_part(self, medium, part, &turn->attachments[medium], error));
    }
  }
  return WICK_OK;
}

static void free_attachments(wick_attachments *self) {
  wick_buffer_free(&self->rows);
  json_decref(self->list);
  self->list = NULL;
}

// Two pictures have the same placeholders, so the cache's tokens cannot tell them apart.
static void drop_changed(wick_cache *cache, int32_t placeholder, wick_bytes old, wick_bytes rows) {
  size_t row_bytes = cache->network->row_bytes, position = 0;
  for (size_t at = 0; position < cache->count; position++) {
    if (cache->tokens[position] != placeholder) continue;
    if (at >= old.size || at >= rows.size || memcmp(old.data + at, rows.data + at, row_bytes) != 0)
      break;
    at += row_bytes;
  }
  if (position < cache->count)
    wick_cache_keep(cache, wick_cache_reusable(cache, cache->tokens, position));
}

void wick_media_commit(wick_media *self, wick_media_turn *turn, wick_cache *cache) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    wick_modality *modality = &self->modalities[medium];
    wick_bytes rows = wick_buffer_bytes(&turn->attachments[medium].rows);
    drop_changed(cache, modality->placeholder, wick_buffer_bytes(&modality->attachments.rows),
                 rows);
    free_attachments(&modality->attachments);
    modality->attachments = turn->attachments[medium];
    turn->attachments[medium] = (wick_attachments){.list = NULL};
    self->network->media[medium] = (wick_media_rows){modality->placeholder, rows};
  }
}

void wick_media_turn_free(wick_media_turn *turn) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++)
    free_attachments(&turn->attachments[medium]);
}

void wick_media_close(wick_media *self) {
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++)
    free_attachments(&self->modalities[medium].attachments);
}
