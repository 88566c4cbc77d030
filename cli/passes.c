#include "passes.h"

#include <string.h>

#include "allocate.h"
#include "report/messages.h"

// Its type is private to the library.
extern const struct wick_backend wick_mcu_backend;

// "transforms" stands for the last of them.
static bool find_pass(const arguments *given, const char *flag, const char *name, size_t *index) {
  const wick_pipeline_pass *passes = given->pipeline->passes;
  bool is_phase = strcmp(name, "transforms") == 0;
  for (*index = 0; *index < given->pipeline->count; ++*index) {
    if (is_phase ? passes[*index + 1].is_lowering : strcmp(passes[*index].name, name) == 0)
      return true;
  }
  return FAIL("%s needs the name of a pass, not \"%s\"; wick ir --list%s prints them", flag, name,
              given->has_target ? " --target generic" : "");
}

// A name without a number stands for each run of its pass.
static bool skip_pass(const arguments *given, const char *name) {
  wick_pipeline *pipeline = given->pipeline;
  size_t index = 0, length = strlen(name);
  if (!find_pass(given, "--skip-pass", name, &index)) return false;
  REQUIRE(!pipeline->passes[index].is_required, "%s cannot be skipped: no model runs without it",
          name);
  bool is_phase = strcmp(name, "transforms") == 0;
  for (wick_pipeline_pass *pass = pipeline->passes; pass < pipeline->passes + pipeline->count;
       pass++) {
    bool is_named = strncmp(pass->name, name, length) == 0 && strchr(".", pass->name[length]);
    pass->is_skipped |= is_phase ? !pass->is_lowering : is_named;
  }
  return true;
}

static bool runs(const wick_pipeline_pass *pass) { return !pass->is_skipped || pass->is_required; }

static bool choose_shown(const arguments *given) {
  wick_pipeline *pipeline = given->pipeline;
  const char *name = given->shown_pass;
  if (name && strcmp(name, "all") == 0) {
    for (size_t i = 0; i < pipeline->count; i++) pipeline->passes[i].is_shown = true;
    return true;
  }
  size_t index = pipeline->count - 1;
  if (name && !find_pass(given, "--after", name, &index)) return false;
  while ((!name || strcmp(name, "transforms") == 0) && !runs(&pipeline->passes[index])) index--;
  REQUIRE(runs(&pipeline->passes[index]), "%s is skipped, so nothing comes after it", name);
  pipeline->passes[index].is_shown = true;
  return true;
}

bool passes_open(arguments *given, unsigned groups) {
  bool are_chosen = given->skipped_pass_count > 0 || given->last_pass;
  if (!are_chosen && !(groups & (IR_FLAGS | DIFF_FLAGS))) return true;
  REQUIRE(!are_chosen || !(given->skips_passes || given->is_for_loader),
          "%s runs no passes, so it takes neither --skip-pass nor --stop-after",
          given->skips_passes ? "--no-optimize" : "--loader");
  wick_pipeline *pipeline = given->pipeline = require_memory(
      wick_pipeline_open(given->has_target ? &wick_mcu_backend : wick_backend_of(given->gpu)));
  for (size_t i = 0; i < given->skipped_pass_count; i++) {
    if (!skip_pass(given, given->skipped_passes[i])) return false;
  }
  size_t index = pipeline->count;
  if (given->last_pass && !find_pass(given, "--stop-after", given->last_pass, &index)) return false;
  while (++index < pipeline->count) pipeline->passes[index].is_skipped = true;
  return !(groups & IR_FLAGS) || choose_shown(given);
}
