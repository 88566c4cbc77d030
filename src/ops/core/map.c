#include "ops/core/map.h"

#include <string.h>

#include "ops/core/walk.h"

enum { DIRECT_ELEMENTS = 4096 };  // in a block that needs no buffer

wick_status wick_map_dtype(const wick_call *call, wick_dtype *dtype) {
  const wick_map *map = &call->step->op->map;
  wick_ids inputs = {call->step->args.at + map->has_condition, map->inputs - map->has_condition};
  WICK_TRY(wick_result_type(call, inputs, dtype));
  if (map->to_float && wick_dtype_category(*dtype) < WICK_CATEGORY_FLOAT) *dtype = WICK_FLOAT32;
  return wick_require_dtype(call, *dtype, map->dtypes);
}

wick_status wick_map_shape(const wick_call *call) {
  const wick_map *map = &call->step->op->map;
  wick_tensor *out = wick_out(call, 0);
  WICK_TRY(wick_map_dtype(call, &out->dtype));
  if (map->to_bool) out->dtype = WICK_BOOL;
  if (map->to_real) out->dtype = wick_dtypes[out->dtype].component;
  const wick_tensor *largest = NULL;
  out->rank = 0;
  for (int i = 0; i < map->inputs; i++) {
    const wick_tensor *input = wick_arg_tensor_or_null(call, i);
    if (!input) continue;
    WICK_TRY(wick_broadcast(call, out, input));
    if (!largest || wick_numel(input) > wick_numel(largest)) largest = input;
  }
  // The result keeps the layout of its largest input, so channels-last data stays so.
  if (largest) memcpy(out->strides, wick_tensor_expand(largest, out).strides, sizeof out->strides);
  return WICK_OK;
}

typedef struct map_job {
  const wick_call *call;
  wick_loop *loop;
  wick_walk walk;
  wick_dtype compute, result;  // what the loop reads and writes
  wick_dtype via[WICK_MAP_INPUTS];
  bool *failed;  // for each worker
} map_job;

static void map_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const map_job *job = context;
  const wick_walk *walk = &job->walk;
  wick_buffer buffers[WICK_WALK_TENSORS];
  wick_patch loaded[WICK_MAP_INPUTS];
  for (int i = 0; i + 1 < walk->tensors; i++) loaded[i] = (wick_patch){0};
  wick_chunk chunk = {.call = job->call};
  WICK_FOR_BLOCKS(block, walk, begin, end) {
    for (int i = 0; i + 1 < walk->tensors; i++) {
      // A broadcast input is often the same for block after block.
      wick_patch patch = wick_walk_patch(walk, &block, i + 1);
      if (patch.data == loaded[i].data && patch.rows == loaded[i].rows &&
          patch.columns == loaded[i].columns)
        continue;
      chunk.in[i] = wick_patch_load(&patch, job->via[i], job->compute, &buffers[i + 1]);
      loaded[i] = patch;
    }
    for (int i = walk->tensors - 1; i < 3; i++) chunk.in[i] = chunk.in[0];
    wick_patch out = wick_walk_patch(walk, &block, 0);
    bool is_direct = wick_patch_is_dense(&out, job->result);
    chunk.out = is_direct ? (void *)out.data : &buffers[0];
    chunk.count = block.rows * block.columns;
    chunk.offset_bytes = out.data - walk->data[0];
    job->loop(&chunk);
    if (is_direct) continue;
    wick_patch computed = wick_dense_patch(&buffers[0], job->result, &out);
    wick_patch_convert(&out, &computed);
  }
  job->failed[worker] |= chunk.failed;
}

// Long rows that are all in the loop's types are used where they lie, in larger blocks.
static void choose_block(map_job *job) {
  wick_walk *walk = &job->walk;
  int64_t buffered = WICK_CHUNK_BYTES / wick_dtypes[job->compute].size;
  bool is_direct = walk->sizes[0] > buffered / 2;
  for (int t = 0; t < walk->tensors; t++) {
    wick_dtype wanted = t ? job->compute : job->result;
    is_direct &= walk->dtypes[t] == wanted && walk->strides[t][0] == wick_dtypes[wanted].size &&
                 (t == 0 || job->via[t - 1] == wanted);
  }
  wick_walk_set_block(walk, is_direct ? wick_min(walk->sizes[0], DIRECT_ELEMENTS) : buffered);
}

wick_status wick_map_tensors(const wick_call *call, const wick_map *map, wick_dtype common,
                             const wick_tensor *out, const wick_tensor *inputs) {
  if (wick_numel(out) == 0) return WICK_OK;
  bool failed[WICK_MAX_WORKERS] = {false};
  map_job job = {
      .call = call, .compute = wick_loops_compute(&map->loops, common), .failed = failed};
  job.loop = wick_loop_for(&map->loops, job.compute);
  job.result = map->to_bool   ? WICK_BOOL
               : map->to_real ? wick_dtypes[job.compute].component
                              : job.compute;
  const wick_tensor *tensors[WICK_WALK_TENSORS] = {out};
  for (int i = 0; i < map->inputs; i++) {
    tensors[i + 1] = &inputs[i];
    bool stays_precise =
        map->keeps_scalar_precision && i == 1 && inputs[i].rank == 0 && wick_dtype_is_float(common);
    job.via[i] = stays_precise ? job.compute : common;
  }
  wick_walk_init(&job.walk, tensors, map->inputs + 1);
  choose_block(&job);
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.walk),
                job.walk.block_rows * job.walk.block_columns * (2 + map->passes) / 8, map_blocks,
                &job);
  for (int64_t i = 0; i < wick_workers(call); i++)
    WICK_REQUIRE(call, !failed[i], "%s", map->failure);
  return WICK_OK;
}

wick_status wick_map_run(const wick_call *call) {
  const wick_map *map = &call->step->op->map;
  wick_tensor inputs[3];
  for (int i = 0; i < map->inputs; i++) {
    // The loop knows from the call that an input is None, and ignores what stands in for it.
    inputs[i] = wick_as_tensor(wick_arg(call, wick_arg_given(call, i) ? i : 0));
  }
  wick_dtype common = WICK_FLOAT32;
  WICK_TRY(wick_map_dtype(call, &common));
  return wick_map_tensors(call, map, common, wick_out(call, 0), inputs);
}
