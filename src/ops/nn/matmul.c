// Matrix products whose operands may change from run to run. The right one is packed on the fly, a
// block at a time. The passes replace those with constant weights by fused/linear.c.
#include <math.h>

#include "kernels/gemm/f32.h"
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/ops.h"
#include "ops/q8/elementwise.h"
#include "ops/q8/matmul.h"

enum { BLOCK_DEPTH = 256, BLOCK_ROWS = 256 };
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

static wick_status product_shape(const wick_call *call, int lowest_rank, int highest_rank) {
  wick_tensor a, b, *out = wick_out(call, 0);
  read_operands(call, &a, &b);
  WICK_TRY(wick_require_dtype(
      call, a.dtype,
      WICK_NUMBERS | WICK_DTYPE_BIT(WICK_COMPLEX64) | WICK_DTYPE_BIT(WICK_COMPLEX128)));
  WICK_TRY(wick_require_same_dtype(call, &a, &b, "the second matrix"));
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

typedef struct matmul_job {
  const wick_call *call;
  wick_tensor a, b;              // one matrix's sizes and strides are their last two
  wick_tensor a_batch, b_batch;  // broadcast to the output's batch
  int64_t rows, depth, columns, row_blocks, panels;
  int64_t summands;  // matrices of the batch that go into one result
} matmul_job;

// Where one block of the product lies, in elements.
typedef struct matmul_block {
  int64_t a, b, c, rows, columns;
  bool adds;  // to what is there
} matmul_block;

static bool is_on_q8(const wick_call *call) { return call->step->op == &wick_op_q8_matmul; }

static int64_t panel_width(const wick_call *call) {
  return is_on_q8(call) ? wick_q8_matmul_width(call) : wick_f32_gemm[call->cpu->isa]->panel_width;
}

static int64_t panel_bytes(const wick_call *call) {
  if (is_on_q8(call)) return wick_q8_matmul_bytes(call);
  return BLOCK_DEPTH * panel_width(call) * (int64_t)sizeof(float);
}

static int64_t matmul_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, panel_bytes(call));
}

static void multiply_f32(const matmul_job *job, const matmul_block *block, float *panel) {
  wick_isa isa = job->call->cpu->isa;
  wick_gemm gemm = {.rows = block->rows,
                    .columns = block->columns,
                    .a_stride = wick_stride(&job->a, -2),
                    .segments = 1,
                    .b = panel,
                    .c = wick_at(wick_out(job->call, 0), block->c),
                    .c_stride = job->columns,
                    .min = -INFINITY,
                    .max = INFINITY};
  for (int64_t k = 0; k < job->depth; k += BLOCK_DEPTH) {
    wick_panel_source source = {.data = wick_at(&job->b, block->b + k * wick_stride(&job->b, -2)),
                                .rows = wick_min(job->depth - k, BLOCK_DEPTH),
                                .row_stride = wick_stride(&job->b, -2),
                                .columns = block->columns,
                                .column_stride = wick_stride(&job->b, -1)};
    wick_f32_pack_panel(isa, &source, wick_panel_width(wick_f32_gemm[isa], block->columns, 0),
                        panel);
    gemm.a = wick_at(&job->a, block->a + k);
    gemm.depth = source.rows;
    gemm.partial = k || block->adds ? gemm.c : NULL;
    wick_f32_gemm[isa]->run(&gemm);
  }
}

static wick_complex load_complex(const wick_tensor *t, int64_t offset) {
  if (t->dtype == WICK_COMPLEX128) return ((const wick_complex *)t->data)[offset];
  const float *parts = (const float *)t->data + 2 * offset;
  return wick_complex_of(parts[0], parts[1]);
}

// For float64, int64 and the complex types.
static void multiply_plainly(const matmul_job *job, const matmul_block *block) {
  const wick_tensor *out = wick_out(job->call, 0);
  bool is_complex = wick_dtype_is_complex(out->dtype);
  for (int64_t i = 0; i < block->rows * block->columns; i++) {
    int64_t row = i / block->columns, column = i % block->columns;
    int64_t a = block->a + row * wick_stride(&job->a, -2),
            b = block->b + column * wick_stride(&job->b, -1);
    double real = 0;
    uint64_t whole = 0;
    wick_complex sum = {0, 0};
    for (int64_t k = 0; k < job->depth; k++, a++, b += wick_stride(&job->b, -2)) {
      if (out->dtype == WICK_FLOAT64)
        real += ((const double *)job->a.data)[a] * ((const double *)job->b.data)[b];
      if (out->dtype == WICK_INT64)
        whole += ((const uint64_t *)job->a.data)[a] * ((const uint64_t *)job->b.data)[b];
      if (is_complex)
        sum = wick_complex_add(
            sum, wick_complex_mul(load_complex(&job->a, a), load_complex(&job->b, b)));
    }
    int64_t to = block->c + row * job->columns + column;
    void *c = wick_at(out, to);
    if (is_complex && block->adds) sum = wick_complex_add(sum, load_complex(out, to));
    if (is_complex)
      wick_convert(wick_dense_row(c, out->dtype), wick_dense_row(&sum, WICK_COMPLEX128), 1);
    if (out->dtype == WICK_FLOAT64) *(double *)c = real + (block->adds ? *(double *)c : 0);
    if (out->dtype == WICK_INT64) *(uint64_t *)c = whole + (block->adds ? *(uint64_t *)c : 0);
  }
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const matmul_job *job = context;
  int64_t width = panel_width(job->call);
  void *panel = wick_worker_scratch(job->call, panel_bytes(job->call), worker);
  for (int64_t i = begin; i < end; i++) {
    int64_t column = i % job->panels * width, row = i / job->panels % job->row_blocks * BLOCK_ROWS;
    int64_t matrix = i / job->panels / job->row_blocks;
    matmul_block block = {.c = (matrix * job->rows + row) * job->columns + column,
                          .rows = wick_min(job->rows - row, BLOCK_ROWS),
                          .columns = wick_min(job->columns - column, width)};
    for (int64_t each = matrix; each < matrix + job->summands; each++, block.adds = true) {
      block.a = wick_offset_of(&job->a_batch, each) + row * wick_stride(&job->a, -2);
      block.b = wick_offset_of(&job->b_batch, each) + column * wick_stride(&job->b, -1);
      if (job->a.dtype == WICK_FLOAT32) {
        multiply_f32(job, &block, panel);
      } else if (is_on_q8(job->call)) {
        wick_q8_matmul(job->call, block.a, block.b, block.c, block.rows, block.columns, panel);
      } else {
        multiply_plainly(job, &block);
      }
    }
  }
}

static wick_status matmul_run(const wick_call *call) {
  matmul_job job = {.call = call};
  read_operands(call, &job.a, &job.b);
  job.rows = wick_size(&job.a, -2);
  job.depth = wick_size(&job.a, -1);
  job.columns = wick_size(&job.b, -1);
  job.summands = call->step->op == &wick_op_addbmm ? job.a.sizes[0] : 1;
  if ((job.depth == 0 && !is_on_q8(call)) || job.summands == 0) {
    wick_fill_real(call->cpu, wick_out(call, 0), 0);
    return WICK_OK;
  }
  wick_tensor a_batch = batch_of(&job.a), b_batch = batch_of(&job.b), batch = a_batch;
  WICK_TRY(wick_broadcast(call, &batch, &b_batch));
  job.a_batch = wick_tensor_expand(&a_batch, &batch);
  job.b_batch = wick_tensor_expand(&b_batch, &batch);
  job.row_blocks = wick_ceil_div(job.rows, BLOCK_ROWS);
  job.panels = wick_ceil_div(job.columns, panel_width(call));
  wick_parallel(
      &call->cpu->threads, wick_numel(&batch) / job.summands * job.row_blocks * job.panels,
      job.summands * job.depth * (wick_min(job.rows, BLOCK_ROWS) + 4) * 2, multiply_blocks, &job);
  return WICK_OK;
}

static int64_t matmul_multiplies(const wick_call *call) {
  wick_tensor a, b;
  read_operands(call, &a, &b);
  int64_t summands = call->step->op == &wick_op_addbmm ? a.sizes[0] : 1;
  return wick_size_mul(wick_numel(wick_out(call, 0)), summands * wick_size(&a, -1));
}

#define PRODUCT .widens = true, .multiplies = matmul_multiplies, .scratch_size = matmul_scratch

static wick_status mm_shape(const wick_call *call) { return product_shape(call, 2, 2); }
static wick_status bmm_shape(const wick_call *call) { return product_shape(call, 3, 3); }
static wick_status matmul_shape(const wick_call *call) {
  return product_shape(call, 2, WICK_MAX_RANK);
}

const wick_op wick_op_mm = {.names = {"aten::mm.out"},
                            .signature = "TT",
                            .layouts = "R",
                            PRODUCT,
                            .shape = mm_shape,
                            .run = matmul_run};
const wick_op wick_op_bmm = {.names = {"aten::bmm.out"},
                             .signature = "TT",
                             .layouts = "R",
                             PRODUCT,
                             .shape = bmm_shape,
                             .run = matmul_run};

// As bmm, with batches of any rank that broadcast.
const wick_op wick_op_matmul = {.names = {"wick::matmul"},
                                .signature = "TT",
                                .layouts = "R",
                                PRODUCT,
                                .shape = matmul_shape,
                                .run = matmul_run};

const wick_op wick_op_q8_matmul = {.names = {"wick::q8_matmul"},
                                   .signature = "TT",
                                   .attribute_size = sizeof(wick_q8_attributes),
                                   .layouts = "R",
                                   .multiplies = matmul_multiplies,
                                   .scratch_size = matmul_scratch,
                                   .shape = matmul_shape,
                                   .run = matmul_run};

static wick_status check_addend(const wick_call *call, const wick_tensor *addend,
                                const char *what) {
  WICK_TRY(wick_require_same_dtype(call, wick_out(call, 0), addend, what));
  return addend ? wick_require_expands(call, addend, wick_out(call, 0), what) : WICK_OK;
}

static wick_status linear_shape(const wick_call *call) {
  WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, 1), "the weight", 1, 2));
  WICK_TRY(product_shape(call, 2, WICK_MAX_RANK));
  if (wick_arg_tensor(call, 0)->rank == 1) wick_tensor_remove_dim(wick_out(call, 0), 0);
  if (wick_arg_tensor(call, 1)->rank == 1) wick_out(call, 0)->rank--;
  return check_addend(call, wick_arg_tensor_or_null(call, 2), "the bias");
}

static wick_status addmm_shape(const wick_call *call) {
  const wick_op *op = call->step->op;
  int rank = op == &wick_op_addbmm || op == &wick_op_baddbmm ? 3 : 2;
  if (op == &wick_op_addmv)
    WICK_TRY(wick_require_rank(call, wick_arg_tensor(call, ADDMM_RIGHT), "the vector", 1, 1));
  WICK_TRY(product_shape(call, rank, rank));
  if (op == &wick_op_addmv || op == &wick_op_addbmm)
    wick_tensor_remove_dim(wick_out(call, 0), op == &wick_op_addmv);
  return check_addend(call, wick_arg_tensor(call, ADDMM_ADDEND), "the addend");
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

WICK_LOOP(finish_f32, float, scaled_sum(chunk, a, b))
WICK_LOOP(finish_f64, double, scaled_sum(chunk, a, b))
WICK_COMPLEX_LOOP(finish_c128,
                  wick_complex_of(scaled_sum(chunk, a.re, b.re), scaled_sum(chunk, a.im, b.im)))
WICK_LOOP(finish_i64, int64_t,
          (uint64_t)a *whole_factor(chunk, ADDMM_ALPHA) +
              (uint64_t)b * whole_factor(chunk, ADDMM_BETA))

static wick_status multiply_and_add(const wick_call *call) {
  static const wick_map finish = {.inputs = 2, WICK_LOOPS_AND_COMPLEX(finish)};
  const wick_tensor *out = wick_out(call, 0);
  const wick_tensor *addend =
      wick_arg_tensor_or_null(call, scales_and_adds(call) ? ADDMM_ADDEND : 2);
  WICK_TRY(matmul_run(call));
  return addend ? wick_map_tensors(call, &finish, out->dtype, out, (wick_tensor[]){*out, *addend})
                : WICK_OK;
}

const wick_op wick_op_linear = {.names = {"aten::linear.out"},
                                .signature = "TTt",
                                .layouts = "R",
                                PRODUCT,
                                .shape = linear_shape,
                                .run = multiply_and_add};

#define ADDMM \
  .signature = "TTTSS", .layouts = "-R", PRODUCT, .shape = addmm_shape, .run = multiply_and_add

const wick_op wick_op_addmm = {.names = {"aten::addmm.out"}, ADDMM};
const wick_op wick_op_addmv = {.names = {"aten::addmv.out"}, ADDMM};
const wick_op wick_op_addbmm = {.names = {"aten::addbmm.out"}, ADDMM};
const wick_op wick_op_baddbmm = {.names = {"aten::baddbmm.out"}, ADDMM};
