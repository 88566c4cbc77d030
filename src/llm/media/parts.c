#include "llm/media/parts.h"

#include "base/file_copy.h"
#include "llm/tokenizer/tokenizer.h"
#include "llm/tokenizer/unicode.h"

const char *wick_medium_name(wick_medium medium) {
  return medium == WICK_MEDIUM_IMAGE ? "image" : "audio";
}

wick_medium wick_part_medium(const json_t *part) {
  static const char *const types[WICK_MEDIUM_COUNT][3] = {{"image", "image_url", "input_image"},
                                                          {"audio", "audio_url", "input_audio"}};
  for (wick_medium medium = 0; medium < WICK_MEDIUM_COUNT; medium++) {
    for (size_t i = 0; i < WICK_COUNT(*types); i++) {
      if (wick_json_field_is(part, "type", types[medium][i])) return medium;
    }
  }
  return WICK_MEDIUM_COUNT;
}

bool wick_content_has_media(const json_t *content) {
  for (size_t i = 0; i < json_array_size(content); i++) {
    if (wick_part_medium(json_array_get(content, i)) < WICK_MEDIUM_COUNT) return true;
  }
  return false;
}

// The first field that can hold a file, also in the objects that OpenAI's parts have.
static const json_t *find_payload(const json_t *part, const char **key) {
  static const char *const keys[] = {"base64",    "data",  "url",       "image",
                                     "image_url", "audio", "audio_url", "input_audio"};
  for (size_t i = 0; i < WICK_COUNT(keys); i++) {
    const json_t *value = json_object_get(part, *key = keys[i]);
    if (json_is_object(value)) return find_payload(value, key);
    if (json_is_string(value)) return value;
  }
  return NULL;
}

wick_status wick_part_normalize(json_t *part, wick_error *error) {
  const char *name = wick_medium_name(wick_part_medium(part)), *key = NULL;
  const json_t *payload = find_payload(part, &key);
  wick_bytes text = wick_json_text(payload), mark = wick_bytes_of(";base64,");
  size_t start = wick_bytes_start_with(text, wick_bytes_of("data:"))
                     ? wick_bytes_find(text, 0, mark)
                     : SIZE_MAX;
  WICK_CHECK(
      error,
      start != SIZE_MAX || (payload && (strcmp(key, "base64") == 0 || strcmp(key, "data") == 0)),
      WICK_BAD_ARGUMENT,
      "the %s must be in the part itself, as base64 or a data: URL; no path is opened and no URL "
      "fetched",
      name);
  if (start != SIZE_MAX) text = wick_bytes_part(text, start + mark.size, text.size);
  json_t *kept = json_pack("{s:s, s:s%}", "type", name, "base64", text.data, text.size);
  bool is_kept = kept && !json_object_clear(part) && !json_object_update(part, kept);
  json_decref(kept);
  WICK_CHECK_MEMORY(error, is_kept);
  return WICK_OK;
}

static wick_status pack(wick_medium medium, wick_bytes file, json_t **part, wick_error *error) {
  WICK_CHECK(error, file.size <= WICK_MOST_MEDIA_BYTES, WICK_BAD_ARGUMENT,
             "the %s has more than %d MiB", wick_medium_name(medium), WICK_MOST_MEDIA_BYTES >> 20);
  wick_buffer text = {0};
  char *next = wick_buffer_reserve(&text, file.size / 3 * 4 + 4);
  for (size_t at = 0; next && at < file.size; at += 3) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; i++) bits = bits << 8 | (at + i < file.size ? file.data[at + i] : 0);
    for (size_t i = 0; i < 4; i++)
      next[text.size++] =
          (char)(at + i <= file.size ? WICK_BASE64_DIGITS[bits >> (18 - 6 * i) & 63] : '=');
  }
  *part =
      next ? json_pack("{s:s, s:s%}", "type", wick_medium_name(medium), "base64", next, text.size)
           : NULL;
  wick_buffer_free(&text);
  WICK_CHECK_MEMORY(error, *part);
  return WICK_OK;
}

static wick_status read_file(wick_medium medium, const wick_source *file, json_t **part,
                             wick_error *error) {
  WICK_CHECK(error, file->path || file->bytes, WICK_BAD_ARGUMENT,
             "the %s has neither a path nor bytes", wick_medium_name(medium));
  if (!file->path) return pack(medium, (wick_bytes){file->bytes, file->byte_count}, part, error);
  wick_bytes bytes;
  WICK_TRY(wick_file_copy(file->path, (wick_copy_request){0}, &bytes, error));
  wick_status status = pack(medium, bytes, part, error);
  wick_file_copy_free(bytes);
  if (status != WICK_OK) wick_error_prefix(error, "%s", file->path);
  return status;
}

static wick_status read_part(const wick_part *given, json_t **part, wick_error *error) {
  if (given->kind == WICK_PART_IMAGE)
    return read_file(WICK_MEDIUM_IMAGE, &given->file, part, error);
  if (given->kind == WICK_PART_AUDIO)
    return read_file(WICK_MEDIUM_AUDIO, &given->file, part, error);
  WICK_CHECK(error, given->kind == WICK_PART_TEXT, WICK_UNSUPPORTED, "the kind %d is unknown",
             (int)given->kind);
  WICK_CHECK(error, given->text, WICK_BAD_ARGUMENT, "its text is NULL");
  WICK_CHECK(error, strlen(given->text) <= WICK_MAX_TEXT_BYTES, WICK_BAD_ARGUMENT,
             "its text has more than %d bytes", WICK_MAX_TEXT_BYTES);
  WICK_TRY(wick_utf8_check(wick_bytes_of(given->text), "its text", error));
  *part = json_pack("{s:s, s:s}", "type", "text", "text", given->text);
  return WICK_OK;
}

static wick_status add_part(json_t *messages, const wick_part *given, wick_error *error) {
  if (given->role) {
    WICK_TRY(wick_utf8_check(wick_bytes_of(given->role), "its role", error));
    WICK_CHECK_MEMORY(error, !json_array_append_new(messages, json_pack("{s:s, s:[]}", "role",
                                                                        given->role, "content")));
  }
  WICK_CHECK(error, json_array_size(messages), WICK_BAD_ARGUMENT, "the first part needs a role");
  json_t *part = NULL, *message = json_array_get(messages, json_array_size(messages) - 1);
  WICK_TRY(read_part(given, &part, error));
  WICK_CHECK_MEMORY(error, !json_array_append_new(json_object_get(message, "content"), part));
  return WICK_OK;
}

wick_status wick_parts_to_messages(const wick_part *parts, size_t count, json_t **messages,
                                   wick_error *error) {
  *messages = json_array();
  WICK_CHECK_MEMORY(error, *messages);
  for (size_t i = 0; parts && i < count; i++) {
    wick_status status = add_part(*messages, &parts[i], error);
    if (status != WICK_OK) wick_error_prefix(error, "part %zu", i + 1);
    WICK_TRY(status);
  }
  return WICK_OK;
}

// Tools such as base64 break their lines, and some leave out the padding.
wick_status wick_part_decode(const json_t *part, wick_buffer *file, wick_error *error) {
  wick_bytes given = wick_json_field(part, "base64");
  uint8_t *text = wick_buffer_reserve(file, given.size + 4);
  WICK_CHECK_MEMORY(error, text);
  size_t size = 0;
  for (size_t i = 0; i < given.size; i++) {
    if (given.data[i] != '\n' && given.data[i] != '\r') text[size++] = given.data[i];
  }
  WICK_CHECK(error, size > 0, WICK_BAD_FILE, "it is empty");
  while (size % 4) text[size++] = '=';
  size = wick_base64_decode((wick_bytes){text, size}, text, size);  // which writes behind its reads
  WICK_CHECK(error, size > 0, WICK_BAD_ARGUMENT, "it is not valid base64");
  WICK_CHECK(error, size <= WICK_MOST_MEDIA_BYTES, WICK_BAD_ARGUMENT, "it has more than %d MiB",
             WICK_MOST_MEDIA_BYTES >> 20);
  file->size += size;
  return WICK_OK;
}
