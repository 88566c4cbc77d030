// The file is read in rounds. The digest is one chain that cannot be split, so one task takes in
// the round before while the others read this one's pieces.
#include "base/file_copy.h"

#include <string.h>

#include "base/digest.h"

// A piece is a huge page, which only one thread should fault in.
enum { START_BYTES = 4096, PIECE_BYTES = 2 << 20, ROUND_PIECES = 4 };

typedef struct copier {
  wick_platform_file file;
  uint8_t *data;
  size_t begin, end;  // of this round
  size_t digested;
  uint64_t *digest;
  wick_file_problem problems[ROUND_PIECES];
} copier;

static void digest_up_to(copier *self, size_t end) {
  wick_bytes fresh = {self->data + self->digested, end - self->digested};
  if (self->digest) *self->digest = wick_digest(*self->digest, fresh);
  self->digested = end;
}

static void run_tasks(const void *job, int64_t first, int64_t last, size_t worker) {
  (void)worker;
  copier *self = (copier *)job;
  if (first == 0) digest_up_to(self, self->begin);
  for (int64_t piece = wick_max(first - 1, 0); piece < last - 1; piece++) {
    size_t at = self->begin + (size_t)piece * PIECE_BYTES;
    size_t size = (size_t)wick_min((int64_t)(self->end - at), PIECE_BYTES);
    self->problems[piece] = wick_platform_read(&self->file, at, self->data + at, size);
  }
}

static wick_status read_rounds(copier *self, const wick_threads *threads, wick_error *error) {
  size_t size = self->file.size;
  for (; self->begin < size; self->begin = self->end) {
    int64_t pieces =
        wick_min(wick_ceil_div((int64_t)(size - self->begin), PIECE_BYTES), ROUND_PIECES);
    self->end = (size_t)wick_min((int64_t)self->begin + pieces * PIECE_BYTES, (int64_t)size);
    if (threads && self->begin && wick_cancel_poll(threads->cancel))
      return WICK_FAIL_CANCELLED(error);
    if (threads && size > PIECE_BYTES) {
      wick_parallel(threads, pieces + 1, PIECE_BYTES, run_tasks, self);
    } else {
      run_tasks(self, 0, pieces + 1, 0);
    }
    for (int64_t i = 0; i < pieces; i++)
      WICK_TRY(wick_platform_explain(&self->file, self->problems[i], error));
  }
  digest_up_to(self, size);
  return wick_platform_explain(&self->file, wick_platform_check(&self->file), error);
}

// One more huge page costs less than the faults of a quarter of it in small ones.
static size_t room_for(size_t size) {
  size_t rest = size % PIECE_BYTES;
  return rest < PIECE_BYTES / 4 ? size : size - rest + PIECE_BYTES;
}

void wick_file_copy_free(wick_bytes copy) {
  wick_platform_free_pages((wick_bytes){copy.data, room_for(copy.size)});
}

static wick_status copy_open_file(copier *self, wick_copy_request request, wick_bytes *copy,
                                  wick_error *error) {
  wick_platform_file *file = &self->file;
  uint8_t start[START_BYTES];
  bool is_refused = false;
  if (request.accepts && file->size > PIECE_BYTES) {
    WICK_TRY(wick_platform_explain(file, wick_platform_read(file, 0, start, sizeof start), error));
    is_refused = !request.accepts((wick_bytes){start, sizeof start});
  }
  size_t size = is_refused ? sizeof start : file->size;
  self->data = wick_platform_take_pages(room_for(size));
  WICK_CHECK(error, self->data, WICK_OUT_OF_MEMORY,
             "cannot read %.800s: out of memory for its %zu bytes", file->path, size);
  *copy = (wick_bytes){self->data, size};
  if (is_refused) {
    memcpy(self->data, start, size);
    return WICK_OK;
  }
  WICK_TRY(read_rounds(self, request.threads, error));
  wick_platform_settle_pages((wick_bytes){self->data, room_for(size)});
  wick_platform_discard_pages((wick_bytes){self->data + size, room_for(size) - size});
  return WICK_OK;
}

wick_status wick_file_copy(const char *path, wick_copy_request request, wick_bytes *copy,
                           wick_error *error) {
  copier self = {.digest = request.digest};
  *copy = (wick_bytes){0};
  if (self.digest) *self.digest = 0;
  WICK_TRY(wick_platform_open(path, &self.file, error));
  wick_status status = self.file.size ? copy_open_file(&self, request, copy, error) : WICK_OK;
  wick_platform_close(&self.file);
  if (status != WICK_OK) {
    wick_file_copy_free(*copy);
    *copy = (wick_bytes){0};
  }
  return status;
}
