#include "passes.h"

#include <string.h>

#include "allocate.h"
#include "report/messages.h"

bool passes_find(const wick_pipeline *pipeline, const char *flag, const char *name, size_t *index) {
  for (*index = 0; *index < pipeline->count; ++*index) {
    if (strcmp(pipeline->passes[*index].name, name) == 0) return true;
  }
  return FAIL("%s needs the name of a pass, not \"%s\"; wick ir --list prints them", flag, name);
}

bool passes_open(arguments *given, unsigned groups) {
  bool are_chosen = given->skipped_pass_count > 0 || given->last_pass;
  if (!are_chosen && !(groups & (IR_FLAGS | DIFF_FLAGS))) return true;
  wick_pipeline *pipeline = given->pipeline =
      require_memory(wick_pipeline_open(given->has_target ? &wick_mcu_backend : &wick_cpu_backend));
  REQUIRE(!given->skips_passes || !are_chosen,
          "--no-optimize runs no passes, so it takes neither --skip-pass nor --stop-after");
  size_t index = 0;
  for (size_t i = 0; i < given->skipped_pass_count; i++) {
    const char *name = given->skipped_passes[i];
    if (!passes_find(pipeline, "--skip-pass", name, &index)) return false;
    REQUIRE(!pipeline->passes[index].is_required, "%s cannot be skipped: no model runs without it",
            name);
    pipeline->passes[index].is_skipped = true;
  }
  if (!given->last_pass) return true;
  if (!passes_find(pipeline, "--stop-after", given->last_pass, &index)) return false;
  while (++index < pipeline->count) pipeline->passes[index].is_skipped = true;
  return true;
}
