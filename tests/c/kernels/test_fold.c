#include "kernels/vector/fold.h"
#include "kernels/vector/rows.h"
#include "support/kernel.h"

static double fold_slowly(wick_fold_op op, const float *x, int64_t step, int64_t terms) {
  double total = x[0];
  for (int64_t t = 1; t < terms; t++) {
    double term = x[t * step];
    total = op == WICK_FOLD_SUM       ? total + term
            : op == WICK_FOLD_PRODUCT ? total * term
            : op == WICK_FOLD_MAX     ? fmax(total, term)
                                      : fmin(total, term);
  }
  return total;
}

static void check_folds(wick_isa isa, bool across, int64_t results, int64_t terms) {
  float *x = floats_new(results * terms), *y = floats_new(results), *places = floats_new(results);
  int64_t term_step = across ? results : 1, result_step = across ? 1 : terms;
  wick_fold fold = {.x = x,
                    .y = y,
                    .results = results,
                    .terms = terms,
                    .stride = across ? results : terms,
                    .batches = 1,
                    .across = across};
  for (wick_fold_op op = WICK_FOLD_SUM; op <= WICK_FOLD_MIN; op++) {
    wick_fold_kernel(isa, op, WICK_FLOAT32)(&fold);
    for (int64_t i = 0; i < results; i++) {
      double wanted = fold_slowly(op, x + i * result_step, term_step, terms);
      assert_close(y[i], wanted, op >= WICK_FOLD_MAX ? 0 : 2e-5 * (1 + fabs(wanted)));
    }
  }
  fold.targets = y;
  fold.y = places;
  wick_fold_kernel(isa, WICK_FOLD_PLACE, WICK_FLOAT32)(&fold);
  for (int64_t i = 0; i < results; i++)
    assert_close(x[i * result_step + (int64_t)places[i] * term_step], y[i], 0);
  floats_free(x, results * terms);
  floats_free(y, results);
  floats_free(places, results);
}

TEST(folds_take_every_tail_in_both_directions) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t results = 1; results <= 35; results++) {
    for (int64_t terms = 1; terms <= 85; terms += 3) {
      check_folds(isa, false, results, terms);
      check_folds(isa, true, results, terms);
    }
  }
}

TEST(lesser_elements_are_counted) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 1; count <= 35; count++) {
    float *x = floats_new(count), *below = floats_new(count);
    x[0] = x[count / 2];
    wick_f32_count_below[isa](count, x, below);
    for (int64_t i = 0; i < count; i++) {
      int wanted = 0;
      for (int64_t j = 0; j < count; j++) wanted += x[j] < x[i];
      assert_close(below[i], wanted, 0);
    }
    floats_free(x, count);
    floats_free(below, count);
  }
}

TEST(softmax_down_columns_takes_every_tail) {
  enum { ROWS = 3 };
  wick_isa isa = isa_or_skip(state);
  for (int64_t columns = 1; columns <= 300; columns += 7) {
    float *x = floats_new(ROWS * columns), *y = floats_new(ROWS * columns);
    wick_f32_softmax_columns[isa](&(wick_softmax_columns){ROWS, columns, columns, columns, false},
                                  x, y);
    for (int64_t i = 0; i < ROWS * columns; i++) {
      double total = 0;
      for (int64_t j = i % columns; j < ROWS * columns; j += columns) total += exp((double)x[j]);
      assert_close(y[i], exp((double)x[i]) / total, 1e-6);
    }
    floats_free(x, ROWS * columns);
    floats_free(y, ROWS * columns);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(folds_take_every_tail_in_both_directions),
                                     ON_EACH_ISA(lesser_elements_are_counted),
                                     ON_EACH_ISA(softmax_down_columns_takes_every_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
