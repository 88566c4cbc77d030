// XNNPACK's image nodes count dimensions as NHWC and ATen's as NCHW. The permutes between them
// here cost nothing, and the passes cancel them against the exporter's own.
#include "import/xnnpack/xnnpack.h"

#include <math.h>

#include "import/xnnpack/aten.h"
#include "import/xnnpack/quantized.h"
#include "ir/build.h"
#include "ops/ops.h"

typedef struct xnn_call {
  const wick_import *import;
  wick_graph *graph;
  const wick_xnn_node *node;
  const wick_op *op;          // from the table below
  wick_ir_value *in[5];       // None where absent
  wick_ir_value **ir_values;  // of the blob's values, for a node's second output
} xnn_call;

// Adds the node's own operator, which a user may have replaced.
#define ADD_ATEN(call, ...)                                                                     \
  wick_import_aten((call)->import, (call)->graph, (call)->op, (wick_ir_value *[]){__VA_ARGS__}, \
                   WICK_COUNT(((wick_ir_value *[]){__VA_ARGS__})))

static wick_ir_value *refuse(const xnn_call *call, const char *cause) {
  wick_graph *graph = call->graph;
  wick_graph_note(graph, WICK_FAIL_DAMAGED(wick_graph_error(graph), "instruction %d (%s): %s",
                                           (int)graph->instruction, graph->name, cause));
  return NULL;
}

static wick_ir_value *permute4(const xnn_call *call, wick_ir_value *ir_value, const int order[4]) {
  if (ir_value && wick_ir_tensor(ir_value)->rank != 4) return refuse(call, "a tensor is not 4-D");
  return wick_graph_permute(call->graph, ir_value, order);
}

// The passes keep images in this form, so it needs an origin for runs to be compared by.
static wick_ir_value *to_nchw(const xnn_call *call, wick_ir_value *ir_value) {
  wick_ir_value *image = permute4(call, ir_value, (const int[]){0, 3, 1, 2});
  if (image && ir_value->origin) image->origin = ++call->graph->origin_count;
  return image;
}
static wick_ir_value *to_nhwc(const xnn_call *call, wick_ir_value *ir_value) {
  return permute4(call, ir_value, (const int[]){0, 2, 3, 1});
}

static wick_ir_value *pair(const xnn_call *call, int index) {
  return wick_graph_ints(call->graph, call->node->integers + index, 2);
}

static wick_ir_value *padding(const xnn_call *call) {
  const int64_t *amounts = call->node->integers;
  return WICK_INTS(call->graph, amounts[WICK_XNN_PAD_TOP], amounts[WICK_XNN_PAD_LEFT],
                   amounts[WICK_XNN_PAD_BOTTOM], amounts[WICK_XNN_PAD_RIGHT]);
}

static wick_ir_value *import_plain(const xnn_call *call) {
  wick_ir_value *args[] = {call->in[0], call->in[1]};
  return wick_import_aten(call->import, call->graph, call->op, args, call->node->input_count);
}

static wick_ir_value *import_identity(const xnn_call *call) { return call->in[0]; }

static wick_ir_value *import_add(const xnn_call *call) {
  return ADD_ATEN(call, call->in[0], call->in[1], wick_graph_int(call->graph, 1));
}

static wick_ir_value *import_gelu(const xnn_call *call) {
  wick_operand form = {.kind = WICK_STRING,
                       .string = call->node->kind == WICK_XNN_Gelu ? "none" : "tanh"};
  return ADD_ATEN(call, call->in[0], wick_graph_literal(call->graph, form));
}

static wick_ir_value *import_square(const xnn_call *call) {
  return ADD_ATEN(call, call->in[0], call->in[0]);
}

static wick_ir_value *import_leaky_relu(const xnn_call *call) {
  return ADD_ATEN(call, call->in[0], wick_graph_real(call->graph, call->node->real));
}

static wick_ir_value *import_elu(const xnn_call *call) {
  wick_ir_value *one = wick_graph_int(call->graph, 1);
  return ADD_ATEN(call, call->in[0], wick_graph_real(call->graph, call->node->real), one, one);
}

static wick_ir_value *import_softmax(const xnn_call *call) {
  return ADD_ATEN(call, call->in[0], wick_graph_int(call->graph, -1),
                  wick_graph_int(call->graph, false));
}

// A half-precision graph keeps some of its weights and biases in float32.
static wick_ir_value *parameter(const xnn_call *call, int index) {
  wick_ir_value *ir_value = call->in[index];
  if (ir_value->operand.kind == WICK_NONE) return ir_value;
  return wick_graph_cast(call->graph, ir_value, wick_ir_tensor(call->in[0])->dtype);
}

static wick_ir_value *import_prelu(const xnn_call *call) {
  return ADD_ATEN(call, call->in[0], parameter(call, 1));
}

static wick_ir_value *transposed(const xnn_call *call, wick_ir_value *matrices) {
  if (!matrices) return NULL;
  int order[WICK_MAX_RANK], rank = wick_ir_tensor(matrices)->rank;
  if (rank < 2) return refuse(call, "the second matrix is not one");
  for (int d = 0; d < rank; d++) order[d] = d < rank - 2 ? d : 2 * rank - 3 - d;
  return wick_graph_permute(call->graph, matrices, order);
}

static wick_ir_value *import_product(const xnn_call *call) {
  wick_ir_value *right = parameter(call, 1);
  if (call->node->flags & WICK_XNN_FLAG_TRANSPOSED) right = transposed(call, right);
  if (call->op == &wick_op_matmul) return ADD_ATEN(call, call->in[0], right);
  return ADD_ATEN(call, call->in[0], right, parameter(call, 2));
}

// As PyTorch's attention has it: a row that is wholly masked gives zeros.
static wick_ir_value *guarded_softmax(wick_graph *graph, wick_ir_value *scores) {
  wick_ir_value *last = wick_graph_int(graph, -1);
  wick_ir_value *zero = wick_graph_constant(graph, &(wick_tensor){.dtype = WICK_FLOAT32});
  if (zero) *(float *)wick_ir_tensor(zero)->data = 0;
  wick_ir_value *masked = WICK_ADD(graph, &wick_op_eq, scores, wick_graph_real(graph, -INFINITY));
  wick_ir_value *some = WICK_ADD(graph, &wick_op_any, WICK_ADD(graph, &wick_op_logical_not, masked),
                                 last, wick_graph_int(graph, true));
  return WICK_ADD(graph, &wick_op_where, WICK_ADD(graph, &wick_op_logical_not, some), zero,
                  WICK_ADD(graph, &wick_op_softmax, scores, last, wick_graph_int(graph, false)));
}

// In float32, and in the form that the passes fuse. The scale has a factor for each channel. Keys
// and values that lack the dimension of the heads serve them all.
static wick_ir_value *import_attention(const xnn_call *call) {
  enum { QUERIES, KEYS, VALUES, SCALE, MASK, COUNT };
  wick_graph *graph = call->graph;
  wick_ir_value *in[COUNT];
  for (int i = 0; i < COUNT; i++) {
    in[i] = wick_graph_cast(graph, call->in[i], WICK_FLOAT32);
    if ((i == KEYS || i == VALUES) &&
        wick_ir_tensor(call->in[i])->rank < wick_ir_tensor(call->in[QUERIES])->rank)
      in[i] = WICK_ADD(graph, &wick_op_unsqueeze, in[i], wick_graph_int(graph, -3));
  }
  wick_ir_value *scores =
      WICK_ADD(graph, call->op, WICK_ADD(graph, &wick_op_mul, in[QUERIES], in[SCALE]),
               transposed(call, in[KEYS]));
  scores = WICK_ADD(graph, &wick_op_add, scores, in[MASK], wick_graph_int(graph, 1));
  return WICK_ADD(graph, call->op, guarded_softmax(graph, scores), in[VALUES]);
}

// From [groups * outputs, height, width, inputs] to [groups * inputs, outputs, height, width].
static wick_ir_value *transposed_weight(const xnn_call *call, wick_ir_value *weight) {
  wick_graph *graph = call->graph;
  const int64_t *n = call->node->integers;
  int64_t height = n[WICK_XNN_KERNEL], width = n[WICK_XNN_KERNEL + 1],
          outputs = n[WICK_XNN_GROUP_OUTPUTS];
  weight = WICK_ADD(
      graph, &wick_op_view, weight,
      WICK_INTS(graph, n[WICK_XNN_GROUPS], outputs, height, width, n[WICK_XNN_GROUP_INPUTS]));
  weight = wick_graph_permute(graph, weight, (const int[]){0, 4, 1, 2, 3});
  return WICK_ADD(graph, &wick_op_view, weight, WICK_INTS(graph, -1, outputs, height, width));
}

static wick_ir_value *import_convolution(const xnn_call *call) {
  wick_graph *graph = call->graph;
  wick_xnn_kind kind = call->node->kind;
  wick_ir_value *weight = parameter(call, 1);
  weight = kind == WICK_XNN_Conv2d            ? to_nchw(call, weight)
           : kind == WICK_XNN_DepthwiseConv2d ? permute4(call, weight, (const int[]){3, 0, 1, 2})
                                              : transposed_weight(call, weight);
  wick_ir_value *input = to_nchw(call, call->in[0]), *bias = parameter(call, 2);
  return to_nhwc(call, ADD_ATEN(call, input, weight, bias, pair(call, WICK_XNN_STRIDE),
                                padding(call), pair(call, WICK_XNN_DILATION),
                                wick_graph_int(graph, kind == WICK_XNN_ConvTranspose2d),
                                pair(call, WICK_XNN_ADJUSTMENT),
                                wick_graph_int(graph, call->node->integers[WICK_XNN_GROUPS])));
}

static wick_ir_value *import_pool(const xnn_call *call) {
  wick_graph *graph = call->graph;
  bool is_max = call->op == &wick_op_max_pool2d;
  wick_ir_value *no = wick_graph_int(graph, false);
  wick_ir_value *args[] = {to_nchw(call, call->in[0]),
                           pair(call, WICK_XNN_KERNEL),
                           pair(call, WICK_XNN_STRIDE),
                           padding(call),
                           is_max ? pair(call, WICK_XNN_DILATION) : no,
                           no,
                           wick_graph_none(graph)};
  return to_nhwc(call, wick_import_aten(call->import, graph, call->op, args, is_max ? 6 : 7));
}

// Its windows do not overlap.
static wick_ir_value *import_argmax_pool(const xnn_call *call) {
  wick_graph *graph = call->graph;
  wick_ir_value *kernel = pair(call, WICK_XNN_KERNEL), *outs[2] = {NULL};
  wick_ir_value *args[] = {
      to_nchw(call, call->in[0]),  kernel, kernel, padding(call), WICK_INTS(graph, 1),
      wick_graph_int(graph, false)};
  wick_dtype dtypes[] = {wick_ir_tensor(call->in[0])->dtype, WICK_INT64};
  if (!wick_graph_call(graph, call->op, args, WICK_COUNT(args), dtypes, 2, outs)) return NULL;
  call->ir_values[call->node->outputs[1]] = to_nhwc(call, outs[1]);
  return to_nhwc(call, outs[0]);
}

static wick_ir_value *import_global_pool(const xnn_call *call) {
  wick_graph *graph = call->graph;
  return ADD_ATEN(call, call->in[0], WICK_INTS(graph, -3, -2),
                  wick_graph_int(graph, (call->node->flags & WICK_XNN_FLAG_KEEP_DIMS) != 0),
                  wick_graph_none(graph));
}

static wick_ir_value *import_resize(const xnn_call *call) {
  wick_graph *graph = call->graph;
  bool aligns_corners = call->node->flags & WICK_XNN_FLAG_ALIGN_CORNERS;
  return to_nhwc(call, ADD_ATEN(call, to_nchw(call, call->in[0]), pair(call, 0),
                                wick_graph_int(graph, aligns_corners), wick_graph_none(graph)));
}

// For a transpose, or a reshape, in which 0 marks the size to infer.
static wick_ir_value *import_with_list(const xnn_call *call) {
  wick_xnn_list list = call->node->lists[0];
  for (size_t d = 0; call->op == &wick_op_view && d < list.count; d++) {
    if (list.at[d] == 0) list.at[d] = -1;
  }
  return ADD_ATEN(call, call->in[0], wick_graph_ints(call->graph, list.at, list.count));
}

static wick_ir_value *import_pad(const xnn_call *call) {
  const wick_xnn_list *lists = call->node->lists;
  int64_t amounts[2 * WICK_XNN_MAX_RANK];
  size_t rank = lists[0].count;
  if (lists[1].count != rank) return refuse(call, "its lists differ in length");
  for (size_t i = 0; i < 2 * rank; i++) amounts[i] = lists[i % 2].at[rank - 1 - i / 2];
  return ADD_ATEN(call, call->in[0], wick_graph_ints(call->graph, amounts, 2 * rank),
                  wick_graph_real(call->graph, call->node->real));
}

static wick_ir_value *import_slice(const xnn_call *call) {
  wick_graph *graph = call->graph;
  const wick_xnn_list *offsets = &call->node->lists[0], *sizes = &call->node->lists[1];
  if (offsets->count != sizes->count) return refuse(call, "its lists differ in length");
  wick_ir_value *ir_value = call->in[0];
  for (size_t d = 0; d < offsets->count; d++) {
    ir_value = ADD_ATEN(
        call, ir_value, wick_graph_int(graph, (int64_t)d), wick_graph_int(graph, offsets->at[d]),
        wick_graph_int(graph, offsets->at[d] + sizes->at[d]), wick_graph_int(graph, 1));
  }
  return ir_value;
}

static wick_ir_value *import_concatenate(const xnn_call *call) {
  wick_graph *graph = call->graph;
  return ADD_ATEN(call, wick_graph_list(graph, call->in, call->node->input_count),
                  wick_graph_int(graph, call->node->integers[0]));
}

static const struct {
  wick_ir_value *(*import)(const xnn_call *call);
  const wick_op *op;
} importers[WICK_XNN_KIND_COUNT] = {
    [WICK_XNN_Abs] = {import_plain, &wick_op_abs},
    [WICK_XNN_Add] = {import_add, &wick_op_add},
    [WICK_XNN_ApproxGelu] = {import_gelu, &wick_op_gelu},
    [WICK_XNN_ArgMaxPooling2d] = {import_argmax_pool, &wick_op_argmax_pool2d},
    [WICK_XNN_AvgPooling2d] = {import_pool, &wick_op_avg_pool2d},
    [WICK_XNN_BatchMatrixMultiply] = {import_product, &wick_op_matmul},
    [WICK_XNN_Ceiling] = {import_plain, &wick_op_ceil},
    [WICK_XNN_Clamp] = {import_identity, NULL},
    [WICK_XNN_Concatenate2] = {import_concatenate, &wick_op_cat},
    [WICK_XNN_Concatenate3] = {import_concatenate, &wick_op_cat},
    [WICK_XNN_Concatenate4] = {import_concatenate, &wick_op_cat},
    [WICK_XNN_Concatenate5] = {import_concatenate, &wick_op_cat},
    [WICK_XNN_Conv2d] = {import_convolution, &wick_op_convolution},
    [WICK_XNN_ConvTranspose2d] = {import_convolution, &wick_op_convolution},
    [WICK_XNN_Convert] = {import_identity, NULL},
    [WICK_XNN_Copy] = {import_identity, NULL},
    [WICK_XNN_Cos] = {import_plain, &wick_op_cos},
    [WICK_XNN_DepthwiseConv2d] = {import_convolution, &wick_op_convolution},
    [WICK_XNN_Div] = {import_plain, &wick_op_div},
    [WICK_XNN_ELU] = {import_elu, &wick_op_elu},
    [WICK_XNN_Exp] = {import_plain, &wick_op_exp},
    [WICK_XNN_Floor] = {import_plain, &wick_op_floor},
    [WICK_XNN_FullyConnected] = {import_product, &wick_op_linear},
    [WICK_XNN_Gelu] = {import_gelu, &wick_op_gelu},
    [WICK_XNN_GlobalAvgPooling2d] = {import_global_pool, &wick_op_mean},
    [WICK_XNN_Hardswish] = {import_plain, &wick_op_hardswish},
    [WICK_XNN_LeakyReLU] = {import_leaky_relu, &wick_op_leaky_relu},
    [WICK_XNN_Log] = {import_plain, &wick_op_log},
    [WICK_XNN_MaxPooling2d] = {import_pool, &wick_op_max_pool2d},
    [WICK_XNN_Maximum] = {import_plain, &wick_op_maximum},
    [WICK_XNN_Minimum] = {import_plain, &wick_op_minimum},
    [WICK_XNN_Multiply] = {import_plain, &wick_op_mul},
    [WICK_XNN_Negate] = {import_plain, &wick_op_neg},
    [WICK_XNN_PReLU] = {import_prelu, &wick_op_prelu},
    [WICK_XNN_ReciprocalSquareRoot] = {import_plain, &wick_op_rsqrt},
    [WICK_XNN_ScaledDotProductAttention] = {import_attention, &wick_op_matmul},
    [WICK_XNN_Sigmoid] = {import_plain, &wick_op_sigmoid},
    [WICK_XNN_Sin] = {import_plain, &wick_op_sin},
    [WICK_XNN_Softmax] = {import_softmax, &wick_op_softmax},
    [WICK_XNN_SquareRoot] = {import_plain, &wick_op_sqrt},
    [WICK_XNN_Square] = {import_square, &wick_op_mul},
    [WICK_XNN_StaticConstantPad] = {import_pad, &wick_op_pad},
    [WICK_XNN_StaticReshape] = {import_with_list, &wick_op_view},
    [WICK_XNN_StaticResizeBilinear2D] = {import_resize, &wick_op_upsample_bilinear2d},
    [WICK_XNN_StaticSlice] = {import_slice, &wick_op_slice},
    [WICK_XNN_StaticTranspose] = {import_with_list, &wick_op_permute},
    [WICK_XNN_Subtract] = {import_add, &wick_op_sub},
    [WICK_XNN_Tanh] = {import_plain, &wick_op_tanh},
};

bool wick_import_xnn_has(wick_xnn_kind kind) { return importers[kind].import != NULL; }

static wick_ir_value *read_value(const wick_import *import, const xnn_call *call,
                                 const wick_xnn_value *value) {
  if (!value->is_constant) return refuse(call, "it reads a value that nothing has written");
  return wick_import_xnn_constant(import, call->graph, value);
}

wick_status wick_import_xnn(const wick_import *import, const wick_xnn *xnn, wick_graph *graph,
                            wick_ir_value **ir_values) {
  for (size_t n = 0; n < xnn->node_count; n++) {
    const wick_xnn_node *node = &xnn->nodes[n];
    xnn_call call = {import, graph, node, importers[node->kind].op, {NULL}, ir_values};
    graph->name = wick_xnn_name(node->kind);
    for (size_t i = 0; i < node->input_count; i++) {
      int32_t id = node->inputs[i];
      if (id >= 0 && !ir_values[id]) ir_values[id] = read_value(import, &call, &xnn->values[id]);
      call.in[i] = id >= 0 ? wick_import_dequantize(import, graph, &xnn->values[id], ir_values[id])
                           : wick_graph_none(graph);
      WICK_TRY(graph->status);
    }
    wick_ir_value *out = importers[node->kind].import(&call);
    if (node->has_clamp) out = wick_import_clamp(import, graph, out, node->min, node->max);
    // A blob has no datatype for int64, so it declares indices as something else.
    bool is_indices = out && wick_ir_tensor(out)->dtype == WICK_INT64;
    ir_values[node->outputs[0]] = is_indices ? out : wick_import_quantize(graph, xnn, node, out);
    WICK_TRY(graph->status);
    ir_values[node->outputs[0]]->origin = ++graph->origin_count;
  }
  return WICK_OK;
}
