// Rows of a quantized table, which is read where it lies. A byte holds one element, or two plus 8
// with the first in its high bits, or four plus 2 with the first in its lowest bits. The table of
// wick::embedding_int4 is packed as wick::unpack_int4 reads it, so that a linear layer can share
// it.
#include "ops/index/indexing.h"
#include "ops/ops.h"
#include "ops/quantized/quantization.h"

enum { TABLE, TABLE_SCALES, TABLE_INDICES = 5, TABLE_OUT_DTYPE };

static int64_t elements_per_byte(const wick_call *call) {
  const wick_op *op = wick_op_builtin(call->step->op);
  if (op == &wick_op_embedding_2bit || op == &wick_op_embedding_2bit_as) return 4;
  return op == &wick_op_embedding_byte || op == &wick_op_embedding_byte_as ? 1 : 2;
}

static int64_t table_columns(const wick_call *call) {
  return wick_arg_tensor(call, TABLE)->sizes[1] * elements_per_byte(call);
}

static wick_quantization table_quantization(const wick_call *call) {
  wick_quantization quantization = {
      .stored = elements_per_byte(call) > 1 ? WICK_INT8 : wick_arg_tensor(call, TABLE)->dtype,
      .real = wick_out(call, 0)->dtype};
  wick_quantization_read_parameters(call, TABLE_SCALES, &quantization);
  return quantization;
}

static wick_status quantized_embedding_shape(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE);
  const wick_tensor *indices = wick_arg_tensor(call, TABLE_INDICES);
  WICK_TRY(wick_require_rank(call, table, "weight", 2, 2));
  WICK_TRY(wick_require_dtype(call, table->dtype,
                              WICK_DTYPE_BIT(WICK_INT8) | WICK_DTYPE_BIT(WICK_UINT8)));
  WICK_TRY(wick_require_rank(call, indices, "indices", 0, WICK_MAX_RANK - 1));
  WICK_TRY(wick_require_indices(call, indices));
  WICK_TRY(wick_require_indexable(call, indices, 0, table->sizes[0]));
  wick_quantization quantization = table_quantization(call);
  wick_tensor whole = {.rank = 2, .sizes = {table->sizes[0], table_columns(call)}};
  int64_t groups = 0;
  WICK_TRY(wick_quantization_count_groups(call, &quantization, &whole, &groups));
  WICK_REQUIRE(call, whole.sizes[1] % groups == 0,
               "%" PRId64 " groups do not divide the rows of a weight of shape %s", groups,
               wick_shape(&whole).text);

  wick_tensor *out = wick_out(call, 0);
  wick_dtype dtype = wick_dtype_is_float(out->dtype) ? out->dtype : quantization.scales.dtype;
  WICK_TRY(wick_read_dtype(call, TABLE_OUT_DTYPE, &dtype));
  *out = *indices;
  out->dtype = dtype;
  out->sizes[out->rank++] = whole.sizes[1];
  if (wick_tensor_fits(out)) wick_tensor_lay_out(out, NULL);
  return wick_require_dtype(call, dtype, WICK_FLOATS);
}

static wick_status quantized_embedding_check(const wick_call *call) {
  wick_quantization quantization = table_quantization(call);
  return wick_quantization_check_constants(call, &quantization);
}

static void unpack_row(const uint8_t *bytes, int64_t per_byte, bool starts_low, int64_t count,
                       int8_t *values) {
  for (int64_t i = 0; i < count; i++) {
    values[i] = (int8_t)(per_byte == 2 ? (bytes[i / 2] >> (i % 2 == starts_low ? 4 : 0) & 15) - 8
                                       : (bytes[i / 4] >> (i % 4 * 2) & 3) - 2);
  }
}

static wick_tensor dense_vector(void *data, wick_dtype dtype, int64_t size) {
  return (wick_tensor){.data = data, .dtype = dtype, .rank = 1, .sizes = {size}, .strides = {1}};
}

static wick_status quantized_embedding_run(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE), *out = wick_out(call, 0);
  const wick_tensor *indices = wick_arg_tensor(call, TABLE_INDICES);
  WICK_TRY(wick_check_indices(call, indices, 0, 0, table->sizes[0]));
  const wick_quantization all = table_quantization(call);
  wick_quantization one = all;
  int64_t per_byte = elements_per_byte(call), columns = table_columns(call);
  int64_t groups = wick_numel(&all.scales) / table->sizes[0];
  bool starts_low = call->step->op == &wick_op_embedding_int4;
  one.block[0] = columns / groups;
  for (int64_t i = 0, count = wick_numel(indices); i < count; i++) {
    int64_t row = wick_load_index(wick_at(indices, wick_offset_of(indices, i)), indices->dtype);
    one.scales = dense_vector(wick_at(&all.scales, row * groups), all.scales.dtype, groups);
    if (wick_numel(&all.zero_points) > 1) {
      one.zero_points =
          dense_vector(wick_at(&all.zero_points, row * groups), all.zero_points.dtype, groups);
    }
    WICK_TRY(wick_quantization_check(call, &one));
    void *bytes = wick_at(table, row * table->strides[0]);
    if (per_byte > 1) unpack_row(bytes, per_byte, starts_low, columns, call->scratch);
    wick_tensor from = dense_vector(per_byte > 1 ? call->scratch : bytes, all.stored, columns);
    wick_tensor to = dense_vector(wick_at(out, i * columns), out->dtype, columns);
    wick_dequantize(call, &one, &to, &from);
  }
  return WICK_OK;
}

#define EMBEDDING_OP(name, overload, letters)                                   \
  const wick_op wick_op_##name = {.names = {overload},                          \
                                  .signature = (letters),                       \
                                  .layouts = "RCC",                             \
                                  .shape = quantized_embedding_shape,           \
                                  .check_constants = quantized_embedding_check, \
                                  .scratch_size = table_columns,                \
                                  .run = quantized_embedding_run}

EMBEDDING_OP(embedding_byte, "quantized_decomposed::embedding_byte.out", "TTtIIT");
EMBEDDING_OP(embedding_byte_as, "quantized_decomposed::embedding_byte.dtype_out", "TTtIITi");
EMBEDDING_OP(embedding_4bit, "quantized_decomposed::embedding_4bit.out", "TTtIIT");
EMBEDDING_OP(embedding_4bit_as, "quantized_decomposed::embedding_4bit.dtype_out", "TTtIITi");
EMBEDDING_OP(embedding_2bit, "quantized_decomposed::embedding_2bit.out", "TTtIIT");
EMBEDDING_OP(embedding_2bit_as, "quantized_decomposed::embedding_2bit.dtype_out", "TTtIITi");
EMBEDDING_OP(embedding_int4, "wick::embedding_int4", "TTtIITi");
