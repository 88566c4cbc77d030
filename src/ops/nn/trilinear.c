// _trilinear, which nn.Bilinear is exported as, gives each of three tensors new dimensions of size
// 1, multiplies them, and sums over some dimensions.
#include "kernels/gemm/f32.h"
#include "ops/core/gemm_grid.h"
#include "ops/core/reduce.h"
#include "ops/nn/strided_gemm.h"
#include "ops/ops.h"

enum { FACTORS = 3, SUMMED = 2 * FACTORS, UNROLLED };  // each factor's new dimensions lie between
enum { LEFT, WEIGHT, RIGHT };
enum { BLOCK_ROWS = 48 };

typedef struct trilinear_job {
  const wick_call *call;
  // Each factor over the output's dimensions, and over those that are summed.
  wick_tensor kept[FACTORS], summed[FACTORS];
  const wick_tensor *out;
} trilinear_job;

static wick_status describe(const wick_call *call, trilinear_job *job) {
  int rank = wick_arg_tensor(call, 0)->rank + wick_arg_length(call, FACTORS), unused = 0;
  wick_tensor whole = {0};
  uint32_t dims = 0;
  WICK_REQUIRE(call, rank <= WICK_MAX_RANK, "rank %d is above the limit of %d", rank,
               WICK_MAX_RANK);
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, UNROLLED), rank, &unused));
  for (int i = 0; i < FACTORS; i++) {
    wick_tensor *factor = &job->kept[i];
    *factor = *wick_arg_tensor(call, i);
    int needed = rank - wick_arg_length(call, FACTORS + i);
    WICK_TRY(wick_require_dtype(call, factor->dtype, WICK_NUMBERS));
    WICK_TRY(wick_require_same_dtype(call, job->kept, factor, "a factor"));
    WICK_TRY(wick_check_dims(call, FACTORS + i, rank, &dims));
    WICK_TRY(wick_require_rank(call, factor, "a factor", needed, needed));
    for (int d = 0; d < rank; d++) {
      if (dims >> d & 1) wick_tensor_insert_dim(factor, d, 1, 0);
    }
    WICK_TRY(wick_broadcast(call, &whole, factor));
  }
  WICK_TRY(wick_check_dims(call, SUMMED, rank, &dims));
  for (int i = 0; i < FACTORS; i++) {
    wick_tensor factor = wick_tensor_expand(&job->kept[i], &whole);
    wick_reduce_split(&factor, dims, &job->kept[i], &job->summed[i]);
    if (job->summed[i].rank == 0) wick_tensor_insert_dim(&job->summed[i], 0, 1, 0);
  }
  WICK_REQUIRE(call, wick_tensor_fits(job->summed), "a sum over %s is too long",
               wick_shape(job->summed).text);
  return WICK_OK;
}

static wick_status trilinear_shape(const wick_call *call) {
  trilinear_job job;
  WICK_TRY(describe(call, &job));
  *wick_out(call, 0) = job.kept[0];
  wick_tensor_lay_out(wick_out(call, 0), NULL);
  return WICK_OK;
}

static void sum_products(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const trilinear_job *job = context;
  int64_t terms = wick_numel(job->summed), length = wick_size(job->summed, -1);
  bool is_whole = job->out->dtype == WICK_INT64;
  for (int64_t index = begin; index < end; index++) {
    double real = 0;
    uint64_t whole = 0;
    for (int64_t term = 0; term < terms; term += length) {
      int64_t at[FACTORS];
      for (int i = 0; i < FACTORS; i++)
        at[i] = wick_offset_of(&job->kept[i], index) + wick_offset_of(&job->summed[i], term);
      for (int64_t n = 0; n < length; n++) {
        double real_term = 1;
        uint64_t whole_term = 1;
        for (int i = 0; i < FACTORS; i++) {
          const wick_tensor *factor = &job->summed[i];
          if (is_whole) whole_term *= ((const uint64_t *)factor->data)[at[i]];
          if (!is_whole) real_term *= wick_load_real(factor, at[i]);
          at[i] += wick_stride(factor, -1);
        }
        real += real_term;
        whole += whole_term;
      }
    }
    if (is_whole) ((uint64_t *)job->out->data)[index] = whole;
    if (!is_whole) wick_store_real(job->out, index, real);
  }
}

// Whether out[row, output] is left[row] * weight[output] * right[row], of a float32 matrix between
// two vectors.
static bool is_bilinear(const trilinear_job *job) {
  const wick_tensor *kept = job->kept, *summed = job->summed;
  return job->out->dtype == WICK_FLOAT32 && kept->rank == 2 && summed->rank == 2 &&
         wick_numel(summed) > 0 && kept[LEFT].strides[1] == 0 && kept[WEIGHT].strides[0] == 0 &&
         kept[RIGHT].strides[1] == 0 && summed[LEFT].strides[1] == 0 &&
         summed[RIGHT].strides[0] == 0;
}

// The first product is a GEMM, a panel at a time.
static void multiply_bilinear(const void *context, const wick_gemm_block *block) {
  const trilinear_job *job = context;
  const wick_tensor *kept = job->kept, *summed = job->summed;
  const wick_strided_kernel *kernel = wick_strided_kernel_for(WICK_FLOAT32, WICK_FLOAT32);
  wick_isa isa = job->call->cpu->isa;
  const float *left = wick_at(&kept[LEFT], block->row * kept[LEFT].strides[0]),
              *weight = wick_at(&kept[WEIGHT], block->column * kept[WEIGHT].strides[1]),
              *right = wick_at(&kept[RIGHT], block->row * kept[RIGHT].strides[0]);
  const int64_t *sizes = summed->sizes, *strides = summed[WEIGHT].strides;
  float products[BLOCK_ROWS][WICK_GEMM_MAX_PANEL] = {0};
  double totals[BLOCK_ROWS] = {0};
  for (int64_t j = 0, width = wick_strided_block_columns(kernel, isa); j < sizes[1]; j += width) {
    int64_t columns = wick_min(sizes[1] - j, width);
    for (int64_t k = 0; k < sizes[0]; k += kernel->packed_depth) {
      wick_strided_gemm gemm = {.isa = isa,
                                .rows = block->rows,
                                .depth = wick_min(sizes[0] - k, kernel->packed_depth),
                                .columns = columns,
                                .a = left + k * summed[LEFT].strides[0],
                                .b = weight + k * strides[0] + j * strides[1],
                                .c = products,
                                .a_row = kept[LEFT].strides[0],
                                .a_depth = summed[LEFT].strides[0],
                                .b_depth = strides[0],
                                .b_column = strides[1],
                                .c_row = WICK_GEMM_MAX_PANEL,
                                .adds = k > 0};
      kernel->pack(&gemm, block->scratch);
      kernel->multiply(&gemm);
    }
    for (int64_t i = 0; i < columns; i++) {
      const float *factors = right + (j + i) * summed[RIGHT].strides[1];
      for (int64_t row = 0; row < block->rows; row++)
        totals[row] += products[row][i] * factors[row * kept[RIGHT].strides[0]];
    }
  }
  for (int64_t row = 0; row < block->rows; row++)
    wick_store_real(job->out, (block->row + row) * kept->sizes[1] + block->column, totals[row]);
}

static int64_t trilinear_scratch(const wick_call *call) {
  return WICK_DEVICE ? 0 : wick_scratch_per_worker(call, wick_strided_panel_bytes(call->cpu->isa));
}

static wick_status trilinear_run(const wick_call *call) {
  trilinear_job job = {.call = call, .out = wick_out(call, 0)};
  WICK_TRY(describe(call, &job));
  if (!WICK_DEVICE && is_bilinear(&job)) {
    wick_gemm_grid grid = {.call = call,
                           .batch = 1,
                           .rows = job.out->sizes[0],
                           .groups = 1,
                           .columns = {job.out->sizes[1]},
                           .block_columns = 1,
                           .scratch_bytes = wick_strided_panel_bytes(call->cpu->isa),
                           .visit = multiply_bilinear};
    wick_gemm_cut_rows(&grid, &(wick_gemm_blocking){BLOCK_ROWS, .fewest_rows = BLOCK_ROWS});
    wick_gemm_run(&grid, wick_numel(job.summed) * (grid.block_rows + 4) / 16, &job);
    return WICK_OK;
  }
  return wick_run_parallel(call, wick_numel(job.out), 15 * wick_numel(job.summed), sum_products,
                           &job);
}

const wick_op wick_op_trilinear = {.names = {"aten::_trilinear.out"},
                                   .signature = "TTTLLLLI",
                                   .widens = true,
                                   .shape = trilinear_shape,
                                   .scratch_size = trilinear_scratch,
                                   .run = trilinear_run};
