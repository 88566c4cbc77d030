// A 2-D convolution as a product that reads its input where it lies. That input must come padded.
//
// wick::excited_conv is 1x1, and first multiplies its input by a factor for each image and channel,
// as squeeze-and-excitation does.
#include "backends/cpu/layers/gemm.h"

enum { GATE = WICK_LAYER_ARGS };

int64_t wick_pixel_stride(const wick_tensor *t) {
  for (int d = 3; d >= 0; d--) {
    if (d != 1 && t->sizes[d] > 1) return t->strides[d];
  }
  return t->sizes[1];
}

bool wick_layer_writes_part(const wick_call *call, const wick_tensor *part) {
  wick_tensor whole = *part;
  whole.sizes[1] = wick_pixel_stride(part);
  wick_tensor_set_channels_last(&whole);
  return !wick_arg_given(call, WICK_LAYER_RESIDUAL) && whole.sizes[1] >= part->sizes[1] &&
         wick_same_layout(part, &whole);
}

static wick_status conv_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *gate = wick_arg_tensor_or_null(call, GATE);
  wick_layer layer = wick_layer_of(call, 0);
  wick_window window = wick_layer_window(call);
  wick_layer_gemm product =
      wick_conv_gemm(&layer, call->step->packed, &window,
                     wick_arg_tensor(call, WICK_LAYER_INPUT)->data, out->data);
  wick_gemm *whole = &product.whole;
  whole->c_stride = wick_pixel_stride(out);
  product.images.c_stride = whole->rows * whole->c_stride;
  product.excite_scale = gate ? gate->data : NULL;
  bool images_adjoin =
      !gate && !whole->line && product.images.a_stride == whole->rows * whole->a_stride;
  *(images_adjoin ? &whole->rows : &product.images.count) *= out->sizes[0];
  wick_layer_gemms_run(call, &product, 1);
  return WICK_OK;
}

#define CONV                                                   \
  .multiplies = wick_layer_conv_multiplies, WICK_GEMM_PACKING, \
  .writes_early = wick_gemm_writes_early, .run = conv_run

const wick_op wick_op_packed_conv = {.names = {"wick::conv"},
                                     WICK_SINGLE_LAYER,
                                     .layouts = WICK_CONV_LAYOUTS,
                                     .writes_part = wick_layer_writes_part,
                                     .shape = wick_layer_conv_shape,
                                     CONV};

static wick_status gated_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT),
                    *gate = wick_arg_tensor(call, GATE);
  WICK_REQUIRE(
      call,
      gate->sizes[0] == input->sizes[0] && wick_numel(gate) == input->sizes[0] * input->sizes[1],
      "shape %s does not scale the channels of %s", wick_shape(gate).text, wick_shape(input).text);
  return wick_layer_conv_shape(call);
}

static int64_t gated_scratch(const wick_call *call) {
  return wick_gemm_excite_scratch(call, wick_arg_tensor(call, WICK_LAYER_INPUT)->sizes[1]);
}

const wick_op wick_op_excited_conv = {.names = {"wick::excited_conv"},
                                      .signature = WICK_LAYER_SIGNATURE "T",
                                      .attribute_size = sizeof(wick_layer_params),
                                      .layouts = WICK_CONV_LAYOUTS "L",
                                      WICK_LAYER_FIELDS,
                                      .shape = gated_shape,
                                      .scratch_size = gated_scratch,
                                      CONV};
