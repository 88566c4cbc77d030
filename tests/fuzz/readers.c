#include "readers.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "devtools/diagnose.h"
#include "devtools/etdump.h"
#include "devtools/plan_report.h"
#include "devtools/summary.h"
#include "devtools/watch.h"
#include "ops/ops.h"

enum { DEBUG_BYTES = 1 << 16, DEVICE_BYTES = 1 << 18, MOST_BLOCKS = 4096 };

static void read_problem(void *length, const char *problem, const char *remedy) {
  *(size_t *)length += strlen(problem) + (remedy ? strlen(remedy) : 0);
}

void fuzz_inspect(const wick_source *source, fuzz_setup *setup) {
  const wick_summary *summary = NULL;
  wick_plan_report report;
  size_t length = 0;
  if (fuzz_succeeded(wick_summary_open(source, &setup->options, &summary, &fuzz_error)))
    wick_summary_close(summary);
  wick_tools_problems(source, &setup->options, read_problem, &length);
  if (fuzz_succeeded(wick_plan_report_open(source, &setup->options, &report, &fuzz_error)))
    wick_tools_warnings(report.model, read_problem, &length);
  wick_plan_report_close(&report);
}

static void read_step(void *length, const wick_step_info *step) {
  *(size_t *)length += strlen(step->op) + strlen(step->exported);
  for (size_t i = 0; i < step->fused_count; i++) *(size_t *)length += strlen(step->fused[i]);
}

static bool read_result(void *length, const wick_result *result) {
  wick_value row = result->tensor;
  int64_t span = fuzz_element_count(&row) > 0;
  for (size_t d = 0; span && row.strides && d < row.rank; d++)
    span += (row.sizes[d] - 1) * row.strides[d];
  if (row.strides) row.rank = 1, row.sizes = &span;
  fuzz_touch(&row);
  read_step(length, &result->step);
  return true;
}

void fuzz_run_with_tools(wick_session *session, const wick_value *inputs, size_t count) {
  size_t length = 0;
  wick_etdump *record = NULL;
  wick_etdump_files files;
  if (fuzz_succeeded(
          wick_tools_watch(session, "forward", inputs, count, read_result, &length, &fuzz_error))) {
    wick_session_profile(session, read_step, &length);
    fuzz_succeeded(wick_session_run(session, "forward", inputs, count, NULL, 0, &fuzz_error));
    wick_session_profile(session, NULL, NULL);
  }
  fuzz_succeeded(wick_session_dynamic_sizes(session, "forward", NULL, NULL, &fuzz_error));
  if (fuzz_succeeded(wick_etdump_open(session, 0, DEBUG_BYTES, &record, &fuzz_error))) {
    fuzz_succeeded(wick_etdump_run(record, "forward", inputs, count, &fuzz_error));
    fuzz_succeeded(wick_etdump_finish(record, &files, &fuzz_error));
  }
  wick_etdump_close(record);
}

// The loader cannot be cancelled, so its buffer is what keeps a run short.
wick_device_model *fuzz_load_on_device(const wick_source *source) {
  static void *buffer;
  free(buffer);
  buffer = memset(malloc(DEVICE_BYTES), 0xFF, DEVICE_BYTES);
  wick_device_options options = {.size = sizeof options,
                                 .pte = source->bytes,
                                 .pte_size = source->byte_count,
                                 .operators = wick_all_ops,
                                 .buffer = buffer,
                                 .buffer_size = DEVICE_BYTES};
  wick_device_model *model = NULL;
  size_t needed = 0;
  fuzz_succeeded(wick_device_load(&options, &model, &needed, &fuzz_error));
  return model;
}

bool fuzz_run_on_device(wick_device_model *model) {
  if (!fuzz_succeeded(wick_device_run(model, &fuzz_error))) return false;
  for (size_t i = 0; wick_device_output(model, i); i++) fuzz_touch(wick_device_output(model, i));
  return true;
}

// The program ends when `wick embed` runs out of memory, which a jump stands in for.
static struct {
  jmp_buf exit;
  void *blocks[MOST_BLOCKS];
  size_t count, bytes_left;
} embedding;

static void *allocate_or_leave(void *context, size_t bytes) {
  (void)context;
  if (embedding.count == MOST_BLOCKS || bytes > embedding.bytes_left) longjmp(embedding.exit, 1);
  embedding.bytes_left -= bytes;
  return embedding.blocks[embedding.count++] = malloc(bytes);
}

static void release_later(void *context, void *block, size_t bytes) {
  (void)context, (void)block, (void)bytes;
}

const wick_embedded *fuzz_embed(const wick_source *source, const fuzz_setup *setup,
                                wick_embed_target target) {
  static const wick_allocator allocator = {sizeof allocator, NULL, allocate_or_leave,
                                           release_later};
  static wick_embedded result;
  wick_embed_request request = {.source = *source,
                                .options = setup->options,
                                .method = "forward",
                                .name = "model",
                                .target = target};
  request.options.allocator = &allocator;
  request.options.memory_limit = 0;
  while (embedding.count) free(embedding.blocks[--embedding.count]);
  embedding.bytes_left = 4 * setup->options.memory_limit;
  if (setjmp(embedding.exit) != 0) return NULL;
  return fuzz_succeeded(wick_embed(&request, &result, &fuzz_error)) && !result.refusal ? &result
                                                                                       : NULL;
}
