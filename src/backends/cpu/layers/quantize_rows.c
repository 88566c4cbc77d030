#include "backends/cpu/layers/quantize_rows.h"

#include <math.h>

#include "kernels/vector/cast.h"

wick_row_rule wick_layer_row_rule(const wick_layer *layer) {
  const wick_layer_blocks *blocks = &layer->params->blocks;
  return (wick_row_rule){
      .format = {.groups = blocks->format.groups,
                 .group_size = blocks->format.group_size,
                 .bits = blocks->format.bits},
      .rounding = blocks->rounding,
      .stored = layer->params->types.input,
      .item_size = wick_blockwise_item_size(layer->call->cpu->dot, blocks->format.bits)};
}

wick_status wick_row_quantizer_read(const wick_call *call, int scales_arg, int64_t rows,
                                    bool checks_values, wick_row_quantizer *quantizer) {
  wick_quantization *how = &quantizer->how;
  wick_quantization_read_parameters(call, scales_arg, how);
  how->stored = quantizer->rule.stored;
  how->needs_inverse = quantizer->rule.rounding.is_per_tensor;
  quantizer->row_end = 0;
  quantizer->isa = call->cpu->isa;
  int64_t scales = wick_numel(&how->scales), zero_points = wick_numel(&how->zero_points);
  if (rows == 0) return WICK_OK;
  WICK_REQUIRE(call,
               scales > 0 && rows % scales == 0 && (zero_points == scales || zero_points == 1),
               "%" PRId64 " scales and %" PRId64 " zero points do not fit %" PRId64 " rows", scales,
               zero_points, rows);
  quantizer->rows_per_scale = rows / scales;
  return checks_values ? wick_quantization_check(call, how) : WICK_OK;
}

// With an infinite scale, each finite element becomes 0 times infinity, and so each sum is NaN.
wick_row_scale wick_row_scale_of(const wick_row_rule *rule, double scale, double zero) {
  const wick_input_rounding *how = &rule->rounding;
  float shift = rule->stored == WICK_UINT8 ? -128 : 0;
  double before = how->adds_then_rounds ? zero : 0;
  if (how->half) scale = wick_round_to(how->half, (float)scale);
  double inverse = how->half ? wick_round_to(how->half, 1 / (float)scale) : 1 / scale;
  return (wick_row_scale){.rounding = {.scale = isinf((float)scale) ? NAN : (float)scale,
                                       .zero = (float)zero + shift,
                                       .inverse = how->rounds_doubles || how->half ? 1
                                                  : how->is_per_tensor ? (float)(1 / scale)
                                                                       : 1 / (float)scale,
                                       .before = how->rounds_doubles ? 0 : (float)before,
                                       .after = (float)(zero - before) + shift,
                                       .min = (float)how->min + shift,
                                       .max = (float)how->max + shift},
                          .inverse = inverse,
                          .before = before,
                          .zero = zero};
}

const float *wick_row_of_floats(wick_isa isa, const wick_tensor *t, int64_t row, float *room) {
  int64_t length = wick_size(t, -1);
  if (t->dtype == WICK_FLOAT32) return wick_at(t, row * length);
  wick_halves[isa]->widen(t->dtype, length, wick_at(t, row * length), room);
  return room;
}

// The inverse of a tiny float16 is infinite. It makes NaNs of zeros, whose integer is then 0.
static void scale_as_halves(wick_isa isa, const wick_row_rule *rule, const wick_row_scale *scale,
                            const float *x, float *y) {
  int64_t depth = wick_blockwise_depth(&rule->format);
  float inverse = (float)scale->inverse;
  for (int64_t i = 0; i < depth; i++) y[i] = x[i] * inverse;
  for (int64_t i = 0; isinf(inverse) && i < depth; i++) {
    if (isnan(y[i])) y[i] = (float)-scale->zero;
  }
  if (rule->rounding.rounds_products) wick_halves[isa]->round(rule->rounding.half, depth, y, y);
}

void wick_quantize_scaled_row(wick_isa isa, const wick_row_rule *rule, const wick_row_scale *scale,
                              const float *x, float *room, char *to) {
  if (rule->rounding.rounds_doubles) {
    const double whole = 0x1.8p52;  // adding it drops a fraction as rint does, but faster
    for (int64_t i = 0; i < wick_blockwise_depth(&rule->format); i++)
      room[i] = (float)(x[i] * scale->inverse + scale->before + whole - whole);
    x = room;
  } else if (rule->rounding.half) {
    scale_as_halves(isa, rule, scale, x, room);
    x = room;
  }
  wick_blockwise_quantize[isa](&rule->format, rule->item_size, &scale->rounding, x, to);
}

void wick_quantize_row(wick_row_quantizer *quantizer, int64_t row, const float *x, float *room,
                       char *to) {
  if (row >= quantizer->row_end) {
    const wick_quantization *how = &quantizer->how;
    int64_t index = row / quantizer->rows_per_scale;
    quantizer->row_end = (index + 1) * quantizer->rows_per_scale;
    quantizer->scale = wick_row_scale_of(
        &quantizer->rule, wick_load_real(&how->scales, index),
        wick_load_real(&how->zero_points, wick_numel(&how->zero_points) > 1 ? index : 0));
  }
  wick_quantize_scaled_row(quantizer->isa, &quantizer->rule, &quantizer->scale, x, room, to);
}

wick_status wick_quantized_rows_shape(const wick_call *call) {
  const wick_row_rule *rule = call->step->attributes;
  wick_tensor *out = wick_out(call, 0);
  int64_t depth = wick_blockwise_depth(&rule->format);
  *out = *wick_arg_tensor(call, 0);
  WICK_REQUIRE(call, wick_size(out, -1) == depth,
               "the input has %" PRId64 " channels, but the weight needs %" PRId64,
               wick_size(out, -1), depth);
  out->dtype = WICK_INT8;
  out->sizes[out->rank - 1] = wick_blockwise_row_bytes(&rule->format, rule->item_size);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

typedef struct rows_job {
  const wick_call *call;
  wick_row_quantizer quantizer;
  int64_t rows, depth;
} rows_job;

static wick_status read_rows_job(const wick_call *call, bool checks_values, rows_job *job) {
  job->call = call;
  job->quantizer.rule = *(const wick_row_rule *)call->step->attributes;
  job->depth = wick_blockwise_depth(&job->quantizer.rule.format);
  job->rows = wick_numel(wick_arg_tensor(call, 0)) / job->depth;
  return wick_row_quantizer_read(call, WICK_ROWS_SCALES, job->rows, checks_values, &job->quantizer);
}

static wick_status rows_shape(const wick_call *call) {
  rows_job job;
  WICK_TRY(wick_quantized_rows_shape(call));
  return read_rows_job(call, false, &job);
}

static int64_t room_bytes(const wick_call *call) {
  return wick_size(wick_arg_tensor(call, WICK_ROWS_INPUT), -1) * (int64_t)sizeof(float);
}

static int64_t rows_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, room_bytes(call));
}

static void quantize_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  const rows_job *job = context;
  const wick_tensor *input = wick_arg_tensor(job->call, 0), *out = wick_out(job->call, 0);
  float *room = wick_worker_scratch(job->call, room_bytes(job->call), worker);
  wick_row_quantizer quantizer = job->quantizer;
  for (int64_t row = begin; row < end; row++) {
    wick_quantize_row(&quantizer, row, wick_row_of_floats(quantizer.isa, input, row, room), room,
                      wick_at(out, row * wick_size(out, -1)));
  }
}

static wick_status rows_run(const wick_call *call) {
  rows_job job;
  WICK_TRY(read_rows_job(call, true, &job));
  return wick_run_parallel(call, job.rows, job.depth / 2 + 100, quantize_rows, &job);
}

const wick_op wick_op_quantize_rows = {.names = {"wick::quantize_rows"},
                                       .signature = "TAa",
                                       .attribute_size = sizeof(wick_row_rule),
                                       .layouts = "CCC",
                                       .shape = rows_shape,
                                       .scratch_size = rows_scratch,
                                       .run = rows_run};
