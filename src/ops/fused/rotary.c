#include "ops/fused/rotary.h"

#include "kernels/vector/rows.h"
#include "ops/core/rules.h"
#include "ops/core/walk.h"
#include "ops/ops.h"

static wick_status rotary_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  for (int i = 1; i < 3; i++) {
    const wick_tensor *table = wick_arg_tensor(call, i);
    WICK_TRY(wick_require_expands(call, table, out, "a table of angles"));
    WICK_REQUIRE(call, wick_size(table, -1) == wick_size(out, -1),
                 "shapes %s and %s do not end in one size", wick_shape(out).text,
                 wick_shape(table).text);
  }
  // The rows keep their order in memory, and each is dense.
  wick_tensor rows = *out;
  int order[WICK_MAX_RANK];
  order[--rows.rank] = out->rank - 1;
  wick_tensor_order(&rows, order);
  wick_tensor_lay_out(out, order);
  return WICK_OK;
}

static wick_status pairs_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0), angles = *wick_arg_tensor(call, 0);
  *out = angles;
  wick_tensor_lay_out(out, NULL);
  angles.rank--;
  for (int i = 1; i < 3; i++) {
    const wick_tensor *table = wick_arg_tensor(call, i);
    WICK_TRY(wick_require_expands(call, table, &angles, "a table of angles"));
    WICK_REQUIRE(call, wick_size(table, -1) == wick_size(&angles, -1) && wick_size(out, -1) == 2,
                 "shape %s does not hold a pair for each angle of shape %s", wick_shape(out).text,
                 wick_shape(table).text);
  }
  return WICK_OK;
}

typedef struct rotary_job {
  wick_f32_rotate_fn *kernel;  // NULL if the cut is not in the middle
  int64_t cut, width;
  wick_walk rows;
} rotary_job;

static void rotate_unevenly(const rotary_job *job, const float *x, const float *cosines,
                            const float *sines, float *y) {
  int64_t negated = wick_max(job->width - job->cut, 0);
  for (int64_t i = 0; i < job->width; i++)
    y[i] = x[i] * cosines[i] + (i < negated ? -x[job->cut + i] : x[i - negated]) * sines[i];
}

static void rotate_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const rotary_job *job = context;
  WICK_FOR_BLOCKS(block, &job->rows, begin, end) {
    for (int64_t row = 0; row < block.columns; row++) {
      float *at[4];
      for (int t = 0; t < 4; t++) at[t] = (float *)(block.data[t] + row * job->rows.strides[t][0]);
      if (job->kernel) job->kernel(job->cut, at[1], at[2], at[3], at[0]);
      if (!job->kernel) rotate_unevenly(job, at[1], at[2], at[3], at[0]);
    }
  }
}

static wick_status rotary_run(const wick_call *call) {
  wick_tensor starts[4] = {*wick_out(call, 0), *wick_arg_tensor(call, 0), *wick_arg_tensor(call, 1),
                           *wick_arg_tensor(call, 2)};
  const wick_rotary_attributes *halves = call->step->attributes;
  bool has_pairs = call->step->op == &wick_op_rotary_pairs;
  rotary_job job = {.kernel = (has_pairs ? wick_f32_rotate_pairs : wick_f32_rotate)[call->cpu->isa],
                    .cut = has_pairs ? wick_size(&starts[2], -1) : halves->cut,
                    .width = wick_size(&starts[2], -1)};
  if (!has_pairs && job.width != 2 * job.cut) job.kernel = NULL;
  for (int t = 0; t < 4; t++) starts[t].rank -= has_pairs && t < 2 ? 2 : 1;
  wick_walk_init(&job.rows, (const wick_tensor *[]){&starts[0], &starts[1], &starts[2], &starts[3]},
                 4);
  job.rows.block_columns = wick_min(job.rows.block_columns, 64);
  return wick_run_parallel(call, wick_walk_block_count(&job.rows), job.rows.block_columns * job.cut,
                           rotate_rows, &job);
}

const wick_op wick_op_rotary = {.names = {"wick::rotary"},
                                .signature = "TTT",
                                .attribute_size = sizeof(wick_rotary_attributes),
                                .layouts = "RRR",
                                .shape = rotary_shape,
                                .run = rotary_run};

const wick_op wick_op_rotary_pairs = {.names = {"wick::rotary_pairs"},
                                      .signature = "TTT",
                                      .layouts = "CRR",
                                      .shape = pairs_shape,
                                      .run = rotary_run};
