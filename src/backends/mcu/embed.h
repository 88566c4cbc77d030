// From a .pte file to C source for a firmware. Only the `wick` program links this.
#ifndef WICK_BACKENDS_MCU_EMBED_H
#define WICK_BACKENDS_MCU_EMBED_H

#include <stdbool.h>

#include "wick/op.h"

// In the order of wick_micro_target.
typedef enum wick_embed_target {
  WICK_EMBED_GENERIC,
  WICK_EMBED_CORTEX_M4,
  WICK_EMBED_CORTEX_M55,
  WICK_EMBED_TARGET_COUNT
} wick_embed_target;

const char *wick_embed_target_name(wick_embed_target target);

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

// Call wick_embedded_close after a failure too.
wick_status wick_embed(const wick_embed_request *request, wick_embedded *result, wick_error *error);
void wick_embedded_close(wick_embedded *result);

// Whether `text` is a file that wick_embed gave, and that nobody has changed since.
bool wick_embed_wrote(const char *text);

#endif
