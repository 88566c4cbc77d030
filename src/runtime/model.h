// A loaded model: its files and its compiled methods, which all of its sessions share.
#ifndef WICK_RUNTIME_MODEL_H
#define WICK_RUNTIME_MODEL_H

#include "runtime/gpu.h"
#include "runtime/method.h"

struct wick_model {
  wick_arena *arena;  // holds this struct too
  const char *buffer;
  wick_file *files;  // the .pte, and then the .ptd files
  size_t file_count;
  bool keeps_named;           // see WICK_KEEP_NAMED
  const wick_op *const *ops;  // that the file's names were looked up in
  wick_isa isa;
  wick_dot dot;
  uint32_t half_products;
  wick_compiled_method *methods;
  size_t method_count;
  wick_gpu *gpu;  // and its part of the model; or NULL
  wick_gpu_model *on_gpu;
  int64_t state_bytes;  // of each session
};

// A flag of wick_model_start alone: constants that have a name stay readable in `files`.
enum { WICK_KEEP_NAMED = 1 << 30 };

// As wick_model_load, with checked options. What is only measured cannot run.
// `hook` may be NULL.
wick_status wick_model_start(const wick_source *source, const wick_options *options, bool measuring,
                             wick_pass_hook *hook, wick_model **model, wick_error *error);

#endif
