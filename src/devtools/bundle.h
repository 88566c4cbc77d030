// The test cases of a .bpte bundle.
#ifndef WICK_DEVTOOLS_BUNDLE_H
#define WICK_DEVTOOLS_BUNDLE_H

#include <stdbool.h>

#include "wick/wick.h"

typedef struct wick_test_case {
  const char *method;
  size_t index;  // among the method's cases
  const wick_value *inputs, *outputs;
  size_t input_count, output_count;  // a case that is only for timing has no outputs
} wick_test_case;

typedef struct wick_bundle {
  wick_test_case *cases;  // in file order; they last as long as the model
  size_t case_count;
  bool is_bundle;
  struct wick_arena *arena;
} wick_bundle;

// A model that is no bundle has no cases. Call wick_bundle_close after a failure too.
wick_status wick_bundle_open(const wick_model *model, wick_bundle *bundle, wick_error *error);
void wick_bundle_close(wick_bundle *bundle);

// NULL if there is no such case.
const wick_test_case *wick_bundle_find(const wick_bundle *bundle, const char *method, size_t index);

// A float passes within `absolute + relative * |expected|`. Other dtypes must be equal.
typedef struct wick_tolerance {
  double relative, absolute;
} wick_tolerance;

// Differences are between finite elements. A relative one is of the larger magnitude.
typedef struct wick_case_result {
  size_t outputs_compared;
  double largest_difference, mean_difference;
  double largest_relative_difference, mean_relative_difference;
} wick_case_result;

// Compares the outputs of the session's last run. A failure names the first that differs.
wick_status wick_case_verify(const wick_test_case *test, const wick_session *session,
                             wick_tolerance tolerance, wick_case_result *result, wick_error *error);

#endif
