// The passes that compile a model, for a tool to list, skip and print after.
#ifndef WICK_DEVTOOLS_PIPELINE_H
#define WICK_DEVTOOLS_PIPELINE_H

#include <stdbool.h>

#include "wick/wick.h"

struct wick_backend;

typedef struct wick_pipeline_pass {
  char name[48];  // with ".2" and so on where a pass runs again
  bool is_lowering, is_required;
  bool is_skipped, is_shown;  // the caller's to set
} wick_pipeline_pass;

// Gets the text of each basic block's graph after each pass that `is_shown`, and may change it.
typedef void wick_graph_viewer(void *context, const char *method, int32_t block,
                               const wick_pipeline_pass *pass, char *text);

typedef struct wick_pipeline {
  wick_pipeline_pass *passes;  // in their order, the import first
  size_t count;
  wick_graph_viewer *show;  // the caller's to set
  void *context;
  struct wick_pass_hook *hook;  // follows all of the above, and verifies the graph after each pass
} wick_pipeline;

// A GPU's, or with NULL the CPU's.
const struct wick_backend *wick_backend_of(const wick_gpu *gpu);

// NULL if memory runs out. Release it with free().
wick_pipeline *wick_pipeline_open(const struct wick_backend *backend);

// As wick_model_load, with the passes of a pipeline for the options' back end.
wick_status wick_pipeline_load(const wick_pipeline *pipeline, const wick_source *source,
                               const wick_options *options, wick_model **model, wick_error *error);

#endif
