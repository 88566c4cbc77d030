#include "report/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "allocate.h"
#include "io/tensors/array.h"
#include "report/describe.h"
#include "report/messages.h"

typedef struct scored_class {
  size_t index;
  double score, chance;
} scored_class;

// Classes lie along the last axis that is not of size 1, as in [1, 1000] and [1, 1000, 1, 1].
static size_t count_classes(const wick_value *scores) {
  size_t rank = scores->rank;
  while (rank > 2 && scores->sizes[rank - 1] == 1) rank--;
  return (size_t)scores->sizes[rank - 1];
}

static bool holds_scores(const wick_value *scores) {
  return scores->kind == WICK_KIND_TENSOR && scores->rank > 0 && !dtype_is_complex(scores->dtype);
}

bool ranking_fits(const wick_value *scores, const labels *names) {
  return holds_scores(scores) && (!names->names || names->count == count_classes(scores));
}

bool ranking_check(const wick_value *scores, size_t index, const labels *names) {
  REQUIRE(scores, "--labels and --top need scores, but the method has no outputs");
  REQUIRE(holds_scores(scores),
          "--labels and --top need a score for each class, but output %zu is %s", index,
          describe_value(scores).text);
  size_t classes = count_classes(scores);
  REQUIRE(ranking_fits(scores, names),
          "%s has %zu label%s, but output %zu has %zu class%s; give one label a line",
          names->file.path, names->count, plural(names->count), index, classes,
          classes == 1 ? "" : "es");
  return true;
}

// NaN comes first, as in torch.topk, so that it cannot go unnoticed.
static int compare_best_first(const void *left, const void *right) {
  const scored_class *a = left, *b = right;
  if (!isnan(a->score) != !isnan(b->score)) return isnan(a->score) ? -1 : 1;
  if (a->score > b->score) return -1;
  if (a->score < b->score) return 1;
  return (a->index > b->index) - (a->index < b->index);
}

typedef struct ranked_rows {
  scored_class *at;  // each row of `classes`, with the best first
  size_t rows, classes;
} ranked_rows;

static ranked_rows rank_rows(const wick_value *scores) {
  reals values = reals_of(scores);
  size_t classes = count_classes(scores);
  ranked_rows out = {allocate_zeroed(values.count, sizeof *out.at),
                     classes ? values.count / classes : 0, classes};
  for (size_t i = 0; i < out.rows * classes; i++)
    out.at[i] = (scored_class){i % classes, values.at[i], 0};
  for (scored_class *row = out.at; row < out.at + values.count; row += classes) {
    qsort(row, classes, sizeof *row, compare_best_first);
    double total = 0;
    for (size_t i = 0; i < classes; i++) total += row[i].chance = exp(row[i].score - row->score);
    for (size_t i = 0; i < classes; i++) row[i].chance /= total;
  }
  free(values.at);
  return out;
}

void ranking_print(const wick_value *scores, const labels *names, size_t top) {
  ranked_rows ranked = rank_rows(scores);
  for (size_t row = 0; row < ranked.rows; row++) {
    if (ranked.rows > 1) print_line("row %zu:", row);
    print_line("%7s %11s %8s%s", "class", "score", "softmax", names->names ? "  label" : "");
    for (size_t i = 0; i < top && i < ranked.classes; i++) {
      const scored_class *at = &ranked.at[row * ranked.classes + i];
      print_line("%7zu %11.5g %7.2f%%%s%s", at->index, at->score, 100 * at->chance,
                 names->names ? "  " : "", names->names ? names->names[at->index] : "");
    }
  }
  free(ranked.at);
}

char *ranking_in_brief(const wick_value *scores, const labels *names, size_t top) {
  ranked_rows ranked = rank_rows(scores);
  char *line = format_text("[");
  for (size_t row = 0; row < ranked.rows; row++) {
    for (size_t i = 0; i < top && i < ranked.classes; i++) {
      const scored_class *at = &ranked.at[row * ranked.classes + i];
      extend_line(&line, i ? ", " : row ? "] [" : "", format_text("%zu", at->index));
      if (names->names) extend_line(&line, " ", format_text("\"%s\"", names->names[at->index]));
      extend_line(&line, ": ", format_text("%.5g", at->score));
    }
  }
  extend_line(&line, "", format_text("]"));
  free(ranked.at);
  return line;
}

#ifdef WICK_HAS_JSON
json_t *ranking_as_json(const wick_value *scores, const labels *names, size_t top) {
  ranked_rows ranked = rank_rows(scores);
  json_t *rows = json_array();
  for (size_t row = 0; row < ranked.rows; row++) {
    json_t *best = json_array();
    for (size_t i = 0; i < top && i < ranked.classes; i++) {
      const scored_class *at = &ranked.at[row * ranked.classes + i];
      json_array_append_new(
          best,
          json_pack("{sI so so so}", "class", (json_int_t)at->index, "score",
                    real_as_json(at->score), "softmax", real_as_json(at->chance), "label",
                    names->names ? sanitized_json_string(names->names[at->index]) : json_null()));
    }
    json_array_append_new(rows, best);
  }
  free(ranked.at);
  return rows;
}
#endif
