// What `wick embed` is asked for, and what it gives.
#ifndef WICK_BACKENDS_MCU_REQUEST_H
#define WICK_BACKENDS_MCU_REQUEST_H

#include <stdbool.h>

#include "wick/op.h"

// In the order of wick_micro_target.
typedef enum wick_embed_target {
  WICK_EMBED_GENERIC,
  WICK_EMBED_CORTEX_M4,
  WICK_EMBED_CORTEX_M55,
  WICK_EMBED_TARGET_COUNT
} wick_embed_target;

static inline const char *wick_embed_target_name(wick_embed_target target) {
  static const char *const names[] = {"generic", "cortex-m4", "cortex-m55"};
  return names[target];
}

typedef struct wick_embed_request {
  wick_source source;
  wick_options options;  // its allocator may never return NULL
  const char *method;
  const char *name;  // a C identifier, which starts every public name and names the files
  wick_embed_target target;
  bool quantizes_ports;         // a first quantize and a last dequantize are left to the firmware
  bool lists_operators;         // gives only the list of operators for the loader of wick/device.h
  struct wick_pass_hook *hook;  // or NULL
} wick_embed_request;

typedef struct wick_embed_file {
  const char *path, *text;  // the path is relative
} wick_embed_file;

typedef struct wick_embedded {
  struct wick_arena *arena;  // holds all of this
  const char *refusal;       // all that cannot be embedded, or NULL; nothing below is then set
  wick_embed_file files[4];
  size_t file_count;
  int64_t arena_bytes, state_bytes, weight_bytes;
  int64_t code_bytes, stack_bytes;  // estimates
  const char *largest_step;
  int64_t largest_step_bytes;
  bool calls_users;
} wick_embedded;

#endif
