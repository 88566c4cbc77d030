// The command line. Every flag is defined once, and each command lists those that it takes.
#ifndef WICK_CLI_ARGUMENTS_H
#define WICK_CLI_ARGUMENTS_H

#include "backends/mcu/embed.h"
#include "devtools/pipeline.h"
#include "io/image/preprocess.h"
#include "io/text/text_roles.h"
#include "wick/llm.h"
#include "wick/op.h"

enum { MAX_RUNS = 1000000 };

typedef enum flag_group {
  CALL_FLAGS = 1 << 0,    // what to run; such a command takes inputs too
  IMAGE_FLAGS = 1 << 1,   // how to prepare pictures and recordings
  OUTPUT_FLAGS = 1 << 2,  // what to do with outputs
  TIMING_FLAGS = 1 << 3,  // how to time and report
  TRACE_FLAGS = 1 << 4,
  LOAD_FLAGS = 1 << 5,   // how to load a model and open a session
  CHECK_FLAGS = 1 << 6,  // how to compare outputs and report
  OPS_FLAGS = 1 << 7,    // libraries of operators
  DIFF_FLAGS = 1 << 8,
  INSPECT_FLAGS = 1 << 9,
  TEXT_FLAGS = 1 << 10,  // how to load a language model, and how it answers
  PROMPT_FLAGS = 1 << 11,
  CHAT_FLAGS = 1 << 12,
  IR_FLAGS = 1 << 13,
  SPEECH_FLAGS = 1 << 14,
  SERVE_FLAGS = 1 << 15,
  EMBED_FLAGS = 1 << 16,
  DEVICES_FLAGS = 1 << 17,
  MODEL_FLAGS = CALL_FLAGS | LOAD_FLAGS,
  ENGINE_FLAGS = MODEL_FLAGS | TEXT_FLAGS | SPEECH_FLAGS | SERVE_FLAGS,  // all that run a model
} flag_group;

// A flag that was not given is zero or NULL, unless its help names another default.
typedef struct arguments {
  bool wants_help;
  const char *model;
  const char **inputs;
  size_t input_count;

  const char *method;
  bool has_method;
  wick_source *data;
  size_t data_count;
  uint64_t threads, seed, memory_limit_mib;
  bool skips_passes, maps_files, is_half_precision;
  const char *gpu_name, *pipeline_cache;  // the first is "" for any GPU, and NULL for the CPU
  wick_gpu *gpu;

  const char **skipped_passes, *last_pass, *shown_pass;
  size_t skipped_pass_count;
  bool lists_passes;
  wick_pipeline *pipeline;  // set by `passes_open`, or NULL

  const char **libraries;
  size_t library_count;
  const wick_operator *const **op_lists;  // set by `arguments_open_libraries`

  preprocessing image;
  uint64_t sample_rate;

  const char *output, *labels, *dump;
  uint64_t top;
  bool stops_at_nan, streams;

  const char *against, *page;
  const char *cpu;  // no flag sets it: the cap of the load that `wick diff` compares with
  double tolerance;

  wick_embed_target target;
  const char *name;
  uint64_t max_ram;
  bool has_target, quantizes_ports, is_for_loader;

  uint64_t runs;
  bool wants_json;
  const char *trace, *etdump;

  double rtol, atol;

  const char *texts[2];
  size_t text_count;
  text_roles text_roles;
  bool truncates;

  const char *llm_method, *draft;
  uint64_t context;
  bool never_guesses;

  const char *tokenizer, *prompt, *system;
  wick_answer_options answer;
  const char **stops, **variables;
  size_t variable_count;
  bool has_temperature, has_top_k, has_min_p, has_seed;

  const char *schema;
  const char **logit_biases;  // each is ID=X
  size_t logit_bias_count;
  uint64_t top_logprobs;
  bool wants_logprobs;

  const char **images, **recordings;  // for a chat's first message
  size_t image_count, recording_count;

  const char *mel, *language, *format;
  bool translates, has_timestamps;

  const char *host, *api_key_file;
  const char **origins;
  size_t origin_count;
  uint64_t port, parallel, queue;
} arguments;

// `argv` starts at the command's name. Call `arguments_free` after a failure too.
bool arguments_parse(int argc, char **argv, unsigned groups, arguments *out);
bool arguments_open_libraries(arguments *self);
void arguments_free(arguments *self);

void arguments_print_flags(unsigned groups);

#endif
