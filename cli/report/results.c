#include "report/results.h"

#include <stdlib.h>

#include "allocate.h"
#include "io/tensors/array.h"
#include "report/describe.h"
#include "report/messages.h"
#include "report/ranking.h"
#include "report/values.h"

enum { DEFAULT_TOP = 5, PADDING_ID = -1, BYTE_VALUES = 256 };

static const wick_value *output_at(const results *self, size_t index) {
  return wick_session_output(self->session, index);
}

static bool is_shown(const results *self, size_t index) {
  return !self->is_state || !self->is_state[index];
}

static const labels *names_for(const results *self, size_t index) {
  return self->holds_ids[index] ? self->names : NULL;
}

static bool is_integer(const wick_value *value) {
  return value->kind == WICK_KIND_INT ||
         (value->kind == WICK_KIND_TENSOR && value->dtype != WICK_BOOL &&
          !dtype_is_float(value->dtype) && !dtype_is_complex(value->dtype));
}

// As quantized scores are.
static bool is_narrow(const wick_value *value) {
  return value->kind == WICK_KIND_TENSOR && wick_dtype_size(value->dtype) < sizeof(int32_t);
}

static bool is_single(const wick_value *value) {
  for (size_t d = 0; value->kind == WICK_KIND_TENSOR && d < value->rank; d++) {
    if (value->sizes[d] != 1) return false;
  }
  return true;
}

// Whether an integer output has a value that is neither a label's id nor padding.
static bool find_stray(const wick_value *ids, const labels *names, double *stray) {
  double scalar = (double)ids->integer;
  reals values = ids->kind == WICK_KIND_TENSOR ? reals_of(ids) : (reals){&scalar, 1, 1};
  bool is_found = false;
  for (size_t i = 0; !is_found && i < values.count; i++) {
    *stray = values.at[i];
    is_found = *stray < PADDING_ID || *stray >= (double)names->count;
  }
  if (values.at != &scalar) free(values.at);
  return is_found;
}

// A batch's ids may happen to be as many as the labels.
static bool looks_like_scores(const wick_value *output, const labels *names) {
  double stray = 0;
  return output && ranking_fits(output, names) &&
         (!is_integer(output) || is_narrow(output) || find_stray(output, names, &stray));
}

static bool may_hold_ids(const results *self, size_t index) {
  const wick_value *output = output_at(self, index);
  bool is_byte = output->kind == WICK_KIND_TENSOR && wick_dtype_size(output->dtype) == 1;
  return is_shown(self, index) && is_integer(output) && !(self->top && index == self->scores) &&
         !(is_byte && self->names->count > BYTE_VALUES);
}

// A lone integer beside a list of them is taken for the list's length.
static bool is_length(const results *self, size_t index) {
  for (size_t i = 0; is_single(&self->method->outputs[index]) && i < self->method->output_count;
       i++) {
    if (may_hold_ids(self, i) && !is_single(&self->method->outputs[i])) return true;
  }
  return false;
}

static bool find_ids(results *self) {
  const labels *names = self->names;
  bool has_ids = false;
  char *problem = NULL;
  for (size_t i = 0; i < self->method->output_count; i++) {
    double stray = 0;
    self->holds_ids[i] = false;
    if (!may_hold_ids(self, i) || is_length(self, i)) continue;
    self->holds_ids[i] = !find_stray(output_at(self, i), names, &stray);
    has_ids |= self->holds_ids[i];
    if (!self->holds_ids[i] && !problem && !is_narrow(output_at(self, i)))
      problem = format_text("%s has %zu label%s, but output %zu holds the id %.0f",
                            names->file.path, names->count, plural(names->count), i, stray);
  }
  bool is_used = has_ids || self->top;
  if (problem && !is_used) report("%s; give one label a line, from id 0 on", problem);
  if (problem && has_ids && !self->has_warned) {
    report("warning: %s, so it is not named", problem);
    self->has_warned = true;
  }
  // Otherwise the scores were meant, and their check says what is wrong.
  if (!problem && !is_used) ranking_check(output_at(self, self->scores), self->scores, names);
  free(problem);
  return is_used;
}

bool results_interpret(results *self) {
  if (!self->holds_ids) self->holds_ids = allocate_zeroed(self->method->output_count, sizeof(bool));
  self->scores = 0;
  while (self->scores < self->method->output_count && !is_shown(self, self->scores)) self->scores++;
  const wick_value *scores = output_at(self, self->scores);
  self->top = self->asked_top;
  if (self->top && !ranking_check(scores, self->scores, self->names)) return false;
  if (!self->names->names) return true;
  if (!self->top && looks_like_scores(scores, self->names)) self->top = DEFAULT_TOP;
  return find_ids(self);
}

void results_print(const results *self, bool omits_scores) {
  for (size_t i = 0; i < self->method->output_count; i++) {
    const wick_value *output = output_at(self, i);
    const labels *names = names_for(self, i);
    if (omits_scores && self->top && !names) continue;
    print_line("output %zu: %s", i, describe_value(output).text);
    bool is_tensor = output->kind == WICK_KIND_TENSOR, is_ranked = self->top && i == self->scores;
    if (is_tensor && !is_ranked) {
      values_print(output, names);
    } else if (is_tensor || names) {
      char *line = values_in_brief(output, names);
      print_line("  %s", line);
      free(line);
    }
  }
  if (self->top) ranking_print(output_at(self, self->scores), self->names, self->top);
}

void results_print_line(const results *self, const char *prefix) {
  char *line = format_text("%s", prefix);
  for (size_t i = 0; i < self->method->output_count; i++) {
    if (!is_shown(self, i)) continue;
    char *part =
        self->top && i == self->scores
            ? ranking_in_brief(output_at(self, i), self->names, self->asked_top ? self->top : 1)
            : values_in_brief(output_at(self, i), names_for(self, i));
    extend_line(&line, "  ", part);
  }
  print_line("%s", line);
  free(line);
}

#ifdef WICK_HAS_JSON
void results_add_to_json(const results *self, json_t *entry) {
  json_t *outputs = json_array();
  for (size_t i = 0; i < self->method->output_count; i++) {
    const wick_value *output = output_at(self, i);
    json_array_append_new(outputs, is_shown(self, i) ? output_as_json(output, names_for(self, i))
                                                     : value_as_json(output));
  }
  json_object_set_new(entry, "outputs", outputs);
  json_object_set_new(entry, "top",
                      self->top
                          ? ranking_as_json(output_at(self, self->scores), self->names, self->top)
                          : json_null());
}
#endif

void results_free(results *self) { free(self->holds_ids); }
