// The element-wise operators. Their operands may broadcast in any way, which is more than
// ExecuTorch's kernels take.
#include <math.h>

#include "ops/cortex_m/family.h"

static int32_t least_of(const wick_micro_spec *spec) {
  return spec->is_int16 ? INT16_MIN : INT8_MIN;
}

// Sets the range to all that the dtype holds.
static wick_status read_dtype(const wick_call *call, wick_dtype dtype, bool takes_int16,
                              wick_micro_spec *spec) {
  uint32_t allowed = WICK_DTYPE_BIT(WICK_INT8) | (takes_int16 ? WICK_DTYPE_BIT(WICK_INT16) : 0);
  spec->is_int16 = dtype == WICK_INT16;
  spec->min = least_of(spec);
  spec->max = -1 - spec->min;
  return wick_require_dtype(call, dtype, allowed);
}

static wick_status read_int8(const wick_call *call, int arg, const char *what,
                             const wick_micro_spec *spec, int32_t *q) {
  return wick_cortex_m_int(call, arg, what, least_of(spec), -1 - least_of(spec), q);
}

// Each operand is followed by its zero point, and the output's stands as far behind the second.
static wick_status read_pair(const wick_call *call, wick_micro_job job, int other_arg,
                             wick_cortex_m_layer *layer, wick_tensor *out) {
  const wick_tensor *a = wick_arg_tensor(call, 0), *b = wick_arg_tensor(call, other_arg);
  wick_micro_spec *spec = &layer->spec;
  spec->job = job;
  layer->other = other_arg;
  WICK_TRY(read_dtype(call, a->dtype, job == WICK_MICRO_DIVIDE, spec));
  WICK_TRY(wick_require_same_dtype(call, a, b, "other"));
  WICK_TRY(read_int8(call, 1, "self_zero_point", spec, &spec->input_zero));
  WICK_TRY(read_int8(call, other_arg + 1, "other_zero_point", spec, &spec->other_zero));
  WICK_TRY(read_int8(call, 2 * other_arg, "output_zero_point", spec, &spec->output_zero));
  *out = *a;
  WICK_TRY(wick_broadcast(call, out, b));
  if (wick_same_shape(out, a)) {
    *out = *a;
  } else if (wick_same_shape(out, b)) {
    *out = *b;
  } else {
    for (int d = 0; d < out->rank; d++) out->strides[d] = 0;
  }
  return WICK_OK;
}

wick_status wick_cortex_m_read_add(const wick_call *call, wick_cortex_m_layer *layer,
                                   wick_tensor *out) {
  enum { SELF_FACTOR = 2, OTHER = 4, OTHER_FACTOR = 6, FACTOR = 9, MIN = 11, MAX };
  WICK_TRY(read_pair(call, WICK_MICRO_ADD, OTHER, layer, out));
  WICK_TRY(wick_cortex_m_factor(call, SELF_FACTOR, &layer->spec.input_factor));
  WICK_TRY(wick_cortex_m_factor(call, OTHER_FACTOR, &layer->spec.other_factor));
  WICK_TRY(wick_cortex_m_factor(call, FACTOR, &layer->spec.factor));
  return wick_cortex_m_range(call, MIN, MAX, &layer->spec);
}

enum { PRODUCT_OTHER = 2, PRODUCT_FACTOR = 5 };

wick_status wick_cortex_m_read_mul(const wick_call *call, wick_cortex_m_layer *layer,
                                   wick_tensor *out) {
  WICK_TRY(read_pair(call, WICK_MICRO_MULTIPLY, PRODUCT_OTHER, layer, out));
  return wick_cortex_m_factor(call, PRODUCT_FACTOR, &layer->spec.factor);
}

static wick_status read_scale(const wick_call *call, int arg, float *scale) {
  *scale = (float)wick_arg_real(call, arg);
  WICK_REQUIRE(call, isnormal(*scale) && *scale > 0,
               "the scale is %g, but must be a positive float32", wick_arg_real(call, arg));
  return WICK_OK;
}

wick_status wick_cortex_m_read_div(const wick_call *call, wick_cortex_m_layer *layer,
                                   wick_tensor *out) {
  WICK_TRY(read_pair(call, WICK_MICRO_DIVIDE, PRODUCT_OTHER, layer, out));
  return read_scale(call, PRODUCT_FACTOR, &layer->spec.scale);
}

wick_status wick_cortex_m_read_activation(const wick_call *call, wick_cortex_m_layer *layer,
                                          wick_tensor *out) {
  const wick_tensor *table = wick_arg_tensor(call, 1);
  WICK_TRY(wick_cortex_m_int8(call, 0, "the input", 0, WICK_MAX_RANK));
  WICK_TRY(wick_cortex_m_int8(call, 1, "the table", 1, WICK_MAX_RANK));
  WICK_REQUIRE(call, wick_numel(table) == 256, "the table has shape %s, but needs 256 entries",
               wick_shape(table).text);
  layer->spec.job = WICK_MICRO_LOOKUP;
  layer->spec.weights = table->data;
  *out = *wick_arg_tensor(call, 0);
  return WICK_OK;
}

static wick_status read_quantization(const wick_call *call, wick_micro_spec *spec, int32_t *zero,
                                     wick_dtype *stored) {
  enum { SCALE = 1, ZERO, MIN, MAX, DTYPE };
  WICK_TRY(wick_read_dtype(call, DTYPE, stored));
  WICK_TRY(read_dtype(call, *stored, true, spec));
  WICK_TRY(read_scale(call, SCALE, &spec->scale));
  WICK_TRY(read_int8(call, ZERO, "zero_point", spec, zero));
  WICK_TRY(read_int8(call, MIN, "quant_min", spec, &spec->min));
  return wick_cortex_m_int(call, MAX, "quant_max", spec->min, spec->max, &spec->max);
}

wick_status wick_cortex_m_read_quantize(const wick_call *call, wick_cortex_m_layer *layer,
                                        wick_tensor *out) {
  wick_micro_spec *spec = &layer->spec;
  spec->job = WICK_MICRO_QUANTIZE;
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_DTYPE_BIT(WICK_FLOAT32)));
  WICK_TRY(read_quantization(call, spec, &spec->output_zero, &out->dtype));
  spec->scale = 1 / spec->scale;
  return WICK_OK;
}

wick_status wick_cortex_m_read_dequantize(const wick_call *call, wick_cortex_m_layer *layer,
                                          wick_tensor *out) {
  wick_dtype stored = WICK_INT8;
  layer->spec.job = WICK_MICRO_DEQUANTIZE;
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(read_quantization(call, &layer->spec, &layer->spec.input_zero, &stored));
  WICK_REQUIRE(call, out->dtype == stored, "the input is %s, but is said to be %s",
               wick_dtype_name(out->dtype), wick_dtype_name(stored));
  out->dtype = WICK_FLOAT32;
  return WICK_OK;
}

// `overwrites` also tells wick_cortex_m_elements_scratch which argument is the second operand.
#define ELEMENTWISE_OP(name, overload, kernel, letters, ...)                  \
  CORTEX_M_OP(name, overload, name, elements, kernel, .signature = (letters), \
              .scratch_size = wick_cortex_m_elements_scratch, __VA_ARGS__)

ELEMENTWISE_OP(add, "quantized_add", wick_s8_add, "TIIITIIIIIIII", .overwrites = 1 | 1 << 4);
ELEMENTWISE_OP(mul, "quantized_mul", wick_s8_multiply, "TITIIII", .overwrites = 1 | 1 << 2);
ELEMENTWISE_OP(div, "quantized_div", wick_int_divide, "TITIIF", .overwrites = 1 | 1 << 2);
ELEMENTWISE_OP(activation, "quantized_activation", wick_s8_lookup, "TT", .overwrites = 1,
               .layouts = "-C");
ELEMENTWISE_OP(quantize, "quantize_per_tensor", wick_int_quantize, "TFIIII", .overwrites = 0);
ELEMENTWISE_OP(dequantize, "dequantize_per_tensor", wick_int_dequantize, "TFIIII", .overwrites = 0);
