// Runs layers on the portable kernels, on all threads, with their constants where the file has
// them.
#include "kernels/micro/fixed_point.h"
#include "ops/cortex_m/family.h"

// Its constants are the wick_micro_spec.
static void finish_unpacked(const void *constants, const wick_sums *sums) {
  const wick_micro_spec *spec = constants;
  const wick_epilogue_range range = {spec->output_zero, spec->min, spec->max};
  for (int32_t i = 0; i < sums->channels; i++) {
    int32_t c = sums->first_channel + i;
    wick_fixed_factor factor = spec->factor;
    if (spec->multipliers) factor = (wick_fixed_factor){spec->multipliers[c], spec->shifts[c]};
    int32_t sum = fixed_add(sums->at[i], spec->biases ? spec->biases[c] : 0);
    sums->output[i] = fixed_requantize(sum, factor, range);
  }
}

typedef struct layer_job {
  wick_cortex_m_layer described;
  wick_q8_constants constants;
  wick_micro_layer layer;
  wick_micro_fn *kernel;
  const char *input, *other;
  char *output;
  int64_t rows;                                    // of one image's output
  int64_t input_bytes, other_bytes, output_bytes;  // of an image, or of an element
} layer_job;

static wick_status prepare_layer_job(const wick_call *call, wick_cortex_m_reader *read,
                                     layer_job *job) {
  const wick_micro_spec *spec = &job->described.spec;
  wick_tensor out = *wick_out(call, 0);
  WICK_TRY(read(call, &job->described, &out));
  job->constants = wick_micro_q8_constants(spec);
  job->layer = wick_micro_bare_layer(spec);
  job->layer.weights = spec->weights;
  job->layer.constants = wick_micro_has_sums(spec) ? (const void *)spec : &job->constants;
  job->layer.epilogue = finish_unpacked;  // the portable kernels give it one pixel at a time
  job->input = wick_arg_tensor(call, 0)->data;
  job->other = wick_arg_tensor(call, job->described.other)->data;
  job->output = wick_out(call, 0)->data;
  return WICK_OK;
}

static void run_layer_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const layer_job *job = context;
  while (begin < end) {
    int64_t image = begin / job->rows, row = begin % job->rows;
    int64_t count = wick_min(end - begin, job->rows - row);
    wick_band band = {.input = job->input + image * job->input_bytes,
                      .other = job->other + image * job->other_bytes,
                      .output = job->output + begin * (job->output_bytes / job->rows),
                      .first_row = (int32_t)row,
                      .row_count = (int32_t)count};
    job->kernel(&job->layer, &band);
    begin += count;
  }
}

wick_status wick_cortex_m_run_rows(const wick_call *call, wick_cortex_m_reader *read,
                                   wick_micro_fn *kernel) {
  const wick_op *op = wick_op_builtin(call->step->op);
  layer_job job = {.kernel = kernel};
  WICK_TRY(prepare_layer_job(call, read, &job));
  if (op->check_constants) WICK_TRY(op->check_constants(call));
  const wick_micro_window *window = &job.layer.window;
  const wick_tensor *out = wick_out(call, 0);
  int64_t row_bytes = (int64_t)window->out_width * window->out_channels;
  int64_t all_rows = wick_numel(out) / row_bytes;
  // A matrix of any number of rows counts as that many images.
  job.input_bytes = wick_max(window->in_height, 1) * window->in_width * window->in_channels;
  int64_t images = wick_numel(wick_arg_tensor(call, 0)) / job.input_bytes;
  job.rows = all_rows / images;
  job.output_bytes = job.rows * row_bytes;
  if (job.described.other) job.other_bytes = (int64_t)window->out_channels * window->in_channels;
  int64_t multiplies = op->multiplies ? op->multiplies(call) / all_rows : 0;
  return wick_run_parallel(call, all_rows, multiplies / 2 + 16 * row_bytes, run_layer_rows, &job);
}

static bool lies_as_output(const wick_call *call, const wick_tensor *t) {
  return wick_same_shape(t, wick_out(call, 0)) && wick_same_layout(t, wick_out(call, 0));
}

static int64_t copy_bytes(const wick_call *call, const wick_tensor *t) {
  int64_t bytes = wick_numel(wick_out(call, 0)) * wick_item_size(t);
  return lies_as_output(call, t) ? 0 : wick_round_up(bytes, WICK_ALIGNMENT);
}

int64_t wick_cortex_m_elements_scratch(const wick_call *call) {
  const wick_op *op = wick_op_builtin(call->step->op);
  int64_t bytes = 0;
  for (int i = 0; i < call->step->args.count; i++) {
    bool is_operand = i == 0 || (op->overwrites >> i & 1);
    if (is_operand) bytes += copy_bytes(call, wick_arg_tensor(call, i));
  }
  return bytes;
}

static const char *lay_out_operand(const wick_call *call, int arg, char **scratch) {
  const wick_tensor *t = wick_arg_tensor(call, arg);
  if (lies_as_output(call, t)) return t->data;
  wick_tensor copy = *wick_out(call, 0);
  copy.dtype = t->dtype;
  copy.data = *scratch;
  wick_cortex_m_copy(&copy, t);
  *scratch += copy_bytes(call, t);
  return copy.data;
}

static void run_layer_elements(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const layer_job *job = context;
  for (; begin < end; begin += INT32_MAX) {
    wick_band band = {.input = job->input + begin * job->input_bytes,
                      .other = job->other + begin * job->input_bytes,
                      .output = job->output + begin * job->output_bytes,
                      .row_count = (int32_t)wick_min(end - begin, INT32_MAX)};
    job->kernel(&job->layer, &band);
  }
}

wick_status wick_cortex_m_run_elements(const wick_call *call, wick_cortex_m_reader *read,
                                       wick_micro_fn *kernel) {
  layer_job job = {.kernel = kernel,
                   .input_bytes = wick_item_size(wick_arg_tensor(call, 0)),
                   .output_bytes = wick_item_size(wick_out(call, 0))};
  WICK_TRY(prepare_layer_job(call, read, &job));
  char *scratch = call->scratch;
  job.other = job.input = lay_out_operand(call, 0, &scratch);
  if (job.described.other) job.other = lay_out_operand(call, job.described.other, &scratch);
  return wick_run_parallel(call, wick_numel(wick_out(call, 0)), 8, run_layer_elements, &job);
}
