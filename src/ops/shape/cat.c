#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

// PyTorch lets a tensor of shape [0] stand in a list of any rank.
static bool is_skipped(const wick_tensor *t) { return t->rank == 1 && t->sizes[0] == 0; }

static wick_status cat_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  WICK_REQUIRE(call, wick_arg_length(call, 0) > 0, "the list of tensors is empty");
  const wick_tensor *largest = wick_arg_item(call, 0, 0)->tensor;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    WICK_REQUIRE(call, part->rank > 0, "tensor %d is 0-dim", i);
    if (is_skipped(largest) || wick_numel(part) > wick_numel(largest)) largest = part;
  }
  *out = *largest;
  WICK_TRY(wick_result_type(call, wick_arg(call, 0)->items, &out->dtype));
  if (is_skipped(largest)) return WICK_OK;
  int dim = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t total = 0;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    if (is_skipped(part)) continue;
    if (part->rank == out->rank) out->sizes[dim] = part->sizes[dim];
    WICK_REQUIRE(call, wick_same_shape(part, out),
                 "shapes %s and %s cannot be joined along dimension %d", wick_shape(largest).text,
                 wick_shape(part).text, dim);
    total += part->sizes[dim];
  }
  out->sizes[dim] = total;
  return WICK_OK;
}

// A cat whose result is cut into bands across dimension `across`, or left whole if that is -1.
typedef struct cat_job {
  const wick_call *call;
  const wick_cpu_context *cpu;
  int dim, across;
  int64_t bands;
} cat_job;

static void copy_bands(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const cat_job *job = context;
  const wick_tensor *out = wick_out(job->call, 0);
  int64_t start = 0;
  for (int i = 0; i < wick_arg_length(job->call, 0); i++) {
    wick_tensor part = *wick_arg_item(job->call, 0, i)->tensor;
    if (is_skipped(&part)) continue;
    wick_tensor place = wick_narrow(out, job->dim, start, part.sizes[job->dim]);
    start += part.sizes[job->dim];
    if (place.data == part.data) continue;
    if (!WICK_DEVICE && job->across >= 0) {
      int64_t size = out->sizes[job->across], first = size * begin / job->bands,
              length = size * end / job->bands - first;
      place = wick_narrow(&place, job->across, first, length);
      part = wick_narrow(&part, job->across, first, length);
    }
    wick_copy(job->cpu, &place, &part);
  }
}

// Parts that are shared out one by one each cost a hand-over, or are too small for one, and then
// the caller alone writes among lines that other cores hold. So where the parts are interleaved, a
// worker copies its band of them all. Returns whether that suits.
static bool copy_in_bands(cat_job job) {
  enum { LEAST_ELEMENTS = 8192, BAND_ELEMENTS = 1 << 18 };
  const wick_tensor *out = wick_out(job.call, 0);
  int64_t workers = wick_workers(job.call), elements = wick_numel(out);
  if (workers == 1 || elements < LEAST_ELEMENTS * workers) return false;
  for (int d = 0; d < out->rank; d++) {
    bool is_even = out->sizes[d] >= 4 * workers || out->sizes[d] % workers == 0;
    if (is_even && out->strides[d] > out->strides[job.dim] &&
        (job.across < 0 || out->strides[d] > out->strides[job.across]))
      job.across = d;
  }
  if (job.across < 0) return false;
  wick_cpu_context alone = *job.cpu;
  alone.threads = (wick_threads){.hook.workers = 1};
  job.cpu = &alone;
  job.bands =
      wick_min(wick_round_up(1 + elements / BAND_ELEMENTS, workers), out->sizes[job.across]);
  wick_parallel(&job.call->cpu->threads, job.bands, elements / job.bands, copy_bands, &job);
  return true;
}

static bool has_part_to_copy(const wick_call *call, int dim) {
  const wick_tensor *out = wick_out(call, 0);
  for (int64_t i = 0, start = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, (int)i)->tensor;
    if (wick_numel(part) == 0) continue;
    if (part->data != wick_at(out, start * out->strides[dim])) return true;
    start += part->sizes[dim];
  }
  return false;
}

static wick_status cat_run(const wick_call *call) {
  int dim = wick_wrap_dim(wick_arg_int(call, 1), wick_out(call, 0)->rank);
  cat_job job = {call, call->cpu, dim, .across = -1};
  if (WICK_DEVICE || !has_part_to_copy(call, dim) || !copy_in_bands(job)) copy_bands(&job, 0, 1, 0);
  return WICK_OK;
}

const wick_op wick_op_cat = {.names = {"aten::cat.out"},
                             .signature = "XI",
                             .concatenates = true,
                             .shape = cat_shape,
                             .run = cat_run};
