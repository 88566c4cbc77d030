// The ops that see their input as it lies in memory. Wick's layouts are not the file's, so they get
// it with its dimensions in the order in which the file would hold them
// (import/executorch/call.h).
#include "ops/core/copy.h"
#include "ops/core/view.h"
#include "ops/ops.h"

enum { STORAGE, SIZES, STRIDES, OFFSET };  // the storage is one row

static wick_status as_strided_view(const wick_call *call, wick_view *view) {
  wick_tensor storage = view->tensor, *out = &view->tensor;
  WICK_TRY(wick_require_rank(call, &storage, "the storage", 1, 1));
  WICK_TRY(wick_read_sizes(call, SIZES, out));
  int64_t offset = wick_arg_int_or(call, OFFSET, 0), last = wick_min(offset, WICK_HUGE);
  WICK_REQUIRE(call, wick_tensor_fits(out) && wick_arg_length(call, STRIDES) == out->rank,
               "%d strides do not fit shape %s", wick_arg_length(call, STRIDES),
               wick_shape(out).text);
  WICK_REQUIRE(call, offset >= 0, "the offset is negative");
  for (int d = 0; d < out->rank; d++) {
    int64_t stride = wick_arg_int_at(call, STRIDES, d);
    WICK_REQUIRE(call, stride >= 0, "a stride is negative");
    last = wick_size_add(last, wick_size_mul(wick_max(out->sizes[d] - 1, 0), stride));
    out->strides[d] = 0;
  }
  if (wick_numel(out) == 0) return WICK_OK;
  WICK_REQUIRE(call, last < storage.sizes[0],
               "the view reaches past the input's %" PRId64 " elements", storage.sizes[0]);
  for (int d = 0; d < out->rank; d++) {
    if (out->sizes[d] > 1) out->strides[d] = wick_arg_int_at(call, STRIDES, d) * storage.strides[0];
  }
  view->offset = offset * storage.strides[0];
  return WICK_OK;
}

const wick_op wick_op_as_strided = {.names = {"aten::as_strided_copy.out"},
                                    .signature = "TLLi",
                                    .reads_storage = true,
                                    WICK_VIEW(as_strided_view)};

// resize(storage, sizes, memory_format) keeps the first elements. Any new ones are zeros.
static wick_status resize_shape(const wick_call *call) {
  enum { CONTIGUOUS_FORMAT };
  wick_out(call, 0)->dtype = wick_arg_tensor(call, 0)->dtype;
  WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, 0), "the storage", 1, 1));
  WICK_REQUIRE(call, wick_arg_int_or(call, 2, CONTIGUOUS_FORMAT) == CONTIGUOUS_FORMAT,
               "it takes only the contiguous memory format");
  return wick_read_sizes(call, 1, wick_out(call, 0));
}

static wick_status resize_run(const wick_call *call) {
  wick_tensor to = wick_as_row(wick_out(call, 0)), from = *wick_arg_tensor(call, 0);
  if (to.sizes[0] > from.sizes[0]) wick_fill_real(call->cpu, &to, 0);
  to.sizes[0] = from.sizes[0] = wick_min(to.sizes[0], from.sizes[0]);
  wick_copy(call->cpu, &to, &from);
  return WICK_OK;
}

const wick_op wick_op_resize = {.names = {"aten::resize.out"},
                                .signature = "TLi",
                                .reads_storage = true,
                                .shape = resize_shape,
                                .run = resize_run};
