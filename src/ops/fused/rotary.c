#include "ops/fused/rotary.h"

#include "kernels/vector/cast.h"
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
  const wick_call *call;
  wick_f32_rotate_fn *kernel;  // NULL if the cut is not in the middle
  int64_t cut, width;          // the width of the tables
  int64_t length;              // of a row of the input
  wick_walk rows;
} rotary_job;

static void rotate_unevenly(const rotary_job *job, const float *x, const float *cosines,
                            const float *sines, float *y) {
  int64_t negated = wick_max(job->width - job->cut, 0);
  for (int64_t i = 0; i < job->width; i++)
    y[i] = x[i] * cosines[i] + (i < negated ? -x[job->cut + i] : x[i - negated]) * sines[i];
}

// A row of floats for each tensor, where one of them has a half type.
static int64_t widened_bytes(const wick_call *call) {
  bool has_halves = false;
  for (int i = 0; i < 3; i++) has_halves |= wick_is_half(wick_arg_tensor(call, i)->dtype);
  return has_halves ? 4 * 2 * wick_size(wick_arg_tensor(call, 1), -1) * (int64_t)sizeof(float) : 0;
}

static int64_t rotary_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, widened_bytes(call));
}

static void rotate_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  const rotary_job *job = context;
  const wick_half_kernel *halves = wick_halves[job->call->cpu->isa];
  const wick_dtype *dtypes = job->rows.dtypes;
  int64_t bytes = widened_bytes(job->call);
  float *room = bytes ? wick_worker_scratch(job->call, bytes, worker) : NULL;
  WICK_FOR_BLOCKS(block, &job->rows, begin, end) {
    for (int64_t row = 0; row < block.columns; row++) {
      void *given[4];
      float *at[4];
      for (int t = 0; t < 4; t++) {
        given[t] = block.data[t] + row * job->rows.strides[t][0];
        at[t] = room && dtypes[t] != WICK_FLOAT32 ? room + t * job->length : given[t];
        if (t > 0 && at[t] != given[t])
          halves->widen(dtypes[t], t == 1 ? job->length : job->width, given[t], at[t]);
      }
      if (job->kernel) job->kernel(job->cut, at[1], at[2], at[3], at[0]);
      if (!job->kernel) rotate_unevenly(job, at[1], at[2], at[3], at[0]);
      if (at[0] == room) halves->narrow(dtypes[0], job->length, room, given[0]);
    }
  }
}

static wick_status rotary_run(const wick_call *call) {
  wick_tensor starts[4] = {*wick_out(call, 0), *wick_arg_tensor(call, 0), *wick_arg_tensor(call, 1),
                           *wick_arg_tensor(call, 2)};
  const wick_rotary_attributes *halves = call->step->attributes;
  bool has_pairs = call->step->op == &wick_op_rotary_pairs;
  rotary_job job = {.call = call,
                    .kernel = (has_pairs ? wick_f32_rotate_pairs : wick_f32_rotate)[call->cpu->isa],
                    .cut = has_pairs ? wick_size(&starts[2], -1) : halves->cut,
                    .width = wick_size(&starts[2], -1)};
  job.length = has_pairs ? 2 * job.width : job.width;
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
                                .scratch_size = rotary_scratch,
                                .run = rotary_run};

const wick_op wick_op_rotary_pairs = {.names = {"wick::rotary_pairs"},
                                      .signature = "TTT",
                                      .layouts = "CRR",
                                      .shape = pairs_shape,
                                      .scratch_size = rotary_scratch,
                                      .run = rotary_run};
