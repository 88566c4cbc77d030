// GEMMs whose operands may change from run to run. The right one is packed on the fly, a block at a
// time. A back end replaces those with constant weights by its layers.
#include "ops/nn/matmul.h"

#include <math.h>

#include "kernels/gemm/f32.h"
#include "kernels/simd/names.h"
#include "kernels/vector/cast.h"
#include "kernels/vector/elementwise.h"
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/gemm_grid.h"
#include "ops/core/map.h"
#include "ops/core/walk.h"
#include "ops/map/complex_math.h"
#include "ops/nn/strided_gemm.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"
#include "ops/q8/matmul.h"

enum { BLOCK_ROWS = 256, WIDE_ROW = 128, DOT_COLUMNS = 64, DOT_DEPTH = 2048, SHORTEST_DOT = 16 };
enum { ADDMM_ADDEND, ADDMM_LEFT, ADDMM_RIGHT, ADDMM_BETA, ADDMM_ALPHA };

// Whether the arguments are addmm's.
static bool scales_and_adds(const wick_call *call) { return call->step->args.count > ADDMM_ALPHA; }

// The operands as batches of matrices.
static void read_operands(const wick_call *call, wick_tensor *a, wick_tensor *b) {
  int first = scales_and_adds(call) ? ADDMM_LEFT : 0;
  *a = *wick_arg_tensor(call, first);
  *b = *wick_arg_tensor(call, first + 1);
  if (call->step->op == &wick_op_addmv) wick_tensor_insert_dim(b, 1, 1, 0);
  if (call->step->op != &wick_op_linear) return;
  if (b->rank == 1) wick_tensor_insert_dim(b, 0, 1, 0);
  wick_tensor_swap_dims(b, 0, 1);
  if (a->rank == 1) wick_tensor_insert_dim(a, 0, 1, 0);
}

static wick_tensor batch_of(const wick_tensor *matrices) {
  wick_tensor batch = *matrices;
  batch.rank -= 2;
  return batch;
}

static wick_status gemm_shape(const wick_call *call, int lowest_rank, int highest_rank) {
  wick_tensor a, b, *out = wick_out(call, 0);
  read_operands(call, &a, &b);
  if (call->step->op != &wick_op_int_mm) {
    WICK_TRY(wick_require_dtype(
        call, a.dtype,
        WICK_NUMBERS | WICK_DTYPE_BIT(WICK_COMPLEX64) | WICK_DTYPE_BIT(WICK_COMPLEX128)));
    WICK_TRY(wick_require_same_dtype(call, &a, &b, "the second matrix"));
  }
  WICK_TRY(wick_require_rank(call, &a, "the first matrix", lowest_rank, highest_rank));
  WICK_TRY(wick_require_rank(call, &b, "the second matrix", lowest_rank, highest_rank));
  WICK_REQUIRE(
      call,
      wick_size(&a, -1) == wick_size(&b, -2) && (lowest_rank != 3 || a.sizes[0] == b.sizes[0]),
      "shapes %s and %s cannot be multiplied", wick_shape(&a).text, wick_shape(&b).text);
  wick_tensor other = batch_of(&b);
  *out = batch_of(&a);
  WICK_TRY(wick_broadcast(call, out, &other));
  out->sizes[out->rank++] = wick_size(&a, -2);
  out->sizes[out->rank++] = wick_size(&b, -1);
  wick_tensor_lay_out(out, NULL);
  return WICK_OK;
}

static const wick_tensor *addend_of(const wick_call *call) {
  if (scales_and_adds(call)) return wick_arg_tensor(call, ADDMM_ADDEND);
  return call->step->op == &wick_op_linear ? wick_arg_tensor_or_null(call, 2) : NULL;
}

wick_matmul wick_matmul_of(const wick_call *call) {
  bool is_linear = call->step->op == &wick_op_linear;
  wick_matmul self = {.lacks_rows = is_linear && wick_arg_tensor(call, 0)->rank == 1,
                      .lacks_columns = is_linear ? wick_arg_tensor(call, 1)->rank == 1
                                                 : call->step->op == &wick_op_addmv,
                      .addend = addend_of(call),
                      .alpha = scales_and_adds(call) ? wick_arg_real(call, ADDMM_ALPHA) : 1,
                      .beta = scales_and_adds(call) ? wick_arg_real(call, ADDMM_BETA) : 1};
  read_operands(call, &self.a, &self.b);
  return self;
}

static double factor(const wick_chunk *chunk, int arg) {
  return scales_and_adds(chunk->call) ? wick_arg_real(chunk->call, arg) : 1;
}

static uint64_t whole_factor(const wick_chunk *chunk, int arg) {
  double real = factor(chunk, arg);
  return fabs(real) < 0x1p63 ? (uint64_t)(int64_t)real : 0;
}

// With a beta of 0 the addend is ignored, NaN and all.
static double scaled_sum(const wick_chunk *chunk, double product, double addend) {
  double beta = factor(chunk, ADDMM_BETA);
  return product * factor(chunk, ADDMM_ALPHA) + (beta == 0 ? 0 : addend * beta);
}

static void finish_f32(wick_chunk *chunk) {
  if (factor(chunk, ADDMM_ALPHA) == 1 && factor(chunk, ADDMM_BETA) == 1) {
    wick_f32_binary[chunk->call->cpu->isa](WICK_BINARY_ADD, chunk->count, chunk->in[0],
                                           chunk->in[1], chunk->out);
  } else {
    // NOLINTNEXTLINE(clang-analyzer-core.*): the caller has filled the chunk
    WICK_LOOP_BODY(float, float, (float)scaled_sum(chunk, a, b))
  }
}
WICK_LOOP(finish_f64, double, scaled_sum(chunk, a, b))
WICK_COMPLEX_LOOP(finish_c128,
                  wick_complex_of(scaled_sum(chunk, a.re, b.re), scaled_sum(chunk, a.im, b.im)))
WICK_LOOP(finish_i64, int64_t,
          (uint64_t)a *whole_factor(chunk, ADDMM_ALPHA) +
              (uint64_t)b * whole_factor(chunk, ADDMM_BETA))

enum { TINY_PRODUCT = 64 };  // multiply-adds

typedef struct matmul_job {
  const wick_call *call;
  const wick_strided_kernel *kernel;  // NULL for wick::q8_matmul
  wick_tensor a, b;                   // one matrix's sizes and strides are their last two
  wick_tensor a_batch, b_batch;       // broadcast to the output's batch
  int64_t summands;                   // matrices of the batch that go into one result
  wick_strided_gemm_fn *unpacked;     // NULL, or the kernel for a product of one row
  int64_t piece;                      // of the depth
  wick_tensor addend;                 // for half types: broadcast to the output, or without data
} matmul_job;

static bool is_on_q8(const wick_call *call) { return call->step->op == &wick_op_q8_matmul; }

static bool gives_halves(const wick_call *call) {
  return !WICK_DEVICE && !is_on_q8(call) && wick_is_half(wick_out(call, 0)->dtype);
}

// For half types, a worker's scratch begins with a block of float32 sums.
static int64_t sums_bytes(const wick_call *call) {
  if (!gives_halves(call)) return 0;
  return 4 *
         wick_max(BLOCK_ROWS * wick_f32_gemm[call->cpu->isa]->panel_width, WICK_ROW_GEMM_COLUMNS);
}

// A product of one row of halves has that row, widened, in place of a panel.
static int64_t block_bytes(const wick_call *call) {
  if (is_on_q8(call)) return wick_q8_matmul_bytes(call);
  return sums_bytes(call) +
         wick_max(wick_strided_panel_bytes(call->cpu->isa), gives_halves(call) ? 4 * DOT_DEPTH : 0);
}

static int64_t matmul_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, block_bytes(call));
}

// Adds the addend to a block's sums, whose rows are `width` apart, and rounds them into the output
// from element `first` on.
static void store_halves(const matmul_job *job, const wick_gemm_block *block, int64_t width,
                         int64_t first) {
  const wick_tensor *out = wick_out(job->call, 0), *addend = &job->addend;
  wick_isa isa = job->call->cpu->isa;
  int64_t columns = wick_size(&job->b, -1), step = 0, loaded = -1;
  for (int d = 0; d < addend->rank; d++) step = addend->sizes[d] > 1 ? addend->strides[d] : step;
  float *sums = block->scratch, terms[WICK_ROW_GEMM_COLUMNS];
  for (int64_t row = 0; addend->data && row < block->rows; row++) {
    int64_t at = wick_offset_of(addend, first + row * columns);
    if (at != loaded) {
      wick_cast(isa, wick_dense_row(terms, WICK_FLOAT32),
                (wick_row){wick_at(addend, loaded = at), 2 * step, addend->dtype}, block->columns);
    }
    float *line = sums + row * width;
    finish_f32(&(wick_chunk){job->call, block->columns, {line, terms, line}, .out = line});
  }
  wick_patch_convert(
      isa,
      &(wick_patch){wick_at(out, first), out->dtype, block->rows, 2 * columns, block->columns, 2},
      &(wick_patch){block->scratch, WICK_FLOAT32, block->rows, 4 * width, block->columns, 4});
}

static void multiply_block(const void *context, const wick_gemm_block *block) {
  const matmul_job *job = context;
  const wick_strided_kernel *kernel = job->kernel;
  int64_t depth = wick_size(&job->a, -1), columns = wick_size(&job->b, -1);
  int64_t c = (block->batch * wick_size(&job->a, -2) + block->row) * columns + block->column;
  bool is_half = gives_halves(job->call);
  int64_t c_row =
      is_half ? wick_round_up(block->columns, wick_f32_gemm[job->call->cpu->isa]->lanes) : columns;
  void *panel = (char *)block->scratch + sums_bytes(job->call);
  for (int64_t each = block->batch; each < block->batch + job->summands; each++) {
    int64_t a = wick_offset_of(&job->a_batch, each) + block->row * wick_stride(&job->a, -2);
    int64_t b = wick_offset_of(&job->b_batch, each) + block->column * wick_stride(&job->b, -1);
    if (!kernel) wick_q8_matmul(job->call, a, b, c, block->rows, block->columns, block->scratch);
    for (int64_t k = 0; kernel && k < depth; k += job->piece) {
      wick_strided_gemm gemm = {.isa = job->call->cpu->isa,
                                .dot = job->call->cpu->dot,
                                .half_products = job->call->cpu->half_products,
                                .half = job->a.dtype,
                                .rows = block->rows,
                                .depth = wick_min(depth - k, job->piece),
                                .columns = block->columns,
                                .a = wick_at(&job->a, a + k * wick_stride(&job->a, -1)),
                                .b = wick_at(&job->b, b + k * wick_stride(&job->b, -2)),
                                .c = is_half ? block->scratch : wick_at(wick_out(job->call, 0), c),
                                .a_row = wick_stride(&job->a, -2),
                                .a_depth = depth > 1 ? wick_stride(&job->a, -1) : 1,
                                .b_depth = wick_stride(&job->b, -2),
                                .b_column = wick_stride(&job->b, -1),
                                .c_row = c_row,
                                .adds = k > 0 || each > block->batch};
      if (!job->unpacked) kernel->pack(&gemm, panel);
      if (job->unpacked && is_half) {
        wick_cast(gemm.isa, wick_dense_row(panel, WICK_FLOAT32),
                  (wick_row){(void *)gemm.a, 2 * gemm.a_depth, gemm.half}, gemm.depth);
        gemm.a = panel;
      }
      (job->unpacked ? job->unpacked : kernel->multiply)(&gemm);
    }
  }
  if (is_half) store_halves(job, block, c_row, c);
}

// Sets `unpacked` and `piece`, and returns the columns of a block. One column is computed as one
// row of the transposed product, which lies in memory alike.
static int64_t choose_kernel(matmul_job *job) {
  wick_isa isa = job->call->cpu->isa;
  wick_tensor a = job->a, b = job->b;
  if (wick_size(&a, -2) > 1 && wick_size(&b, -1) == 1) {
    a = job->b, b = job->a;
    wick_tensor_swap_dims(&a, a.rank - 2, a.rank - 1);
    wick_tensor_swap_dims(&b, b.rank - 2, b.rank - 1);
  }
  bool is_f32 = job->kernel->sum == WICK_FLOAT32,
       is_row = wick_size(&a, -2) == 1 && job->kernel->row_kernels;
  bool dots = !WICK_DEVICE && is_row && is_f32 && wick_stride(&a, -1) == 1 &&
              wick_stride(&b, -2) == 1 && wick_size(&a, -1) >= SHORTEST_DOT;
  is_row = is_row && wick_stride(&b, -1) == 1 && (!is_f32 || wick_size(&b, -1) >= WIDE_ROW);
  job->piece = dots ? DOT_DEPTH : job->kernel->packed_depth;
  if (!dots && !is_row) return wick_strided_block_columns(job->kernel, isa);
  job->a = a, job->b = b;
  job->unpacked = !dots                     ? job->kernel->row_kernels[isa]
                  : gives_halves(job->call) ? wick_half_dot_gemm[isa]
                                            : wick_f32_dot_gemm[isa];
  return dots ? DOT_COLUMNS : WICK_ROW_GEMM_COLUMNS;
}

static wick_status add_addend(const wick_call *call) {
  static const wick_map finish = {.inputs = 2, WICK_LOOPS_AND_COMPLEX(finish)};
  const wick_tensor *out = wick_out(call, 0), *addend = addend_of(call);
  return addend ? wick_map_tensors(call, &finish, out->dtype, out, (wick_tensor[]){*out, *addend})
                : WICK_OK;
}

// A kernel's call would cost more than such a product.
static bool is_tiny(const matmul_job *job) {
  int64_t area = wick_size_mul(wick_size(&job->a, -2), wick_size(&job->b, -1));
  return !WICK_DEVICE && job->a.dtype == WICK_FLOAT32 && job->summands == 1 &&
         wick_size_mul(area, wick_size(&job->a, -1)) <= TINY_PRODUCT;
}

static void multiply_tiny(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const matmul_job *job = context;
  int64_t rows = wick_size(&job->a, -2), depth = wick_size(&job->a, -1),
          columns = wick_size(&job->b, -1), a_row = wick_stride(&job->a, -2),
          a_depth = wick_stride(&job->a, -1), b_depth = wick_stride(&job->b, -2),
          b_column = wick_stride(&job->b, -1);
  wick_cursor left = wick_cursor_at(&job->a_batch, begin),
              right = wick_cursor_at(&job->b_batch, begin);
  float *c = wick_at(wick_out(job->call, 0), begin * rows * columns);
  for (; begin < end; begin++, wick_cursor_next(&left), wick_cursor_next(&right)) {
    const float *a = (const float *)job->a.data + left.offset,
                *b = (const float *)job->b.data + right.offset;
    for (int64_t row = 0; row < rows; row++) {
      for (int64_t column = 0; column < columns; column++) {
        float sum = 0;
        for (int64_t k = 0; k < depth; k++) {
          KEEP_TURNS_APART(k);
          sum += a[row * a_row + k * a_depth] * b[k * b_depth + column * b_column];
        }
        *c++ = sum;
      }
    }
  }
}

static wick_status matmul_run(const wick_call *call) {
  matmul_job job = {.call = call};
  read_operands(call, &job.a, &job.b);
  if (!is_on_q8(call)) job.kernel = wick_strided_kernel_for(job.a.dtype, job.b.dtype);
  job.summands = call->step->op == &wick_op_addbmm ? job.a.sizes[0] : 1;
  int64_t depth = wick_size(&job.a, -1);
  if ((depth == 0 && job.kernel) || job.summands == 0) {
    wick_fill_real(call->cpu, wick_out(call, 0), 0);
    return add_addend(call);
  }
  if (gives_halves(call) && addend_of(call))
    job.addend = wick_tensor_expand(addend_of(call), wick_out(call, 0));
  int64_t block_columns = job.kernel ? choose_kernel(&job) : wick_q8_matmul_width(call);
  wick_tensor a_batch = batch_of(&job.a), b_batch = batch_of(&job.b), batch = a_batch;
  WICK_TRY(wick_broadcast(call, &batch, &b_batch));
  job.a_batch = wick_tensor_expand(&a_batch, &batch);
  job.b_batch = wick_tensor_expand(&b_batch, &batch);
  if (is_tiny(&job)) {
    WICK_TRY(wick_run_parallel(call, wick_numel(&batch), 2 * TINY_PRODUCT, multiply_tiny, &job));
    return add_addend(call);
  }
  wick_gemm_grid grid = {.call = call,
                         .batch = wick_numel(&batch) / job.summands,
                         .rows = wick_size(&job.a, -2),
                         .groups = 1,
                         .columns = {wick_size(&job.b, -1)},
                         .block_columns = block_columns,
                         .scratch_bytes = block_bytes(call),
                         .visit = multiply_block};
  wick_gemm_cut_rows(&grid, &(wick_gemm_blocking){BLOCK_ROWS, .row_multiple = BLOCK_ROWS});
  wick_gemm_run(&grid,
                job.summands * depth *
                    (job.unpacked ? 1 + wick_min(block_columns, grid.columns[0]) / 8
                                  : (grid.block_rows + 4) * 2),
                &job);
  return gives_halves(call) ? WICK_OK : add_addend(call);
}

static int64_t matmul_multiplies(const wick_call *call) {
  wick_tensor a, b;
  read_operands(call, &a, &b);
  int64_t summands = call->step->op == &wick_op_addbmm ? a.sizes[0] : 1;
  return wick_size_mul(wick_numel(wick_out(call, 0)), summands * wick_size(&a, -1));
}

static wick_status matmul_shape(const wick_call *call) {
  int rank = call->step->op == &wick_op_mm ? 2 : call->step->op == &wick_op_bmm ? 3 : 0;
  return rank ? gemm_shape(call, rank, rank) : gemm_shape(call, 2, WICK_MAX_RANK);
}

#define WIDENS .widens = true, .takes_narrow = WICK_DTYPE_BIT(WICK_INT32) | WICK_FLOATS
#define GEMM .multiplies = matmul_multiplies, .scratch_size = matmul_scratch
#define MATMUL .signature = "TT", .layouts = "R", GEMM, .shape = matmul_shape, .run = matmul_run

const wick_op wick_op_mm = {.names = {"aten::mm.out"}, WIDENS, MATMUL};
const wick_op wick_op_bmm = {.names = {"aten::bmm.out"}, WIDENS, MATMUL};

// As bmm, with batches of any rank that broadcast.
const wick_op wick_op_matmul = {.names = {"wick::matmul"}, WIDENS, MATMUL};

const wick_op wick_op_q8_matmul = {
    .names = {"wick::q8_matmul"}, .attribute_size = sizeof(wick_q8_attributes), MATMUL};

static wick_status int_mm_shape(const wick_call *call) {
  wick_dtype a = wick_arg_tensor(call, 0)->dtype, b = wick_arg_tensor(call, 1)->dtype;
  WICK_TRY(wick_require_dtype(call, a, WICK_DTYPE_BIT(WICK_INT8) | WICK_DTYPE_BIT(WICK_UINT8)));
  WICK_REQUIRE(call, b == WICK_INT8, "mat2 must be int8, not %s", wick_dtype_name(b));
  WICK_TRY(gemm_shape(call, 2, 2));
  wick_out(call, 0)->dtype = wick_strided_kernel_for(a, b)->sum;
  return WICK_OK;
}

const wick_op wick_op_int_mm = {.names = {"aten::_int_mm.out"},
                                .signature = "TT",
                                .layouts = "R",
                                .scratch_size = matmul_scratch,
                                .shape = int_mm_shape,
                                .run = matmul_run};

static wick_status check_addend(const wick_call *call, const wick_tensor *addend,
                                const char *what) {
  WICK_TRY(wick_require_same_dtype(call, wick_out(call, 0), addend, what));
  return addend ? wick_require_expands(call, addend, wick_out(call, 0), what) : WICK_OK;
}

static wick_status linear_shape(const wick_call *call) {
  WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, 1), "the weight", 1, 2));
  WICK_TRY(gemm_shape(call, 2, WICK_MAX_RANK));
  if (wick_arg_tensor(call, 0)->rank == 1) wick_tensor_remove_dim(wick_out(call, 0), 0);
  if (wick_arg_tensor(call, 1)->rank == 1) wick_out(call, 0)->rank--;
  return check_addend(call, wick_arg_tensor_or_null(call, 2), "the bias");
}

static wick_status addmm_shape(const wick_call *call) {
  const wick_op *op = call->step->op;
  int rank = op == &wick_op_addbmm || op == &wick_op_baddbmm ? 3 : 2;
  if (op == &wick_op_addmv)
    WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, ADDMM_RIGHT), "the vector", 1, 1));
  WICK_TRY(gemm_shape(call, rank, rank));
  if (op == &wick_op_addmv || op == &wick_op_addbmm)
    wick_tensor_remove_dim(wick_out(call, 0), op == &wick_op_addmv);
  return check_addend(call, wick_arg_tensor(call, ADDMM_ADDEND), "the addend");
}

#define GEMM_AND_ADD WIDENS, GEMM, .run = matmul_run
const wick_op wick_op_linear = {.names = {"aten::linear.out"},
                                .signature = "TTt",
                                .layouts = "R",
                                .shape = linear_shape,
                                GEMM_AND_ADD};

#define ADDMM .signature = "TTTSS", .shape = addmm_shape, GEMM_AND_ADD

const wick_op wick_op_addmm = {.names = {"aten::addmm.out"}, .layouts = "-R", ADDMM};
const wick_op wick_op_addmv = {.names = {"aten::addmv.out"}, ADDMM};
const wick_op wick_op_addbmm = {.names = {"aten::addbmm.out"}, .layouts = "-R", ADDMM};
const wick_op wick_op_baddbmm = {.names = {"aten::baddbmm.out"}, .layouts = "-R", ADDMM};
