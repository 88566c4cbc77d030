#include "ops/q8/elementwise.h"

#include <math.h>
#include <string.h>

#include "ops/core/rules.h"

enum { BLOCK_ELEMENTS = 4096, BUFFERED_ELEMENTS = WICK_CHUNK_BYTES / sizeof(float), ROW = 32 };

wick_q8_params wick_q8_params_of(const wick_call *call) {
  double numbers[WICK_STEP_NUMBER_COUNT];
  wick_q8_params step;
  for (size_t i = 0; i < WICK_STEP_NUMBER_COUNT; i++)
    numbers[i] = wick_arg_item(call, call->step->args.count - 1, (int)i)->real;
  memcpy(&step, numbers, sizeof step);
  return step;
}

wick_requantize wick_q8_formula(const wick_call *call) {
  wick_q8_params step = wick_q8_params_of(call);
  wick_dtype dtype = wick_out(call, 0)->dtype;
  bool adds = call->step->op == &wick_op_q8_add;
  return (wick_requantize){.x.dtype = wick_arg_tensor(call, 0)->dtype,
                           .y.dtype = dtype,
                           .addend.dtype = dtype,
                           .params = {.x_zero = (int32_t)step.x_zero,
                                      .y_zero = (int32_t)step.y_zero,
                                      .scale = (float)step.scale,
                                      .min = adds ? -INFINITY : (float)step.min,
                                      .max = adds ? INFINITY : (float)step.max,
                                      .addend_zero = (int32_t)step.addend_zero,
                                      .own_factor = (float)step.own_factor,
                                      .addend_factor = (float)step.addend_factor,
                                      .sum_min = (float)step.min,
                                      .sum_max = (float)step.max,
                                      .sum_shift = (int32_t)step.sum_shift},
                           .rounds = dtype != WICK_FLOAT32,
                           .multiplies = call->step->op == &wick_op_q8_mul};
}

// XNNPACK sums the file's integers as they are, and brings in both zero points before it rounds.
void wick_q8_mean(const wick_q8_params *step, float divisor, wick_requantize *formula) {
  if (step->xnnpack_scale == 0) {
    formula->params.scale /= divisor;
    return;
  }
  float y_zero = (float)step->y_file_zero;
  formula->params.scale *= 1 / divisor;
  formula->params.bias = y_zero - divisor * (float)step->x_file_zero * formula->params.scale;
  formula->params.min += y_zero;
  formula->params.max += y_zero;
  formula->params.x_zero -= (int32_t)step->x_file_zero;
  formula->params.y_zero -= (int32_t)step->y_file_zero;
}

static wick_status q8_shape(const wick_call *call) {
  const wick_tensor *x = wick_arg_tensor(call, WICK_STEP_X);
  wick_tensor *out = wick_out(call, 0), like = *x;
  like.dtype = out->dtype;
  if (wick_arg_given(call, WICK_STEP_ADDEND))
    WICK_TRY(wick_broadcast(call, &like, wick_arg_tensor(call, WICK_STEP_ADDEND)));
  if (!wick_same_shape(&like, x)) wick_tensor_lay_out(&like, NULL);
  *out = like;
  return WICK_OK;
}

typedef struct q8_job {
  wick_walk walk;
  wick_requantize formula;
  wick_isa isa;
} q8_job;

bool wick_walk_has_rows(const wick_walk *walk, int tensor) {
  return walk->sizes[0] == 1 || walk->strides[tensor][0] == wick_dtypes[walk->dtypes[tensor]].size;
}

static void run_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const q8_job *job = context;
  wick_requantize formula = job->formula;
  wick_typed_matrix *sides[] = {&formula.y, &formula.x, &formula.addend};
  wick_buffer buffers[2];
  wick_basic_block block;
  wick_walk_seek(&job->walk, begin, &block);
  for (int64_t i = begin; i < end; i++, wick_walk_next(&job->walk, &block)) {
    bool folds =
        block.rows == 1 && block.columns % ROW == 0;  // the kernel is quickest on many rows
    formula.rows = folds ? block.columns / ROW : block.rows;
    formula.columns = folds ? ROW : block.columns;
    for (int t = 0; t < (job->walk.tensors == 3 ? 3 : 2); t++) {
      wick_patch patch = wick_walk_patch(&job->walk, &block, t), given = patch;
      if (t > 0 && !wick_walk_has_rows(&job->walk, t)) {
        patch = wick_dense_patch(&buffers[t - 1], given.dtype, &given);
        wick_patch_convert(&patch, &given);
      }
      sides[t]->data = patch.data;
      sides[t]->stride = folds ? ROW : patch.row_stride / wick_dtypes[patch.dtype].size;
    }
    wick_requantize_rows[job->isa](&formula);
  }
}

static wick_status q8_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *x = wick_arg_tensor(call, WICK_STEP_X),
                    *addend = wick_arg_tensor_or_null(call, WICK_STEP_ADDEND);
  q8_job job = {.isa = call->cpu->isa, .formula = wick_q8_formula(call)};
  wick_walk_init(&job.walk, (const wick_tensor *[]){out, x, addend}, addend ? 3 : 2);
  bool is_direct =
      wick_walk_has_rows(&job.walk, 1) && (!addend || wick_walk_has_rows(&job.walk, 2));
  wick_walk_set_block(&job.walk, is_direct ? BLOCK_ELEMENTS : BUFFERED_ELEMENTS);
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.walk),
                wick_min(job.walk.block_rows, job.walk.sizes[1]) * job.walk.block_columns / 3,
                run_blocks, &job);
  return WICK_OK;
}

bool wick_writes_rows(const wick_call *call, const wick_tensor *part) {
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){part, wick_arg_tensor(call, WICK_STEP_X)}, 2);
  return wick_walk_has_rows(&walk, 0);
}

#define Q8_OP(name)                                                          \
  {                                                                          \
    .names = {name}, .signature = "TtD", .overwrites = 3, .shape = q8_shape, \
    .writes_part = wick_writes_rows, .run = q8_run                           \
  }

const wick_op wick_op_q8_quantize = Q8_OP("wick::q8_quantize"),
              wick_op_q8_dequantize = Q8_OP("wick::q8_dequantize"),
              wick_op_rescale = Q8_OP("wick::rescale"), wick_op_q8_add = Q8_OP("wick::q8_add"),
              wick_op_q8_mul = Q8_OP("wick::q8_mul"), wick_op_recode = Q8_OP("wick::recode");
