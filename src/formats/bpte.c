#include "formats/bpte.h"

// Field numbers and tags of ExecuTorch's bundled_program_schema.fbs.
enum { BUNDLE_SUITES = 1, BUNDLE_PROGRAM };
enum { SUITE_METHOD, SUITE_CASES };
enum { CASE_INPUTS, CASE_OUTPUTS };
enum { BUNDLED_TAG, BUNDLED_TABLE };
enum { BUNDLED_DTYPE, BUNDLED_SIZES, BUNDLED_DATA, BUNDLED_DIM_ORDER };
enum { BUNDLED_TENSOR = 1, BUNDLED_INT, BUNDLED_BOOL, BUNDLED_DOUBLE };

wick_status wick_bpte_program(wick_bytes bundle, wick_bytes *program, wick_error *error) {
  wick_reader reader = {.error = error};
  *program = wick_flat_bytes(wick_flat_open(&reader.flat, bundle), BUNDLE_PROGRAM);
  WICK_EXPECT(&reader, wick_bytes_have(*program, 4, "ET12"), "the bundle holds no .pte file");
  return WICK_OK;
}

static wick_status read_bundled_tensor(wick_reader *reader, wick_flat_table table,
                                       wick_value *out) {
  wick_tensor *tensor = NULL;
  int order[WICK_MAX_RANK];
  WICK_READER_NEW(reader, tensor, wick_tensor, 1);
  WICK_TRY(wick_reader_layout(reader, (int8_t)wick_flat_uint(table, BUNDLED_DTYPE, 1),
                              wick_flat_scalars(table, BUNDLED_SIZES, 4),
                              wick_flat_scalars(table, BUNDLED_DIM_ORDER, 1), tensor, order));
  wick_bytes data = wick_flat_bytes(table, BUNDLED_DATA);
  size_t alignment = wick_dtypes[wick_dtypes[tensor->dtype].component].size;
  WICK_EXPECT(reader, (uint64_t)wick_tensor_bytes(tensor) <= data.size,
              "a test tensor of shape %s has only %zu bytes", wick_shape(tensor).text, data.size);
  WICK_EXPECT(reader, (uintptr_t)data.data % alignment == 0, "a test tensor is misaligned");
  *out = (wick_value){.dtype = tensor->dtype,
                      .rank = (size_t)tensor->rank,
                      .sizes = tensor->sizes,
                      .strides = tensor->strides,
                      .data = (void *)data.data};
  return WICK_OK;
}

static wick_status read_bundled_value(wick_reader *reader, wick_flat_table value, wick_value *out) {
  uint64_t tag = wick_flat_uint(value, BUNDLED_TAG, 1);
  wick_flat_table table = wick_flat_child(value, BUNDLED_TABLE);
  WICK_EXPECT(reader, tag >= BUNDLED_TENSOR && tag <= BUNDLED_DOUBLE,
              "a test value has the unknown kind %" PRIu64, tag);
  if (tag == BUNDLED_TENSOR) return read_bundled_tensor(reader, table, out);
  if (tag == BUNDLED_INT)
    *out = (wick_value){.kind = WICK_KIND_INT, .integer = (int64_t)wick_flat_uint(table, 0, 8)};
  if (tag == BUNDLED_BOOL)
    *out = (wick_value){.kind = WICK_KIND_BOOL, .integer = wick_flat_uint(table, 0, 1) != 0};
  if (tag == BUNDLED_DOUBLE)
    *out = (wick_value){.kind = WICK_KIND_DOUBLE, .real = wick_flat_double(table, 0)};
  return WICK_OK;
}

static wick_status read_bundled_values(wick_reader *reader, wick_flat_vector values,
                                       wick_bpte_values *out) {
  WICK_READER_NEW(reader, out->at, wick_value, values.count);
  out->count = values.count;
  for (size_t i = 0; i < values.count; i++)
    WICK_TRY(read_bundled_value(reader, wick_flat_table_at(values, i), &out->at[i]));
  return WICK_OK;
}

static wick_status read_suite(wick_reader *reader, wick_flat_table suite, wick_bpte_suite *out) {
  wick_flat_vector cases = wick_flat_tables(suite, SUITE_CASES);
  out->method = wick_flat_string(suite, SUITE_METHOD);
  WICK_READER_NEW(reader, out->cases, wick_bpte_case, cases.count);
  out->case_count = cases.count;
  for (size_t i = 0; i < cases.count; i++) {
    wick_flat_table table = wick_flat_table_at(cases, i);
    wick_bpte_case *test = &out->cases[i];
    WICK_TRY(read_bundled_values(reader, wick_flat_tables(table, CASE_INPUTS), &test->inputs));
    WICK_TRY(read_bundled_values(reader, wick_flat_tables(table, CASE_OUTPUTS), &test->outputs));
    for (size_t k = 0; k < test->outputs.count; k++) {
      WICK_EXPECT(reader, test->outputs.at[k].kind == WICK_KIND_TENSOR,
                  "an expected output is not a tensor");
    }
  }
  return WICK_OK;
}

wick_status wick_bpte_read(wick_bytes bundle, wick_arena *arena, wick_bpte *bpte,
                           wick_error *error) {
  wick_reader reader = {.arena = arena, .error = error};
  wick_flat_vector suites = wick_flat_tables(wick_flat_open(&reader.flat, bundle), BUNDLE_SUITES);
  WICK_READER_NEW(&reader, bpte->suites, wick_bpte_suite, suites.count);
  bpte->suite_count = suites.count;
  for (size_t i = 0; i < suites.count; i++)
    WICK_TRY(read_suite(&reader, wick_flat_table_at(suites, i), &bpte->suites[i]));
  return wick_reader_status(&reader);
}
