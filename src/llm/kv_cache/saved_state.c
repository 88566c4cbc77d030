// Saved states. docs/language-models.md defines the format, and every version of it must open in
// every later release. Like a .pte file it is little-endian, as all hosts of Wick are.
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file_copy.h"
#include "host/atomic_file.h"
#include "host/queries.h"
#include "kernels/vector/cast.h"
#include "llm/conversation.h"
#include "llm/tokenizer/buffer.h"
#include "runtime/session.h"

#define MAGIC "\x89WickLM\n"
#define NO_CONVERSATION "an encoder-decoder model answers each prompt alone, and has no saved state"
enum { VERSION = 2 };

typedef struct header {
  char magic[8];
  uint64_t version, file_bytes;
  uint64_t identity[2];
  uint64_t token_count, cached_count;
  uint64_t method, tensor_count;
} header;

typedef struct record {
  uint64_t value, stretches, kept_bytes;
} record;

typedef uint64_t checksum;

// Every byte counts, since a fine-tuned model may differ from its base in a few small tensors.
static const uint64_t *identity_of(wick_llm *self) {
  uint64_t digest = 0;
  for (size_t i = 0; !self->knows_identity && wick_host_digest(self->network.model, i, &digest);
       i++)
    self->identity[i > 0] += digest;
  self->knows_identity = true;
  return self->identity;
}

typedef struct writer {
  wick_atomic_file file;
  int problem;  // the errno of the first failure
  wick_buffer chat;
  checksum sum;
  size_t size;
  uint8_t block[WICK_DIGEST_BLOCK];
} writer;

static void write_bytes(writer *out, const void *data, size_t size) {
  if (!out->problem && fwrite(data, 1, size, out->file.stream) < size)
    out->problem = errno ? errno : EIO;
}

static void flush(writer *out) {
  out->sum = wick_digest(out->sum, (wick_bytes){out->block, out->size});
  write_bytes(out, out->block, out->size);
  out->size = 0;
}

static void put(writer *out, const void *data, size_t size) {
  for (size_t at = 0, part = 0; at < size; at += part) {
    part = (size_t)wick_min((int64_t)(size - at), (int64_t)(sizeof out->block - out->size));
    memcpy(out->block + out->size, (const uint8_t *)data + at, part);
    out->size += part;
    if (out->size == sizeof out->block) flush(out);
  }
}

static record record_of(const wick_state_tensor *tensor, size_t cached_count) {
  return (record){tensor->value, tensor->stretches,
                  wick_bytes_in_use(tensor, cached_count) << tensor->is_narrowed};
}

// The format holds the dtype that the model's file gives, whatever the precision of this load.
static void put_stretch(writer *out, const wick_state_tensor *tensor, size_t index, size_t bytes) {
  const uint8_t *data = tensor->data + index * tensor->stretch_bytes;
  if (!tensor->is_narrowed) put(out, data, bytes);
  float wide[1024];
  for (size_t at = 0, part = 0; tensor->is_narrowed && at < bytes; at += part) {
    part = bytes - at < sizeof wide ? bytes - at : sizeof wide;
    wick_convert(wick_dense_row(wide, WICK_FLOAT32), wick_dense_row(data + at / 2, WICK_BFLOAT16),
                 (int64_t)(part / sizeof *wide));
    put(out, wide, part);
  }
}

static header header_of(wick_llm *self) {
  const wick_state_list *state = &self->network.state;
  header head = {.file_bytes = sizeof head + self->count * sizeof(int32_t) + sizeof(checksum),
                 .token_count = self->count,
                 .cached_count = wick_cache_reusable(&self->cache, self->tokens, self->count),
                 .method = self->network.decode.index,
                 .tensor_count = state->count};
  memcpy(head.magic, MAGIC, sizeof head.magic);
  memcpy(head.identity, identity_of(self), sizeof head.identity);
  for (size_t i = 0; i < state->count; i++) {
    record part = record_of(&state->tensors[i], (size_t)head.cached_count);
    head.file_bytes += sizeof part + part.stretches * part.kept_bytes;
  }
  return head;
}

static void write_state(wick_llm *self, writer *out) {
  header head = header_of(self);
  head.version = out->chat.size ? VERSION : 1;  // which differ only in the chat
  head.file_bytes += out->chat.size;
  put(out, &head, sizeof head);
  put(out, self->tokens, self->count * sizeof(int32_t));
  for (size_t i = 0; i < head.tensor_count; i++) {
    const wick_state_tensor *tensor = &self->network.state.tensors[i];
    record part = record_of(tensor, (size_t)head.cached_count);
    put(out, &part, sizeof part);
    for (size_t j = 0; j < tensor->stretches; j++)
      put_stretch(out, tensor, j, (size_t)part.kept_bytes);
  }
  put(out, out->chat.data, out->chat.size);
  flush(out);
  write_bytes(out, &out->sum, sizeof out->sum);
}

static bool has_magic(wick_bytes file) { return wick_bytes_start_with(file, wick_bytes_of(MAGIC)); }

// A saved state replaces no file of another kind.
static wick_status check_target(const char *path, wick_error *error) {
  if (stat(path, &(struct stat){0}) != 0) return WICK_OK;
  wick_platform_file old;
  uint8_t start[sizeof MAGIC];
  WICK_TRY(wick_platform_open(path, &old, error));
  size_t size = (size_t)wick_min((int64_t)old.size, sizeof start);
  wick_file_problem problem = wick_platform_read(&old, 0, start, size);
  wick_platform_close(&old);
  WICK_TRY(wick_platform_explain(&old, problem, error));
  WICK_CHECK(error, size == 0 || has_magic((wick_bytes){start, size}), WICK_BAD_ARGUMENT,
             "%.800s is not a saved state, and would be overwritten; give another name", path);
  return WICK_OK;
}

static wick_status claim_state(const wick_llm *self, wick_error *error) {
  const wick_state_list *state = &self->network.state;
  for (const wick_state_tensor *x = state->tensors; x < state->tensors + state->count; x++) {
    int64_t bytes = (int64_t)wick_bytes_in_use(x, self->cache.count);
    for (size_t i = 0; i < x->stretches; i++)
      WICK_TRY(
          wick_session_claim(self->network.session, x->data + i * x->stretch_bytes, bytes, error));
  }
  return WICK_OK;
}

static wick_status write_file(wick_llm *self, writer *out, const char *path, wick_error *error) {
  WICK_CHECK_MEMORY(error, wick_history_write(&self->history, &out->chat));
  WICK_TRY(check_target(path, error));
  WICK_TRY(claim_state(self, error));
  out->problem = wick_atomic_file_open(&out->file, path);
  if (!out->problem) write_state(self, out);
  if (!out->problem) out->problem = wick_atomic_file_finish(&out->file);
  if (!out->problem) out->problem = wick_atomic_file_commit(&out->file);
  WICK_CHECK(error, !out->problem, WICK_IO_ERROR, "cannot write %.800s: %s", path,
             strerror(out->problem));
  return WICK_OK;
}

// A saved state holds pictures and recordings in its messages alone.
static wick_status check_media(const wick_llm *self, wick_error *error) {
  const wick_turn *now = &self->history.now;
  for (size_t i = 0; i < (now->reply ? now->base : self->count); i++) {
    WICK_CHECK(error, !wick_media_is_placeholder(&self->media, self->tokens[i]), WICK_UNSUPPORTED,
               "a conversation with an image or audio cannot be saved once it is rewound into a "
               "prompt; rewind to the end of a turn");
  }
  return WICK_OK;
}

wick_status wick_llm_save(wick_llm *self, const char *path, wick_error *error) {
  WICK_CHECK_LLM(self, error);
  WICK_CHECK(error, !self->network.encoder, WICK_UNSUPPORTED, NO_CONVERSATION);
  WICK_CHECK(error, path && *path, WICK_BAD_ARGUMENT, "the path is empty");
  WICK_TRY(check_media(self, error));
  writer *out = calloc(1, sizeof *out);
  WICK_CHECK_MEMORY(error, out);
  wick_status status = write_file(self, out, path, error);
  wick_atomic_file_close(&out->file);
  wick_buffer_free(&out->chat);
  free(out);
  return status;
}

#define REQUIRE_SOUND(condition, what) \
  WICK_CHECK(error, condition, WICK_BAD_FILE, "the saved state is damaged: " what)

// Moves past `size` bytes, if there are as many, and copies them unless `to` is NULL.
static bool take(wick_bytes *rest, void *to, uint64_t size) {
  if (size > rest->size) return false;
  if (to) memcpy(to, rest->data, (size_t)size);
  *rest = wick_bytes_part(*rest, (size_t)size, rest->size);
  return true;
}

// Gives what lies between the header and the checksum.
static wick_status open_envelope(wick_bytes file, header *head, wick_bytes *body,
                                 wick_error *error) {
  WICK_CHECK(error, file.size > 0, WICK_BAD_FILE, "the saved state is empty");
  WICK_CHECK(error, has_magic(file) || wick_bytes_start_with(wick_bytes_of(MAGIC), file),
             WICK_BAD_FILE, "this is not a saved state");
  *head = (header){.version = 0};
  memcpy(head, file.data, file.size < sizeof *head ? file.size : sizeof *head);
  WICK_CHECK(error, head->version <= VERSION, WICK_UNSUPPORTED,
             "the saved state has format version %" PRIu64 ", but Wick " WICK_VERSION
             " reads only up to %d; use a later release",
             head->version, VERSION);
  WICK_CHECK(error, file.size >= sizeof *head + sizeof(checksum) && file.size >= head->file_bytes,
             WICK_BAD_FILE, "the saved state is cut short after %zu bytes", file.size);
  REQUIRE_SOUND(file.size == head->file_bytes, "it is longer than its header says");
  checksum sum = 0;
  size_t end = file.size - sizeof sum;
  memcpy(&sum, file.data + end, sizeof sum);
  REQUIRE_SOUND(sum == wick_digest(0, wick_bytes_part(file, 0, end)), "its checksum is wrong");
  *body = wick_bytes_part(file, sizeof *head, end);
  return WICK_OK;
}

static void narrow_stretch(const wick_llm *self, uint8_t *to, const uint8_t *from, size_t bytes) {
  float wide[1024];  // the file's are not aligned
  for (size_t at = 0, part = 0; at < bytes; at += part) {
    part = bytes - at < sizeof wide ? bytes - at : sizeof wide;
    wick_halves[self->network.model->isa]->narrow_finite(
        (int64_t)(part / sizeof *wide), memcpy(wide, from + at, part), (uint16_t *)(to + at / 2));
  }
}

// A record says itself how its tensor is divided, whatever this release would have chosen.
static wick_status read_tensor(const wick_llm *self, const wick_state_tensor *tensor,
                               wick_bytes *rest, bool applies, wick_error *error) {
  record part;
  size_t bytes = tensor->stretches * tensor->stretch_bytes << tensor->is_narrowed,
         unit = tensor->is_narrowed ? sizeof(float) : 1;
  REQUIRE_SOUND(take(rest, &part, sizeof part) && part.value == tensor->value &&
                    part.stretches > 0 && bytes % part.stretches == 0 &&
                    part.kept_bytes <= bytes / part.stretches &&
                    (bytes / part.stretches | part.kept_bytes) % unit == 0,
                "a tensor is not the model's");
  for (size_t at = 0; part.kept_bytes && at < bytes; at += (size_t)(bytes / part.stretches)) {
    const uint8_t *stored = rest->data;
    REQUIRE_SOUND(take(rest, NULL, part.kept_bytes), "a tensor is not all there");
    if (applies && tensor->is_narrowed)
      narrow_stretch(self, tensor->data + at / 2, stored, (size_t)part.kept_bytes);
    if (applies && !tensor->is_narrowed) memcpy(tensor->data + at, stored, (size_t)part.kept_bytes);
  }
  return WICK_OK;
}

// It is read twice: to check all of it, and then to apply it. `chat` gets what follows the tensors.
static wick_status read_body(wick_llm *self, const header *head, wick_bytes rest, bool applies,
                             wick_bytes *chat, wick_error *error) {
  const wick_network *network = &self->network;
  REQUIRE_SOUND(head->version > 0 && head->cached_count <= head->token_count &&
                    head->tensor_count == network->state.count,
                "its header does not fit the model");
  for (size_t i = 0; i < head->token_count; i++) {
    uint32_t token = 0;
    REQUIRE_SOUND(take(&rest, &token, sizeof token), "its tokens are not all there");
    WICK_CHECK(error, token < self->sampler.vocabulary, WICK_BAD_ARGUMENT,
               "the saved state has token %" PRIu32 ", outside the vocabulary of %zu", token,
               self->sampler.vocabulary);
    if (applies) self->tokens[i] = self->cache.tokens[i] = (int32_t)token;
  }
  for (size_t i = 0; i < network->state.count; i++)
    WICK_TRY(read_tensor(self, &network->state.tensors[i], &rest, applies, error));
  REQUIRE_SOUND(rest.size == 0 || head->version > 1, "there are bytes after its last tensor");
  *chat = rest;
  return WICK_OK;
}

// Another method has other weights, so the cache would be wrong even where its shape is the same.
static wick_status check_fit(const wick_network *network, const header *head, wick_error *error) {
  const wick_method *method =
      head->method <= INT32_MAX ? wick_model_method(network->model, (size_t)head->method) : NULL;
  REQUIRE_SOUND(method && method->input_count > 0, "its header does not fit the model");
  WICK_CHECK(error, method == network->decode.method, WICK_BAD_ARGUMENT,
             "the state was saved from the method %s, but this conversation runs %s", method->name,
             network->decode.method->name);
  REQUIRE_SOUND(head->token_count <= network->most_context, "its header does not fit the model");
  WICK_CHECK(error, head->token_count <= network->context, WICK_BAD_ARGUMENT,
             "the saved state has %" PRIu64 " tokens, but the context holds only %zu",
             head->token_count, network->context);
  return WICK_OK;
}

static wick_status restore(wick_llm *self, wick_bytes file, wick_error *error) {
  header head;
  wick_bytes body, chat;
  WICK_TRY(open_envelope(file, &head, &body, error));
  WICK_CHECK(error, memcmp(head.identity, identity_of(self), sizeof head.identity) == 0,
             WICK_BAD_ARGUMENT, "the state was saved from another model");
  WICK_TRY(check_fit(&self->network, &head, error));
  WICK_TRY(read_body(self, &head, body, false, &chat, error));
  wick_history history;
  wick_history_bounds bounds = {(size_t)head.token_count, self->network.context,
                                self->sampler.vocabulary};
  wick_status status = wick_history_read(&history, chat, bounds, error);
  wick_media_turn media = {.attachments[0].list = NULL};
  if (status == WICK_OK)
    status =
        wick_media_gather(&self->media, NULL, 0, history.entries, history.now.first, &media, error);
  if (status == WICK_OK) wick_media_commit(&self->media, &media, &self->cache);
  wick_media_turn_free(&media);
  wick_history_free(status == WICK_OK ? &self->history : &history);
  WICK_TRY(status);
  self->history = history;
  wick_answer_abandon(self);
  wick_cache_clear(&self->cache);
  self->count = (size_t)head.token_count;
  self->cache.count = (size_t)head.cached_count;
  return read_body(self, &head, body, true, &chat, error);
}

wick_status wick_llm_restore(wick_llm *self, const wick_source *source, wick_error *error) {
  WICK_CHECK_LLM(self, error);
  WICK_CHECK(error, !self->network.encoder, WICK_UNSUPPORTED, NO_CONVERSATION);
  WICK_CHECK(error, source && (source->path || source->bytes), WICK_BAD_ARGUMENT,
             "the source has neither a path nor bytes");
  if (!source->path) return restore(self, (wick_bytes){source->bytes, source->byte_count}, error);
  wick_bytes file;
  WICK_TRY(wick_file_copy(source->path, (wick_copy_request){.accepts = has_magic}, &file, error));
  wick_status status = restore(self, file, error);
  wick_file_copy_free(file);
  if (status != WICK_OK) wick_error_prefix(error, "%s", source->path);
  return status;
}
