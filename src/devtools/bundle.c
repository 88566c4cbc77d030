#include "devtools/bundle.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/convert.h"
#include "formats/bpte.h"
#include "runtime/model.h"

typedef struct case_run {
  wick_tolerance tolerance;
  wick_case_result result;  // with sums for its means
  int64_t elements;
} case_run;

static wick_tensor tensor_of(const wick_value *value) {
  wick_tensor tensor = {.data = value->data, .dtype = value->dtype, .rank = (int)value->rank};
  for (size_t d = 0; d < value->rank; d++) {
    tensor.sizes[d] = value->sizes[d];
    tensor.strides[d] = value->strides[d];
  }
  return tensor;
}

static wick_element element_as(wick_dtype dtype, const wick_tensor *tensor, int64_t index) {
  wick_element element = {.f64 = {0, 0}};
  wick_convert(wick_dense_row(&element, dtype),
               wick_dense_row(wick_at(tensor, wick_offset_of(tensor, index)), tensor->dtype), 1);
  return element;
}

static bool is_close(case_run *run, double got, double wanted) {
  if (!isfinite(got) || !isfinite(wanted)) return got == wanted || (isnan(got) && isnan(wanted));
  double difference = fabs(got - wanted);
  double relative = difference / fmax(fmax(fabs(got), fabs(wanted)), 1e-8);
  wick_case_result *result = &run->result;
  if (isfinite(difference)) {
    result->largest_difference = fmax(result->largest_difference, difference);
    result->largest_relative_difference = fmax(result->largest_relative_difference, relative);
    result->mean_difference += difference;
    result->mean_relative_difference += relative;
  }
  return difference <= run->tolerance.absolute + run->tolerance.relative * fabs(wanted);
}

static bool elements_match(case_run *run, const wick_tensor *got, const wick_tensor *wanted,
                           int64_t index) {
  wick_element a = element_as(WICK_COMPLEX128, got, index);
  wick_element b = element_as(WICK_COMPLEX128, wanted, index);
  bool real_is_close = is_close(run, a.f64[0], b.f64[0]);
  bool imaginary_is_close = is_close(run, a.f64[1], b.f64[1]);
  if (wick_dtype_category(got->dtype) >= WICK_CATEGORY_FLOAT)
    return real_is_close && imaginary_is_close;
  return element_as(WICK_INT64, got, index).i64 == element_as(WICK_INT64, wanted, index).i64;
}

typedef struct element_text {
  char text[64];
} element_text;

static element_text describe_element(const wick_tensor *tensor, int64_t index) {
  element_text out;
  wick_category category = wick_dtype_category(tensor->dtype);
  wick_element number = element_as(WICK_COMPLEX128, tensor, index);
  if (category == WICK_CATEGORY_COMPLEX) {
    snprintf(out.text, sizeof out.text, "%.9g%+.9gj", number.f64[0], number.f64[1]);
  } else if (category == WICK_CATEGORY_FLOAT || tensor->dtype == WICK_UINT64) {
    snprintf(out.text, sizeof out.text, "%.9g", number.f64[0]);
  } else {
    snprintf(out.text, sizeof out.text, "%" PRId64, element_as(WICK_INT64, tensor, index).i64);
  }
  return out;
}

static wick_status compare_output(case_run *run, size_t output, const wick_value *result,
                                  const wick_value *expected, wick_error *error) {
  WICK_CHECK(error, result->kind == WICK_KIND_TENSOR, WICK_BAD_ARGUMENT,
             "output %zu is not a tensor", output);
  wick_tensor got = tensor_of(result), wanted = tensor_of(expected);
  WICK_CHECK(error, got.dtype == wanted.dtype && wick_same_shape(&got, &wanted), WICK_BAD_ARGUMENT,
             "output %zu is %s %s, but the case expects %s %s", output, wick_dtype_name(got.dtype),
             wick_shape(&got).text, wick_dtype_name(wanted.dtype), wick_shape(&wanted).text);
  int64_t count = wick_numel(&got), wrong = 0, first = 0;
  run->elements += count;
  for (int64_t i = 0; i < count; i++) {
    if (!elements_match(run, &got, &wanted, i) && wrong++ == 0) first = i;
  }
  WICK_CHECK(error, wrong == 0, WICK_BAD_ARGUMENT,
             "output %zu differs in %" PRId64 " of %" PRId64 " elements: element %" PRId64
             " is %s, but the case expects %s",
             output, wrong, count, first, describe_element(&got, first).text,
             describe_element(&wanted, first).text);
  return WICK_OK;
}

static wick_status compare_outputs(case_run *run, const wick_session *session,
                                   const wick_test_case *test, wick_error *error) {
  size_t count = 0;
  while (wick_session_output(session, count)) count++;
  WICK_CHECK(error, test->output_count == 0 || test->output_count == count, WICK_BAD_ARGUMENT,
             "the method has %zu output%s, but the case expects %zu", count, count == 1 ? "" : "s",
             test->output_count);
  run->result.outputs_compared = test->output_count;
  wick_status status = WICK_OK;
  for (size_t i = 0; i < test->output_count; i++) {
    wick_status found = compare_output(run, i, wick_session_output(session, i), &test->outputs[i],
                                       status ? NULL : error);
    if (found != WICK_OK) status = found;
  }
  return status;
}

wick_status wick_case_verify(const wick_test_case *test, const wick_session *session,
                             wick_tolerance tolerance, wick_case_result *result,
                             wick_error *error) {
  case_run run = {.tolerance = tolerance};
  wick_status status = compare_outputs(&run, session, test, error);
  *result = run.result;
  result->mean_difference /= (double)wick_max(run.elements, 1);
  result->mean_relative_difference /= (double)wick_max(run.elements, 1);
  return status;
}

static wick_status list_cases(wick_bytes file, wick_bundle *self, wick_error *error) {
  wick_bpte bundle = {0};
  if (wick_is_bpte(file)) WICK_TRY(wick_bpte_read(file, self->arena, &bundle, error));
  size_t count = 0;
  for (size_t s = 0; s < bundle.suite_count; s++) count += bundle.suites[s].case_count;
  self->cases = WICK_NEW(self->arena, wick_test_case, count);
  if (!self->cases) return wick_memory_failure(self->arena->memory, error);
  for (size_t s = 0; s < bundle.suite_count; s++) {
    for (size_t i = 0; i < bundle.suites[s].case_count; i++) {
      const wick_bpte_case *test = &bundle.suites[s].cases[i];
      self->cases[self->case_count++] = (wick_test_case){
          bundle.suites[s].method, i, test->inputs.at, test->outputs.at, test->inputs.count,
          test->outputs.count};
    }
  }
  return WICK_OK;
}

wick_status wick_bundle_open(const wick_model *model, wick_bundle *bundle, wick_error *error) {
  *bundle = (wick_bundle){.is_bundle = wick_is_bpte(model->files[0].bytes)};
  WICK_TRY(wick_heap_arena_open(&bundle->arena, error));
  return list_cases(model->files[0].bytes, bundle, error);
}

void wick_bundle_close(wick_bundle *bundle) {
  if (bundle->arena) wick_arena_free(bundle->arena);
}

const wick_test_case *wick_bundle_find(const wick_bundle *bundle, const char *method,
                                       size_t index) {
  for (const wick_test_case *test = bundle->cases; test < bundle->cases + bundle->case_count;
       test++) {
    if (test->index == index && strcmp(test->method, method) == 0) return test;
  }
  return NULL;
}
