#include "backends/cpu/layers/quantize_rows.h"

#include <math.h>

#include "ops/ops.h"

enum { DEPTH = 1 + WICK_ROWS_ARGS, BITS, ITEM_SIZE, GROUPS };

static void read_rule(const wick_call *call, int first_arg, wick_row_rule *rule) {
  int list = first_arg + WICK_ROWS_RULE;
  rule->min = wick_arg_int_at(call, list, WICK_RULE_MIN);
  rule->max = wick_arg_int_at(call, list, WICK_RULE_MAX);
  rule->stored = (wick_dtype)wick_arg_int_at(call, list, WICK_RULE_STORED);
  rule->is_per_tensor = wick_arg_int_at(call, list, WICK_RULE_PER_TENSOR);
  rule->adds_then_rounds = wick_arg_int_at(call, list, WICK_RULE_ADDS_FIRST);
  rule->rounds_doubles =
      wick_as_tensor(wick_arg(call, first_arg + WICK_ROWS_SCALES)).dtype == WICK_FLOAT64 &&
      !rule->is_per_tensor;
}

wick_status wick_row_quantizer_read(const wick_call *call, int first_arg, int64_t rows,
                                    bool checks_values, wick_row_quantizer *quantizer) {
  wick_quantization *how = &quantizer->how;
  read_rule(call, first_arg, &quantizer->rule);
  wick_quantization_read_parameters(call, first_arg + WICK_ROWS_SCALES, how);
  how->stored = quantizer->rule.stored;
  how->needs_inverse = quantizer->rule.is_per_tensor;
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
  float shift = rule->stored == WICK_UINT8 ? -128 : 0;
  double before = rule->adds_then_rounds ? zero : 0;
  return (wick_row_scale){.rounding = {.scale = isinf((float)scale) ? NAN : (float)scale,
                                       .zero = (float)zero + shift,
                                       .inverse = rule->rounds_doubles  ? 1
                                                  : rule->is_per_tensor ? (float)(1 / scale)
                                                                        : 1 / (float)scale,
                                       .before = rule->rounds_doubles ? 0 : (float)before,
                                       .after = (float)(zero - before) + shift,
                                       .min = (float)rule->min + shift,
                                       .max = (float)rule->max + shift},
                          .inverse = 1 / scale,
                          .before = before};
}

void wick_quantize_scaled_row(wick_isa isa, const wick_row_rule *rule, const wick_row_scale *scale,
                              const float *x, float *room, char *to) {
  if (rule->rounds_doubles) {
    const double whole = 0x1.8p52;  // adding it drops a fraction as rint does, but faster
    for (int64_t i = 0; i < rule->format.groups * rule->format.group_size; i++)
      room[i] = (float)(x[i] * scale->inverse + scale->before + whole - whole);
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

wick_row_rule wick_quantize_rows_rule(const wick_call *call) {
  int64_t groups = wick_arg_int(call, GROUPS);
  wick_row_rule rule = {.format = {.bits = (int)wick_arg_int(call, BITS),
                                   .groups = groups,
                                   .group_size = wick_arg_int(call, DEPTH) / groups},
                        .item_size = (int)wick_arg_int(call, ITEM_SIZE)};
  read_rule(call, 1, &rule);
  return rule;
}

wick_status wick_quantized_rows_shape(const wick_call *call, const wick_row_rule *rule) {
  wick_tensor *out = wick_out(call, 0);
  int64_t depth = rule->format.groups * rule->format.group_size;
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
  job->depth = wick_arg_int(call, DEPTH);
  job->rows = wick_numel(wick_arg_tensor(call, 0)) / job->depth;
  job->quantizer.rule = wick_quantize_rows_rule(call);
  return wick_row_quantizer_read(call, 1, job->rows, checks_values, &job->quantizer);
}

static wick_status rows_shape(const wick_call *call) {
  rows_job job;
  wick_row_rule rule = wick_quantize_rows_rule(call);
  WICK_TRY(wick_quantized_rows_shape(call, &rule));
  return read_rows_job(call, false, &job);
}

static int64_t room_bytes(const wick_call *call) {
  return wick_arg_int(call, DEPTH) * (int64_t)sizeof(float);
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
    wick_quantize_row(&quantizer, row, wick_at(input, row * job->depth), room,
                      wick_at(out, row * wick_size(out, -1)));
  }
}

static wick_status rows_run(const wick_call *call) {
  rows_job job;
  WICK_TRY(read_rows_job(call, true, &job));
  wick_parallel(&call->cpu->threads, job.rows, job.depth / 2 + 100, quantize_rows, &job);
  return WICK_OK;
}

const wick_op wick_op_quantize_rows = {.names = {"wick::quantize_rows"},
                                       .signature = "TAaLIIII",
                                       .layouts = "CCC",
                                       .shape = rows_shape,
                                       .scratch_size = rows_scratch,
                                       .run = rows_run};
