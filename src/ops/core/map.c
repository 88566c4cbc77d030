#include "ops/core/map.h"

#include <string.h>

#include "kernels/vector/cast.h"
#include "kernels/vector/expand.h"
#include "ops/core/walk.h"

enum {
  BLOCK_BYTES = 16384,                             // the most, in the compute type
  SLACK_BYTES = WICK_DEVICE ? 0 : WICK_ALIGNMENT,  // after each buffer, for wick_expand
  ROOM_BYTES = WICK_WALK_TENSORS * (WICK_CHUNK_BYTES + SLACK_BYTES),  // for all buffers
};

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

// The type in which `loops` compute `dtype`, and the loop for that type.
static wick_dtype compute_type(const wick_loops *loops, wick_dtype dtype) {
#if !WICK_DEVICE
  if (dtype == WICK_COMPLEX64 && loops->c64) return WICK_COMPLEX64;
  bool is_byte = dtype == WICK_BOOL || dtype == WICK_UINT8;
  if (is_byte && loops->u8) return WICK_UINT8;
  if ((is_byte || dtype == WICK_INT8 || dtype == WICK_INT16 || dtype == WICK_INT32) && loops->i32)
    return WICK_INT32;
#endif
  if (wick_dtype_is_complex(dtype)) return WICK_COMPLEX128;
  wick_dtype compute = wick_dtype_compute(dtype);
  return compute == WICK_FLOAT32 && !loops->f32 ? WICK_FLOAT64 : compute;
}

static wick_loop *loop_for(const wick_loops *loops, wick_dtype compute) {
  if (compute == WICK_COMPLEX128) return loops->c128;
#if !WICK_DEVICE
  if (compute == WICK_COMPLEX64) return loops->c64;
  if (compute == WICK_UINT8) return loops->u8;
  if (compute == WICK_INT32) return loops->i32;
#endif
  return compute == WICK_FLOAT32 ? loops->f32 : compute == WICK_FLOAT64 ? loops->f64 : loops->i64;
}

typedef struct map_job {
  const wick_call *call;
  wick_loop *loop;
  wick_walk walk;
  wick_dtype compute, result;  // what the loop reads and writes
  wick_dtype via[WICK_MAP_INPUTS];
  int buffers[WICK_WALK_TENSORS];  // each tensor's offset in the room, negative if it needs none
  bool *failed;                    // for each worker
} map_job;

static bool is_cast_twice(const map_job *job, int input) {
  return job->via[input] != job->compute && job->via[input] != job->walk.dtypes[input + 1];
}

// Gives an input's part of a block as a dense array of the compute type.
static const void *load_input(const map_job *job, int input, wick_patch patch, void *buffer) {
  wick_element number, column[WICK_DEVICE ? 1 : 128];
  int64_t size = wick_dtypes[job->compute].size;
  if (patch.row_stride == 0 && patch.column_stride == 0 &&
      (patch.dtype != job->compute || is_cast_twice(job, input))) {
    wick_element cast;
    wick_convert(wick_dense_row(&cast, job->via[input]), wick_dense_row(patch.data, patch.dtype),
                 1);
    wick_convert(wick_dense_row(&number, job->compute), wick_dense_row(&cast, job->via[input]), 1);
    patch.data = (char *)&number;
    patch.dtype = job->compute;
  } else if (is_cast_twice(job, input)) {
    return wick_patch_load(job->call->cpu->isa, &patch, job->via[input], job->compute, buffer);
  } else if (!WICK_DEVICE && patch.column_stride == 0 && patch.dtype != job->compute &&
             patch.rows * size <= (int64_t)sizeof column) {  // converted before it is repeated
    wick_cast(job->call->cpu->isa, wick_dense_row(&column, job->compute),
              (wick_row){patch.data, patch.row_stride, patch.dtype}, patch.rows);
    patch = (wick_patch){(char *)&column, job->compute, patch.rows, size, patch.columns, 0};
  }
  if (!WICK_DEVICE && patch.dtype == job->compute && size == 4 &&
      (patch.column_stride == 0 || patch.column_stride == 4)) {
    wick_expand[job->call->cpu->isa](patch.rows, patch.columns, (const float *)patch.data,
                                     patch.row_stride / 4, patch.column_stride == 0, buffer);
  } else {
    wick_patch loaded = wick_dense_patch(buffer, job->compute, &patch);
    wick_patch_convert(job->call->cpu->isa, &loaded, &patch);
  }
  return buffer;
}

static void map_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const map_job *job = context;
  const wick_walk *walk = &job->walk;
  union {
    wick_buffer of_any_type;
    char bytes[ROOM_BYTES];
  } room;
  wick_patch loaded[WICK_MAP_INPUTS];
  for (int i = 0; i + 1 < walk->tensors; i++) loaded[i] = (wick_patch){0};
  wick_chunk chunk = {.call = job->call};
  WICK_FOR_BLOCKS(block, walk, begin, end) {
    for (int i = 0; i + 1 < walk->tensors; i++) {
      if (job->buffers[i + 1] < 0) {
        chunk.in[i] = block.data[i + 1];
        continue;
      }
      // A broadcast input is often the same for block after block.
      wick_patch patch = wick_walk_patch(walk, &block, i + 1);
      if (patch.data == loaded[i].data && patch.rows <= loaded[i].rows &&
          (patch.rows == 1 ? patch.columns <= loaded[i].columns
                           : patch.columns == loaded[i].columns))
        continue;
      chunk.in[i] = load_input(job, i, patch, room.bytes + job->buffers[i + 1]);
      loaded[i] = patch;
    }
    for (int i = walk->tensors - 1; i < 3; i++) chunk.in[i] = chunk.in[0];
    chunk.out = job->buffers[0] < 0 ? block.data[0] : room.bytes + job->buffers[0];
    chunk.count = block.rows * block.columns;
    chunk.offset_bytes = block.data[0] - walk->data[0];
    job->loop(&chunk);
    if (job->buffers[0] < 0) continue;
    wick_patch out = wick_walk_patch(walk, &block, 0);
    wick_patch computed = wick_dense_patch(chunk.out, job->result, &out);
    wick_patch_convert(job->call->cpu->isa, &out, &computed);
  }
  job->failed[worker] |= chunk.failed;
}

// A tensor that is dense and in the loop's type is used where it lies. The others share the room,
// so the fewer they are, the larger a block. Long rows are taken one at a time, and need not
// adjoin.
static void choose_block(map_job *job) {
  wick_walk *walk = &job->walk;
  int size = wick_dtypes[job->compute].size, buffered = 0;
  bool has_long_rows = walk->sizes[1] == 1 || walk->sizes[0] * size > WICK_CHUNK_BYTES / 2;
  int bytes = BLOCK_BYTES;
  for (int t = 0; t < walk->tensors; t++) {
    wick_dtype wanted = t ? job->compute : job->result;
    int64_t stride = wick_dtypes[wanted].size;
    bool casts_twice = t > 0 && is_cast_twice(job, t - 1);
    bool is_direct =
        (walk->dtypes[t] == wanted || (walk->dtypes[t] == WICK_BOOL && wanted == WICK_UINT8)) &&
        !casts_twice && (walk->strides[t][0] == stride || walk->sizes[0] == 1) &&
        (has_long_rows || walk->strides[t][1] == walk->sizes[0] * stride);
    job->buffers[t] = is_direct ? -1 : buffered++;
    if (casts_twice && (walk->strides[t][0] || walk->strides[t][1])) bytes = WICK_CHUNK_BYTES;
  }
  while (buffered * (bytes + SLACK_BYTES) > ROOM_BYTES ||
         (buffered && bytes > BLOCK_BYTES / 4))  // buffers must stay in the nearest cache
    bytes /= 2;
  for (int t = 0; t < walk->tensors; t++) job->buffers[t] *= bytes + SLACK_BYTES;
  wick_walk_set_block(walk, has_long_rows ? wick_min(walk->sizes[0], bytes / size) : bytes / size);
}

wick_status wick_map_tensors(const wick_call *call, const wick_map *map, wick_dtype common,
                             const wick_tensor *out, const wick_tensor *inputs) {
  if (wick_numel(out) == 0) return WICK_OK;
  bool failed[WICK_MAX_WORKERS] = {false};
  map_job job;  // too large to clear for each call
  job.call = call;
  job.failed = failed;
  job.compute = compute_type(&map->loops, common);
  job.loop = loop_for(&map->loops, job.compute);
  job.result = map->to_bool   ? WICK_BOOL
               : map->to_real ? wick_dtypes[job.compute].component
                              : job.compute;
  const wick_tensor *tensors[WICK_WALK_TENSORS] = {out};
  for (int i = 0; i < map->inputs; i++) {
    tensors[i + 1] = &inputs[i];
    bool stays_precise =
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every input is set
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
  for (int i = 0; i < map->inputs; i++) inputs[i] = wick_as_tensor(wick_arg(call, i));
  wick_dtype common = WICK_FLOAT32;
  WICK_TRY(wick_map_dtype(call, &common));
  return wick_map_tensors(call, map, common, wick_out(call, 0), inputs);
}
