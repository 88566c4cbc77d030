#include "devtools/print_ir.h"

#include <math.h>

#include "backends/backend.h"
#include "backends/cpu/layers/layers.h"
#include "backends/cpu/layers/paired.h"
#include "backends/cpu/layers/repacked_conv.h"
#include "backends/cpu/layers/winograd_1d.h"
#include "ops/fused/attend.h"
#include "ops/fused/elementwise.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"

// clang-format off
#define UNARY(name) [WICK_UNARY_##name] = #name
#define BINARY(name) [WICK_BINARY_##name] = #name
static const char *const unary_names[WICK_UNARY_COUNT] = {
    "CLAMP", UNARY(GELU), UNARY(GELU_TANH), UNARY(HARDSIGMOID), UNARY(HARDSWISH), UNARY(SIGMOID),
    UNARY(LEAKY_RELU),
    UNARY(SILU), UNARY(TANH), UNARY(EXP), UNARY(ABS), UNARY(ERF), UNARY(NEG), UNARY(RECIPROCAL),
    UNARY(RSQRT), UNARY(SQRT), UNARY(SQUARE), UNARY(COS), UNARY(ELU), UNARY(LOG), UNARY(SIN)};
static const char *const binary_names[WICK_BINARY_COUNT] = {
    BINARY(ADD), BINARY(SUB), BINARY(MUL), BINARY(DIV), BINARY(MAX), BINARY(MIN), BINARY(LEAK)};
// clang-format on

static void show(FILE *out, const char *name, double value, double usual) {
  if (value != usual) fprintf(out, " %s=%.9g", name, value);
}
#define SHOW(from, field, usual) show(out, #field, (double)(from)->field, usual)

static void show_axes(FILE *out, const char *name, int32_t d, int32_t h, int32_t w, int32_t usual) {
  if (d != usual)
    fprintf(out, " %s=%" PRId32 "x%" PRId32 "x%" PRId32, name, d, h, w);
  else if (h != usual || w != usual)
    fprintf(out, " %s=%" PRId32 "x%" PRId32, name, h, w);
}
#define SHOW_AXES(axes, field, usual) \
  show_axes(out, #field, (axes)[0].field, (axes)[1].field, (axes)[2].field, usual)

static void print_requantization(FILE *out, const wick_requantization *r) {
  SHOW(r, x_zero, 0), SHOW(r, scale, r->scale ? 1 : 0), SHOW(r, bias, 0);
  SHOW(r, min, -INFINITY), SHOW(r, max, INFINITY), SHOW(r, y_zero, 0), SHOW(r, addend_zero, 0);
  if (r->own_factor == 0 && r->addend_factor == 0) return;
  SHOW(r, own_factor, 0), SHOW(r, addend_factor, 0), SHOW(r, sum_shift, 0);
  SHOW(r, sum_min, -INFINITY), SHOW(r, sum_max, INFINITY);
}

static void print_layer(FILE *out, const wick_layer_params *layer) {
  const wick_layer_types *types = &layer->types;
  if (types->input != WICK_FLOAT32 || types->weight != WICK_FLOAT32) {
    fprintf(out, " input=%s weight=%s sum=%s", wick_dtype_name(types->input),
            wick_dtype_name(types->weight), wick_dtype_name(types->sum));
  }
  SHOW(layer, may_round, 0);
  int32_t unit = layer->axes[2].stride > 0;  // a linear layer has no window
  SHOW_AXES(layer->axes, stride, unit), SHOW_AXES(layer->axes, dilation, unit);
  SHOW_AXES(layer->axes, pad_before, 0), SHOW_AXES(layer->axes, pad_after, 0);
  SHOW_AXES(layer->axes, output_padding, 0), SHOW(layer, groups, 1), SHOW(layer, is_transposed, 0);
  static const char *const modes[] = {"zeros", "reflect", "replicate", "circular"};
  if (layer->pad_mode) fprintf(out, " pad_mode=%s", modes[layer->pad_mode]);
  const wick_input_activation *first = &layer->input_activation;
  if (first->is_given) {
    fprintf(out, " input_function=%s", unary_names[first->function]);
    show(out, "input_min", first->min, -INFINITY), show(out, "input_max", first->max, INFINITY);
    show(out, "input_slope", first->slope, 0);
  }
  SHOW(layer, input_zero, 0), SHOW(layer, weight_zero, 0);
  SHOW(&layer->blocks.format, bits, 0), SHOW(&layer->blocks.format, group_size, 0);
  print_requantization(out, &layer->epilogue);
  if (layer->function) fprintf(out, " function=%s", unary_names[layer->function]);
  SHOW(layer, slope, 0);
}

static void print_group(FILE *out, const wick_layer_group *group) {
  for (int64_t i = 0; i < group->count; i++)
    fputs(" {", out), print_layer(out, &group->layers[i]), fputs(" }", out);
}

static void print_attention(FILE *out, const wick_attention_attributes *attention) {
  static const char *const names[] = {"ADD", "SUB",     "MUL",         "DIV",
                                      "MAX", "FILL_IF", "FILL_UNLESS", "TANH"};
  SHOW(attention, scale, 1);
  for (int i = 0; i < attention->term_count; i++) {
    fprintf(out, " %s", names[attention->terms[i].operation]);
    SHOW(&attention->terms[i], number, 0);
  }
}

static void print_expression(FILE *out, const wick_expression *expression) {
  for (int32_t i = 0; i < expression->length; i++) {
    const wick_expression_instruction *at = &expression->instructions[i];
    if (at->code == WICK_EXPRESSION_PUSH) fprintf(out, " $%d", at->operand);
    if (at->code == WICK_EXPRESSION_BINARY) fprintf(out, " %s", binary_names[at->operand]);
    if (at->code == WICK_EXPRESSION_LOOP)
      fprintf(out, " %s", wick_expression_loops[at->operand].op->names[0]);
    if (at->code == WICK_EXPRESSION_UNARY) {
      SHOW(at, min, -INFINITY), SHOW(at, max, INFINITY);
      fprintf(out, " %s", unary_names[at->operand]);
    }
    if (at->half) fprintf(out, " %s", wick_dtype_name(at->half));
  }
}

#define IS(...) wick_op_is_among(step->op, (const wick_op *const[]){__VA_ARGS__, NULL})

void wick_print_attributes(FILE *out, const wick_step *step) {
  const void *attributes = step->attributes;
  if (!attributes) return;
  fputs(" {", out);
  if (IS(&wick_op_conv_layer, &wick_op_linear_layer, &wick_op_packed_conv, &wick_op_packed_linear,
         &wick_op_blockwise_conv, &wick_op_blockwise_linear, &wick_op_excited_conv,
         &wick_op_clipped_conv, &wick_op_paired_conv, &wick_op_planar_conv,
         &wick_op_transposed_conv)) {
    print_layer(out, attributes);
  } else if (IS(&wick_op_inverted_residual, &wick_op_banded_residual, &wick_op_packed_linears,
                &wick_op_blockwise_linears, &wick_op_paired_linear, &wick_op_repacked_conv)) {
    print_group(out, attributes);
  } else if (IS(&wick_op_winograd)) {
    print_layer(out, attributes), SHOW((const wick_winograd_params *)attributes, tile, 0);
    SHOW((const wick_winograd_params *)attributes, is_compact, 0);
  } else if (IS(&wick_op_winograd_1d)) {
    const wick_winograd_1d_params *params = attributes;
    print_layer(out, attributes), SHOW(params, axis, -1), SHOW(params, points, 0);
  } else if (IS(&wick_op_q8_quantize, &wick_op_q8_dequantize, &wick_op_rescale, &wick_op_q8_add,
                &wick_op_q8_mul, &wick_op_recode, &wick_op_q8_matmul, &wick_op_rescale_channels,
                &wick_op_q8_avg_pool, &wick_op_q8_adaptive_avg_pool,
                &wick_op_q8_upsample_bilinear)) {
    print_requantization(out, &((const wick_q8_attributes *)attributes)->params);
  } else if (IS(&wick_op_elementwise)) {
    print_expression(out, attributes);
  } else if (IS(&wick_op_attention)) {
    print_attention(out, attributes);
  } else {
    fprintf(out, " %" PRIu32 " bytes", step->op->attribute_size);
  }
  fputs(" }", out);
}
