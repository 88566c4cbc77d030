// index_put(input, indices, values, accumulate) is the input after input[indices] = values, or +=.
// Of equal indices the last one wins. The result's shape does not depend on any mask, so the values
// are checked against masks only in the run.
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/core/map.h"
#include "ops/core/walk.h"
#include "ops/index/combine.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

enum { INPUT, INDICES, VALUES, ACCUMULATE };
enum { DENSE_BLOCK = 4096, SPARSE_BLOCK = 64 };

// The mask, if that is the only index and one value is assigned, which `where` does in one pass.
static const wick_tensor *lone_mask(const wick_call *call) {
  const wick_tensor *index = wick_arg_length(call, INDICES) == 1
                                 ? wick_operand_tensor(wick_arg_item(call, INDICES, 0))
                                 : NULL;
  bool fills = index && index->dtype == WICK_BOOL &&
               (WICK_NUMBERS & WICK_DTYPE_BIT(wick_out(call, 0)->dtype)) &&
               wick_numel(wick_arg_tensor(call, VALUES)) == 1 && !wick_arg_int(call, ACCUMULATE);
  return fills ? index : NULL;
}

// `values` are broadcast to the shape of what is indexed, unless masks are skipped.
static wick_status describe(const wick_call *call, wick_indexing *indexing, wick_tensor *values) {
  const wick_tensor *out = wick_out(call, 0), *given = wick_arg_tensor(call, VALUES);
  wick_tensor indexed = {.dtype = out->dtype};
  WICK_TRY(wick_indexing_read(call, INDICES, out, indexing));
  WICK_TRY(wick_indexing_shape(call, out, indexing, &indexed));
  if (indexing->has_mask && indexing->skips_masks) return WICK_OK;
  WICK_REQUIRE(call, wick_tensor_fits(&indexed), "the indices pick too many elements");
  WICK_TRY(wick_require_expands(call, given, &indexed, "the tensor of values"));
  *values = wick_tensor_expand(given, &indexed);
  return WICK_OK;
}

static wick_status index_put_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0), values;
  *out = *wick_arg_tensor(call, INPUT);
  if (!lone_mask(call)) {
    WICK_TRY(
        wick_require_same_dtype(call, out, wick_arg_tensor(call, VALUES), "the tensor of values"));
  }
  return describe(call, &(wick_indexing){.skips_masks = true}, &values);
}

// An offset for each position that there would be if the masks were all true.
static int64_t index_put_scratch(const wick_call *call) {
  wick_indexing indexing = {.skips_masks = true};
  wick_tensor values;
  if (lone_mask(call) || describe(call, &indexing, &values) != WICK_OK) return 0;
  int64_t most = 1;
  for (int d = 0; indexing.has_mask && d < WICK_MAX_RANK; d++) {
    const wick_tensor *index = indexing.indices[d];
    if (index && wick_is_mask(index) && wick_size(&indexing.positions, -1) == 1)
      most = wick_max(most, wick_numel(index));
  }
  return wick_size_mul(wick_tensor_bytes(&indexing.positions), most);
}

// Workers share out the elements of a slice, and each takes all positions in order.
typedef struct put_job {
  wick_walk slice;        // of the output and the values
  wick_tensor positions;  // with their strides in the values
  const int64_t *offsets;
  wick_combiner how;
} put_job;

static void put_patch(wick_combiner how, const wick_patch *to, const wick_patch *from) {
  if (how == WICK_COMBINE_ASSIGN && to->rows * to->columns == 1) {
    wick_move_element(to->data, from->data, wick_dtypes[to->dtype].size);
  } else if (how == WICK_COMBINE_ASSIGN) {
    wick_patch_convert(to, from);
  } else {
    for (int64_t i = 0; i < to->rows; i++) {
      wick_combine(how, (wick_row){to->data + i * to->row_stride, to->column_stride, to->dtype},
                   (wick_row){from->data + i * from->row_stride, from->column_stride, to->dtype},
                   to->columns);
    }
  }
}

static void put_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const put_job *job = context;
  int64_t count = wick_numel(&job->positions), size = wick_item_size(&job->positions);
  wick_cursor position = wick_cursor_at(&job->positions, 0);
  WICK_FOR_BLOCKS(block, &job->slice, begin, end) {
    wick_patch to = wick_walk_patch(&job->slice, &block, 0),
               from = wick_walk_patch(&job->slice, &block, 1);
    for (int64_t i = 0; i < count; i++, wick_cursor_next(&position)) {
      to.data = block.data[0] + job->offsets[i] * size;
      from.data = block.data[1] + position.offset * size;
      put_patch(job->how, &to, &from);
    }
  }
}

static void put_slices(const wick_call *call, const wick_indexing *indexing, wick_tensor *values) {
  put_job job = {.positions = {.dtype = values->dtype},
                 .offsets = call->scratch,
                 .how = wick_arg_int(call, ACCUMULATE) ? WICK_COMBINE_ADD : WICK_COMBINE_ASSIGN};
  wick_tensor slice = indexing->inner;
  slice.data = wick_out(call, 0)->data;
  for (int d = 0; d < indexing->outer.rank; d++)
    wick_tensor_insert_dim(&slice, d, indexing->outer.sizes[d], indexing->outer.strides[d]);
  for (int d = 0, at = indexing->outer.rank; d < indexing->positions.rank; d++) {
    wick_tensor_insert_dim(&job.positions, d, values->sizes[at], values->strides[at]);
    wick_tensor_remove_dim(values, at);
  }
  wick_walk *walk = &job.slice;
  wick_walk_init(walk, (const wick_tensor *[]){&slice, values}, 2);
  // Few rows at a time, so that one position finds the cache lines of the one before.
  walk->block_columns = wick_min(
      walk->sizes[0], walk->strides[0][0] == wick_item_size(&slice) ? DENSE_BLOCK : SPARSE_BLOCK);
  walk->block_rows = wick_ceil_div(SPARSE_BLOCK, walk->block_columns);
  int64_t cycles = wick_numel(&job.positions) * (20 + walk->block_rows * walk->block_columns / 4);
  wick_parallel(&call->cpu->threads, wick_walk_block_count(walk), cycles, put_blocks, &job);
}

static wick_status fill_masked(const wick_call *call, const wick_tensor *mask) {
  const wick_tensor *out = wick_out(call, 0), *value = wick_arg_tensor(call, VALUES);
  wick_tensor operands[] = {
      *mask, {.data = value->data, .dtype = value->dtype}, *wick_arg_tensor(call, INPUT)};
  while (operands[0].rank < out->rank) wick_tensor_insert_dim(operands, operands[0].rank, 1, 0);
  return wick_map_tensors(call, &wick_op_where.map, out->dtype, out, operands);
}

static wick_status index_put_run(const wick_call *call) {
  if (lone_mask(call)) return fill_masked(call, lone_mask(call));
  wick_indexing indexing = {0};
  wick_tensor values = {0};
  WICK_TRY(describe(call, &indexing, &values));
  WICK_TRY(wick_indexing_offsets(call, wick_out(call, 0), &indexing, call->scratch));
  wick_copy_target(call);
  if (wick_numel(&values) > 0) put_slices(call, &indexing, &values);
  return WICK_OK;
}

const wick_op wick_op_index_put = {.names = {"aten::index_put.out", "aten::index_put_"},
                                   .signature = "TYTB",
                                   .overwrites = 1,
                                   .updates_part = true,
                                   .shape = index_put_shape,
                                   .scratch_size = index_put_scratch,
                                   .run = index_put_run};
