#include "ops/order/lines.h"

#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/reduce.h"

wick_status wick_lines_shape(const wick_call *call, uint32_t dtypes, int dim_arg) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int dim = 0;
  *wick_out(call, 0) = *wick_out(call, 1) = *input;
  wick_out(call, 1)->dtype = WICK_INT64;
  WICK_TRY(wick_require_dtype(call, input->dtype, dtypes));
  return wick_check_dim(call, wick_arg_int(call, dim_arg), input->rank, &dim);
}

int wick_lines_dim(const wick_call *call, int dim_arg) {
  return wick_wrap_dim(wick_arg_int(call, dim_arg), wick_arg_tensor(call, 0)->rank);
}

int64_t wick_lines_length(const wick_call *call, int dim) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  return dim == WICK_ALL_DIMS || input->rank == 0 ? wick_numel(input) : input->sizes[dim];
}

static int64_t line_bytes(const wick_call *call, int dim, int64_t wanted) {
  return wanted ? wick_rank_bytes(wick_lines_length(call, dim), wanted) : 0;
}

// A lone line runs on the calling thread, as worker 0.
int64_t wick_lines_scratch(const wick_call *call, int dim, int64_t wanted) {
  int64_t bytes = line_bytes(call, dim, wanted);
  bool is_lone = wick_lines_length(call, dim) == wick_numel(wick_arg_tensor(call, 0));
  return is_lone ? bytes : wick_scratch_per_worker(call, bytes);
}

typedef struct lines_job {
  wick_line first;
  wick_tensor starts, out_starts;
  int64_t scratch_bytes;
  void (*pick)(const wick_line *line);
} lines_job;

static void pick_lines(const void *context, int64_t begin, int64_t end, size_t worker) {
  const lines_job *job = context;
  wick_line line = job->first;
  if (job->scratch_bytes) line.items = wick_worker_scratch(line.call, job->scratch_bytes, worker);
  int64_t *indices = line.call->step->outs.count > 1 ? wick_out(line.call, 1)->data : NULL;
  wick_cursor in = wick_cursor_at(&job->starts, begin),
              out = wick_cursor_at(&job->out_starts, begin);
  for (; begin < end; begin++, wick_cursor_next(&out)) {
    line.elements.data = wick_cursor_take(&in);
    line.values = wick_at(&job->out_starts, out.offset);
    line.indices = indices ? indices + out.offset : NULL;
    job->pick(&line);
  }
}

wick_status wick_lines_run(const wick_call *call, int dim, int64_t wanted,
                           void (*pick)(const wick_line *line)) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  lines_job job = {
      .first = {.call = call, .length = wick_lines_length(call, dim), .wanted = wanted},
      .out_starts = *out,
      .scratch_bytes = line_bytes(call, dim, wanted),
      .pick = pick};
  wick_reduce_split(input, dim == WICK_ALL_DIMS ? UINT32_MAX : 1u << dim, &job.starts,
                    &job.first.elements);
  if (dim == WICK_ALL_DIMS && wick_tensor_is_contiguous(input) && job.first.length <= WICK_MAX_SIZE)
    job.first.elements = wick_as_row(input);
  if (out->rank > job.starts.rank) {
    job.first.out_stride = out->strides[dim];
    wick_tensor_remove_dim(&job.out_starts, dim);
  }
  return wick_run_parallel(call, wick_numel(&job.starts), 100 + 4 * job.first.length + 30 * wanted,
                           pick_lines, &job);
}

void wick_line_give(const wick_line *line, int64_t first, const wick_ranked *items, int64_t count) {
  const wick_tensor *elements = &line->elements;
  int64_t size = wick_item_size(elements), stride = elements->strides[0], step = line->out_stride;
  const char *from = elements->data;
  char *values = line->values;
  int64_t *indices = line->indices;
  bool is_flat = elements->rank == 1;
  for (int64_t i = 0; i < count; i++) {
    int64_t index = items[i].index, to = (first + i) * step;
    int64_t offset = is_flat ? index * stride : wick_offset_of(elements, index);
    wick_move_element(values + to * size, from + offset * size, size);
    if (indices) indices[to] = index;
  }
}
