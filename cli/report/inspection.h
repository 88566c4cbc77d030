// What `wick inspect` finds out, and the forms in which it tells that.
#ifndef WICK_CLI_INSPECTION_H
#define WICK_CLI_INSPECTION_H

#include "arguments.h"
#include "devtools/plan_report.h"
#include "devtools/summary.h"
#include "report/json.h"

enum { LISTED_WEIGHTS = 8, MOST_PARTS = 40 };

// A share of the file: weights of one type, test cases, or the rest.
typedef struct file_part {
  char name[48];
  uint64_t bytes;
} file_part;

typedef struct inspection {
  const arguments *given;
  const wick_summary *summary;
  file_part parts[MOST_PARTS];  // the largest first
  size_t part_count;
  uint64_t external_bytes;
  wick_plan_report optimized, exported;  // the second only for a page
  const char *refusal;                   // why there are no plans, or NULL
} inspection;

// With the steps and allocations of both plans if it `is_for_page`.
json_t *inspection_as_json(const inspection *self, bool is_for_page);

bool inspection_save_page(const inspection *self);

#endif
