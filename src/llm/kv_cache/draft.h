// An atomic file for a saved state, which replaces no file of another kind.
#ifndef WICK_LLM_KV_CACHE_DRAFT_H
#define WICK_LLM_KV_CACHE_DRAFT_H

#include "base/platform.h"
#include "devtools/atomic_file.h"

typedef struct wick_draft {
  wick_atomic_file file;
  const char *path;
  int problem;  // the errno of the first write that failed
} wick_draft;

// Refuses to replace a file that has contents and does not start with `magic`.
wick_status wick_draft_open(wick_draft *draft, const char *path, wick_bytes magic,
                            wick_error *error);

void wick_draft_write(wick_draft *draft, wick_bytes bytes);

// On failure the draft is removed, and what was at `path` is still there.
wick_status wick_draft_commit(wick_draft *draft, wick_error *error);

#endif
