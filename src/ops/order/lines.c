#include "ops/order/lines.h"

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
  wick_cursor in = wick_cursor_at(&job->starts, begin),
              out = wick_cursor_at(&job->out_starts, begin);
  for (; begin < end; begin++, wick_cursor_next(&out)) {
    line.elements.data = wick_cursor_take(&in);
    line.out_start = out.offset;
    job->pick(&line);
  }
}

wick_status wick_lines_run(const wick_call *call, int dim, int64_t wanted,
                           void (*pick)(const wick_line *line)) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  lines_job job = {.first = {.call = call, .length = wick_lines_length(call, dim)},
                   .out_starts = *out,
                   .scratch_bytes = line_bytes(call, dim, wanted),
                   .pick = pick};
  wick_reduce_split(input, dim == WICK_ALL_DIMS ? UINT32_MAX : 1u << dim, &job.starts,
                    &job.first.elements);
  if (out->rank > job.starts.rank) {
    job.first.out_stride = out->strides[dim];
    wick_tensor_remove_dim(&job.out_starts, dim);
  }
  return wick_run_parallel(call, wick_numel(&job.starts), 100 + 4 * job.first.length + 30 * wanted,
                           pick_lines, &job);
}

void wick_line_give(const wick_line *line, int64_t place, int64_t index) {
  const wick_tensor *elements = &line->elements;
  int64_t to = line->out_start + place * line->out_stride;
  int64_t from =
      elements->rank == 1 ? index * elements->strides[0] : wick_offset_of(elements, index);
  wick_move_element(wick_at(wick_out(line->call, 0), to), wick_at(elements, from),
                    wick_item_size(elements));
  if (line->call->step->outs.count > 1) ((int64_t *)wick_out(line->call, 1)->data)[to] = index;
}
