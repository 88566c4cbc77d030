// wick::sum_rows(table, indices, is_mean): for each row of indices, the sum or the mean of the
// float32 table's rows that it names.
#include <math.h>

#include "kernels/vector/rows.h"
#include "ops/core/copy.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { TABLE, INDICES, IS_MEAN };

static wick_status sum_rows_shape(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE);
  *wick_out(call, 0) =
      (wick_tensor){.dtype = WICK_FLOAT32,
                    .rank = 2,
                    .sizes = {wick_arg_tensor(call, INDICES)->sizes[0], table->sizes[1]}};
  return WICK_OK;
}

// A long bag is summed in stretches, which keeps it accurate.
static void sum_bags(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  enum { STRETCH = 64 };
  const wick_call *call = job;
  const wick_tensor table = *wick_arg_tensor(call, TABLE),
                    indices = *wick_arg_tensor(call, INDICES), *out = wick_out(call, 0);
  const void *rows[STRETCH];
  wick_row_list list = {.columns = table.sizes[1], .rows = rows, .dtype = table.dtype};
  int64_t size = indices.sizes[1], item = wick_item_size(&indices);
  float divisor = wick_arg_int(call, IS_MEAN) ? (float)size : 0;
  for (int64_t bag = begin; bag < end; bag++) {
    int64_t at = bag * indices.strides[0], done = 0;
    do {
      list.count = wick_min(size - done, STRETCH);
      for (int64_t i = 0; i < list.count; i++, at += indices.strides[1]) {
        int64_t index = wick_load_index((const char *)indices.data + at * item, indices.dtype);
        rows[i] = (const float *)table.data + index * table.strides[0];
      }
      list.accumulates = done > 0;
      done += list.count;
      list.divisor = done == size ? divisor : 0;
      wick_f32_add_rows[call->cpu->isa](&list, (float *)out->data + bag * out->strides[0]);
    } while (done < size);
  }
}

static wick_status sum_rows_run(const wick_call *call) {
  const wick_tensor *table = wick_arg_tensor(call, TABLE),
                    *indices = wick_arg_tensor(call, INDICES);
  if (indices->sizes[1] == 0 && wick_arg_int(call, IS_MEAN)) {
    wick_fill_real(call->cpu, wick_out(call, 0), NAN);
    return WICK_OK;
  }
  WICK_TRY(wick_check_indices(call, indices, 0, 0, table->sizes[0]));
  return wick_run_parallel(call, indices->sizes[0],
                           wick_size_mul(1 + indices->sizes[1], 8 + table->sizes[1] / 4), sum_bags,
                           call);
}

static bool writes_whole_rows(const wick_call *call, const wick_tensor *part) {
  (void)call;
  return part->strides[1] == 1;
}

const wick_op wick_op_sum_rows = {.names = {"wick::sum_rows"},
                                  .signature = "TTI",
                                  .layouts = "R",
                                  .shape = sum_rows_shape,
                                  .writes_part = writes_whole_rows,
                                  .run = sum_rows_run};
