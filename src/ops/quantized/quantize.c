// The operators that quantize and dequantize. They differ only in how they name their blocks.
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

typedef enum block_kind { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_BLOCK } block_kind;

// A pair of operators, and where their arguments stand. The zero points follow the scales, and
// quant_max follows quant_min. A dequantizing one has its result's dtype last.
typedef struct quantize_form {
  const wick_op *quantize, *dequantize;
  block_kind kind;
  int block_arg, scale_arg, min_arg, dtype_arg;
} quantize_form;

static const quantize_form quantize_forms[] = {
    {&wick_op_quantize, &wick_op_dequantize, PER_TENSOR, 0, 1, 3, 5},
    {&wick_op_xnnpack_quantize, &wick_op_dequantize, PER_TENSOR, 0, 1, 3, 5},
    {&wick_op_quantize_by_tensors, &wick_op_dequantize_by_tensors, PER_TENSOR, 0, 1, 3, 5},
    {&wick_op_quantize_channels, &wick_op_dequantize_channels, PER_CHANNEL, 3, 1, 4, 6},
    {&wick_op_quantize_tokens, &wick_op_dequantize_tokens, PER_TOKEN, 0, 1, 3, 5},
    {&wick_op_quantize_groups, &wick_op_dequantize_groups, PER_GROUP, 6, 1, 3, 5},
    {&wick_op_quantize_blocks, &wick_op_dequantize_blocks, PER_BLOCK, 1, 2, 5, 4},
};

static const quantize_form *form_of(const wick_op *op) {
  for (size_t i = 0; i < WICK_COUNT(quantize_forms); i++) {
    const quantize_form *form = &quantize_forms[i];
    if (op == form->quantize || op == form->dequantize) return form;
  }
  return NULL;
}

bool wick_op_quantizes(const wick_op *op) { return form_of(op) && form_of(op)->quantize == op; }
bool wick_op_dequantizes(const wick_op *op) { return form_of(op) && !wick_op_quantizes(op); }

static wick_status read_block(const wick_call *call, const quantize_form *form, int64_t *block) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  if (form->kind == PER_BLOCK)
    return wick_quantization_read_block(call, form->block_arg, input, block);
  for (int d = 0; d < input->rank; d++) block[d] = wick_max(input->sizes[d], 1);
  if (form->kind == PER_TENSOR) return WICK_OK;
  WICK_TRY(wick_require_rank(call, input, "input", 1, WICK_MAX_RANK - 1));
  if (form->kind == PER_CHANNEL) {
    int axis = 0;
    WICK_TRY(wick_check_dim(call, wick_arg_int(call, form->block_arg), input->rank, &axis));
    block[axis] = 1;
    return WICK_OK;
  }
  int last = input->rank - 1;
  for (int d = 0; d < last; d++) block[d] = 1;
  if (form->kind == PER_TOKEN) return WICK_OK;
  block[last] = wick_min(wick_arg_int(call, form->block_arg), block[last]);
  WICK_REQUIRE(call, block[last] > 0 && input->sizes[last] % block[last] == 0,
               "the group size %" PRId64 " does not divide the rows of shape %s", block[last],
               wick_shape(input).text);
  return WICK_OK;
}

static wick_status read_dtypes(const wick_call *call, const quantize_form *form, bool quantizes,
                               wick_quantization *quantization) {
  wick_dtype given = wick_arg_tensor(call, 0)->dtype;
  quantization->real = quantizes ? given : WICK_FLOAT32;
  WICK_TRY(wick_read_dtype(call, form->dtype_arg, &quantization->stored));
  if (!quantizes) {
    WICK_TRY(wick_read_dtype(call, call->step->args.count - 1, &quantization->real));
    WICK_REQUIRE(call, given == quantization->stored, "the input is %s, but is said to be %s",
                 wick_dtypes[given].name, wick_dtypes[quantization->stored].name);
  }
  return wick_require_dtype(call, quantization->real, WICK_FLOATS);
}

wick_status wick_quantization_read(const wick_call *call, wick_quantization *quantization) {
  const wick_op *op = wick_op_builtin(call->step->op);
  const quantize_form *form = form_of(op);
  const wick_tensor *input = wick_arg_tensor(call, 0);
  *quantization =
      (wick_quantization){.is_per_tensor = form->kind == PER_TENSOR,
                          .adds_then_rounds = form->kind == PER_TOKEN || form->kind == PER_GROUP,
                          .widens_input = form->kind == PER_CHANNEL,
                          .needs_inverse = form->kind == PER_TENSOR && op == form->quantize};
  wick_quantization_read_parameters(call, form->scale_arg, quantization);
  WICK_TRY(read_dtypes(call, form, op == form->quantize, quantization));
  WICK_TRY(wick_quantization_read_range(call, form->min_arg, quantization));
  WICK_TRY(read_block(call, form, quantization->block));
  int64_t count = 1;
  for (int d = 0; d < input->rank; d++) count *= input->sizes[d] / quantization->block[d];
  if (wick_numel(input) == 0) count = wick_numel(&quantization->scales);
  return wick_quantization_check_count(call, quantization, count, input);
}

static wick_status quantize_check(const wick_call *call) {
  wick_quantization quantization;
  WICK_TRY(wick_quantization_read(call, &quantization));
  return wick_quantization_check_constants(call, &quantization);
}

static wick_status quantize_shape(const wick_call *call) {
  wick_quantization quantization;
  WICK_TRY(wick_quantization_read(call, &quantization));
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  out->dtype = wick_dtype_is_float(out->dtype) ? quantization.stored : quantization.real;
  return WICK_OK;
}

static wick_status quantize_run(const wick_call *call) {
  wick_quantization quantization;
  WICK_TRY(wick_quantization_read(call, &quantization));
  WICK_TRY(wick_quantization_check(call, &quantization));
  const wick_tensor *input = wick_arg_tensor(call, 0);
  (input->dtype == quantization.real ? wick_quantize : wick_dequantize)(call, &quantization,
                                                                        wick_out(call, 0), input);
  return WICK_OK;
}

#define QUANTIZE_OP(name, overload, letters, layout_letters)           \
  const wick_op wick_op_##name = {.names = {overload},                 \
                                  .signature = (letters),              \
                                  .layouts = (layout_letters),         \
                                  .shape = quantize_shape,             \
                                  .check_constants = quantize_check,   \
                                  .writes_part = wick_writes_any_part, \
                                  .run = quantize_run}
#define DECOMPOSED(name) "quantized_decomposed::" name

QUANTIZE_OP(quantize, DECOMPOSED("quantize_per_tensor.out"), "TFIIII", NULL);
QUANTIZE_OP(xnnpack_quantize, "wick::xnnpack_quantize", "TFIIII", NULL);
QUANTIZE_OP(dequantize, DECOMPOSED("dequantize_per_tensor.out"), "TFIIIIi", NULL);
QUANTIZE_OP(quantize_by_tensors, DECOMPOSED("quantize_per_tensor.Tensor_out"), "TTTIII", NULL);
QUANTIZE_OP(dequantize_by_tensors, DECOMPOSED("dequantize_per_tensor.Tensor_out"), "TTTIIIi", NULL);
QUANTIZE_OP(quantize_channels, DECOMPOSED("quantize_per_channel.out"), "TTTIIII", "-CC");
QUANTIZE_OP(dequantize_channels, DECOMPOSED("dequantize_per_channel.out"), "TTtIIIIi", "-CC");
QUANTIZE_OP(quantize_tokens, DECOMPOSED("quantize_per_token.out"), "TTTIII", "-CC");
QUANTIZE_OP(dequantize_tokens, DECOMPOSED("dequantize_per_token.out"), "TTTIIII", "-CC");
QUANTIZE_OP(quantize_groups, DECOMPOSED("quantize_per_channel_group.out"), "TTTIIII", "-CC");
QUANTIZE_OP(dequantize_groups, DECOMPOSED("dequantize_per_channel_group.out"), "TTtIIIII", "-CC");
QUANTIZE_OP(quantize_blocks, "torchao::quantize_affine.out", "TLTtIss", "--CC");
QUANTIZE_OP(dequantize_blocks, "torchao::dequantize_affine.out", "TLTtIssI", "--CC");
