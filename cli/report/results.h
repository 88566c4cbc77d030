// What `wick run` tells of a finished run: its outputs, their class ids' names, and the best
// classes.
#ifndef WICK_CLI_RESULTS_H
#define WICK_CLI_RESULTS_H

#include "io/labels.h"
#include "report/json.h"

typedef struct results {
  const wick_session *session;
  const wick_method *method;
  const labels *names;   // all zero without --labels
  size_t asked_top;      // --top, or 0
  const bool *is_state;  // for each output, whether to leave it out; or NULL

  // Set by `results_interpret`.
  size_t scores, top;  // the output that is ranked, and how many classes to give, or 0
  bool *holds_ids;     // for each output
  bool has_warned;
} results;

// After each run, finds what --labels and --top apply to, and refuses them if nothing fits.
bool results_interpret(results *self);

// `omits_scores` leaves out all that is neither ranked nor named, if anything is ranked.
void results_print(const results *self, bool omits_scores);

// The same on one line, after `prefix`.
void results_print_line(const results *self, const char *prefix);

// Sets "outputs" and "top".
void results_add_to_json(const results *self, json_t *entry);

void results_free(results *self);

#endif
