// The queries of the heads that share a head of keys make one matrix, position by position, which
// is cut into tiles. Where tiles are too few to keep threads busy, as in decoding, the keys are cut
// into spans too, whose results are merged afterwards.
#include "ops/fused/attend.h"

#include <math.h>
#include <string.h>

#include "base/convert.h"
#include "kernels/attention/attend.h"
#include "kernels/vector/transpose.h"

enum { QUERY, KEY, VALUE };
enum { MOST_PARTS = 64, SHORTEST_SPAN = 16, SPAN_KEYS = 192 };

// Beside a key whose mask is above this, one whose mask is not weighs exactly 0. Models use either
// -inf or their dtype's lowest value.
#define HIDING_MASK (-1e38f)

// The keys that a query may see, and whether the mask adds nothing to them.
typedef struct sight {
  int64_t range[2];
  bool is_clear;
} sight;

typedef struct attention_job {
  const wick_call *call;
  const wick_attention *given;
  const wick_attention_kernel *kernel;
  wick_tensor mask;    // expanded to the scores
  wick_tensor sights;  // the same, with a sight for each row; rank 0 if the mask is not scanned
  int64_t sight_count;
  int64_t group, queries, rows;  // `rows` of the matrix that one head of keys has
  int64_t heads, tiles, spans;   // of keys in the whole batch, and for each of them
  int64_t tile_rows, first_key, end_key;
  int64_t depth, width;  // as the kernel has them
  bool is_few;
  int64_t worker_bytes, part_floats;
  float *parts;  // for each tile, span and row: its largest score, its total and its sums
} attention_job;

// One tile as a worker has it.
typedef struct tile_work {
  wick_attention_tile tile;
  int64_t head, first_row;
  sight sights[WICK_TILE_QUERIES];
  const char *mask_rows[WICK_TILE_QUERIES];
  float *q, *rows, *mask, *keys, *values;  // `rows` has room for any of the tile's matrices
  _Alignas(WICK_ALIGNMENT) float floats[];
} tile_work;

static int64_t longest_row(const attention_job *job) {
  return wick_max(wick_max(job->depth, job->width), WICK_BLOCK_KEYS);
}

// Only the shapes and the keys in use decide, never the number of threads.
static int64_t count_spans(const attention_job *job, int64_t keys) {
  int64_t pairs =
      wick_min(wick_ceil_div(keys, 2 * SPAN_KEYS), MOST_PARTS / 2 / (job->heads * job->tiles));
  return keys < 2 * SHORTEST_SPAN || job->heads * job->tiles > MOST_PARTS / 4 ? 1 : 2 * pairs;
}

static void describe_mask(attention_job *job) {
  const wick_attention *given = job->given;
  wick_tensor scores = given->out, rows = given->mask;
  scores.sizes[scores.rank - 1] = given->keys;
  job->mask = wick_tensor_expand(&given->mask, &scores);
  if (wick_size(&rows, -1) != given->keys) return;
  if (rows.dtype != WICK_FLOAT32 || wick_stride(&rows, -1) != 1) return;
  rows.sizes[rows.rank - 1] = 1;
  wick_tensor_lay_out(&rows, NULL);
  job->sight_count = wick_numel(&rows);
  job->sights = wick_tensor_expand(&rows, &scores);
}

static attention_job describe(const wick_call *call, const wick_attention *given) {
  const wick_tensor *k = &given->inputs[KEY].values, *out = &given->out;
  attention_job job = {.call = call,
                       .given = given,
                       .kernel = wick_f32_attend[call->cpu->isa],
                       .group = wick_size(out, -3) / wick_size(k, -3),
                       .queries = wick_size(out, -2),
                       .heads = 1,
                       .end_key = given->keys};
  for (int d = 0; d < k->rank - 2; d++) job.heads *= k->sizes[d];
  job.rows = job.queries * job.group;
  job.is_few = job.rows <= WICK_FEW_QUERIES;
  job.tile_rows =
      job.is_few ? job.rows
                 : wick_min(job.kernel->tile_queries, wick_round_up(job.rows, job.kernel->lanes));
  job.tiles = wick_ceil_div(job.rows, job.tile_rows);
  job.spans = count_spans(&job, given->keys);
  job.depth = wick_round_up(wick_size(k, -1), job.is_few ? job.kernel->lanes : 1);
  job.width = wick_round_up(wick_size(out, -1), job.is_few ? job.kernel->lanes : 1);
  job.part_floats = job.tile_rows * (2 + job.width);
  int64_t floats =
      job.tile_rows * (job.depth + job.width + 2 * WICK_BLOCK_KEYS + longest_row(&job)) +
      WICK_BLOCK_KEYS * (job.depth + job.width);
  job.worker_bytes = (int64_t)sizeof(tile_work) + floats * (int64_t)sizeof(float);
  if (given->mask.rank) describe_mask(&job);
  return job;
}

int64_t wick_attention_scratch_size(const wick_call *call, const wick_attention *attention) {
  attention_job job = describe(call, attention);
  int64_t parts = job.spans > 1 ? job.heads * job.tiles * job.spans : 0;
  return wick_scratch_per_worker(call, job.worker_bytes) +
         job.sight_count * (int64_t)sizeof(sight) +
         parts * job.part_floats * (int64_t)sizeof(float);
}

// The offset of a tensor's matrix number `index`.
static int64_t matrix_offset(const wick_tensor *t, int64_t index) {
  int64_t offset = 0;
  for (int d = t->rank - 3; d >= 0 && index > 0; d--) {
    offset += index % t->sizes[d] * t->strides[d];
    index /= t->sizes[d];
  }
  return offset;
}

// The offsets of a tile's rows in a tensor that has a row for each query.
static void list_rows(const attention_job *job, const tile_work *work, const wick_tensor *t,
                      int64_t *offsets) {
  int64_t start = matrix_offset(t, work->head * job->group);
  int64_t query = work->first_row / job->group, member = work->first_row % job->group;
  for (int64_t r = 0; r < work->tile.queries; r++) {
    offsets[r] = start + member * wick_stride(t, -3) + query * wick_stride(t, -2);
    if (++member == job->group) member = 0, query++;
  }
}

// Reads `count` elements along a tensor's last dimension as float32.
static void read_row(const attention_job *job, const wick_tensor *t, const void *x, int64_t count,
                     float zero, float scale, float *y) {
  if (wick_stride(t, -1) == 1) {
    job->kernel->widen(t->dtype, x, count, zero, scale, y);
    return;
  }
  wick_convert(wick_dense_row(y, WICK_FLOAT32),
               (wick_row){(void *)x, wick_stride(t, -1) * wick_item_size(t), t->dtype}, count);
  for (int64_t i = 0; i < count; i++) y[i] = (y[i] - zero) * scale;
}

// `offsets` are the row's in the values, the zero points and the scales. It is padded with zeros.
static void read_input(const attention_job *job, const wick_attention_input *input,
                       const int64_t offsets[3], int64_t length, float *y) {
  const wick_tensor *t = &input->values;
  int64_t count = wick_size(t, -1);
  float zero = t->dtype == WICK_INT8 ? (float)((const int8_t *)input->zeros.data)[offsets[1]] : 0;
  float scale = t->dtype == WICK_INT8 ? ((const float *)input->scales.data)[offsets[2]] : 1;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): each of the rows has been listed
  read_row(job, t, wick_at(t, offsets[0]), count, zero, scale, y);
  for (; count < length; count++) y[count] = 0;
}

// Gives the tile's matrix of `columns` for each query, which is in `work->rows`, the kernel's
// layout.
static void transpose_rows(const attention_job *job, tile_work *work, int64_t columns,
                           int64_t row_stride, float *to) {
  const wick_attention_tile *tile = &work->tile;
  memset(work->rows + tile->queries * row_stride, 0,
         (size_t)((tile->stride - tile->queries) * row_stride) * sizeof(float));
  wick_f32_transpose[job->call->cpu->isa](tile->stride, columns, work->rows, row_stride, to,
                                          tile->stride);
}

static void read_queries(const attention_job *job, tile_work *work) {
  const wick_attention_input *input = &job->given->inputs[QUERY];
  bool is_quantized = input->values.dtype == WICK_INT8;
  int64_t offsets[3][WICK_TILE_QUERIES];
  list_rows(job, work, &input->values, offsets[0]);
  if (is_quantized) list_rows(job, work, &input->zeros, offsets[1]);
  if (is_quantized) list_rows(job, work, &input->scales, offsets[2]);
  for (int64_t r = 0; r < work->tile.queries; r++) {
    int64_t row[3] = {offsets[0][r], offsets[is_quantized][r], offsets[is_quantized ? 2 : 0][r]};
    read_input(job, input, row, job->depth, (job->is_few ? work->q : work->rows) + r * job->depth);
  }
  if (!job->is_few) transpose_rows(job, work, job->depth, job->depth, work->q);
}

// Keys or values where they lie, if the kernel can read them there, and otherwise in `room`.
static wick_key_rows read_block(const attention_job *job, int which, int64_t head, int64_t key,
                                int64_t count, float *room) {
  const wick_attention_input *input = &job->given->inputs[which];
  const wick_tensor *parts[] = {&input->values, &input->zeros, &input->scales};
  int64_t length = which == KEY ? job->depth : job->width, offsets[3] = {0}, steps[3] = {0};
  for (int i = 0; i < (parts[0]->dtype == WICK_INT8 ? 3 : 1); i++) {
    steps[i] = wick_stride(parts[i], -2);
    offsets[i] = matrix_offset(parts[i], head) + key * steps[i];
  }
  int64_t step = wick_stride(parts[0], -1);
  if (parts[0]->dtype == WICK_FLOAT32 && wick_size(parts[0], -1) == length &&
      (step == 1 || !job->is_few))
    return (wick_key_rows){wick_at(parts[0], offsets[0]), steps[0], step};
  for (int64_t row = 0; row < count; row++) {
    read_input(job, input, offsets, length, room + row * length);
    for (int i = 0; i < 3; i++) offsets[i] += steps[i];
  }
  return (wick_key_rows){room, length, 1};
}

static void find_sights(const attention_job *job, tile_work *work) {
  const wick_attention *given = job->given;
  int64_t offsets[WICK_TILE_QUERIES];
  if (job->mask.rank) list_rows(job, work, &job->mask, offsets);
  for (int64_t r = 0; job->mask.rank && r < work->tile.queries; r++)
    work->mask_rows[r] = wick_at(&job->mask, offsets[r]);
  if (job->sights.rank) list_rows(job, work, &job->sights, offsets);
  for (int64_t r = 0; r < work->tile.queries; r++) {
    int64_t later = given->is_causal ? job->queries - 1 - (work->first_row + r) / job->group : 0;
    work->sights[r] = job->sights.rank ? ((const sight *)job->sights.data)[offsets[r]]
                                       : (sight){{0, given->keys - later}, !job->mask.rank};
  }
}

static void read_mask(const attention_job *job, tile_work *work, int64_t key, int64_t count) {
  int64_t stride = job->is_few ? WICK_BLOCK_KEYS : count;
  for (int64_t r = 0; r < work->tile.queries; r++) {
    float *row = (job->is_few ? work->mask : work->rows) + r * stride;
    if (job->mask.rank) {
      read_row(job, &job->mask,
               work->mask_rows[r] + key * wick_stride(&job->mask, -1) * wick_item_size(&job->mask),
               count, 0, 1, row);
      continue;
    }
    int64_t seen = wick_clamp(work->sights[r].range[1] - key, 0, count);
    memset(row, 0, (size_t)seen * sizeof *row);
    for (; seen < count; seen++) row[seen] = -INFINITY;
  }
  if (!job->is_few) transpose_rows(job, work, count, stride, work->mask);
}

// Meets the keys from `first` to `end` in blocks of even size.
static void meet_keys(const attention_job *job, tile_work *work, int64_t first, int64_t end,
                      bool is_masked, wick_attention_block *block) {
  for (int64_t key = first; key < end; key += block->keys) {
    int64_t even = wick_ceil_div(end - key, wick_ceil_div(end - key, WICK_BLOCK_KEYS));
    block->keys = wick_min(wick_round_up(even, 6), end - key);  // the kernel's tallest tile
    block->k = read_block(job, KEY, work->head, key, block->keys, work->keys);
    block->v = read_block(job, VALUE, work->head, key, block->keys, work->values);
    block->mask = is_masked ? work->mask : NULL;
    if (is_masked) read_mask(job, work, key, block->keys);
    (job->is_few ? job->kernel->attend_few : job->kernel->attend_many)(&work->tile, block);
    block->is_first = false;
  }
}

// Leaves out the keys that no query sees, and the mask where all see clearly. Gives the sums, a row
// for each query.
static float *attend_span(const attention_job *job, tile_work *work, int64_t first, int64_t end) {
  wick_attention_tile *tile = &work->tile;
  int64_t any[2] = {end, first}, all[2] = {first, end};
  for (int64_t r = 0; r < tile->queries; r++) {
    const sight *row = &work->sights[r];
    any[0] = wick_min(any[0], wick_max(row->range[0], first));
    any[1] = wick_max(any[1], wick_min(row->range[1], end));
    all[0] = wick_max(all[0], row->is_clear ? row->range[0] : end);
    all[1] = wick_min(all[1], row->range[1]);
  }
  if (all[0] >= all[1]) all[0] = all[1] = any[1];
  wick_attention_block block = {.is_first = true};
  meet_keys(job, work, any[0], all[0], true, &block);
  meet_keys(job, work, all[0], all[1], false, &block);
  meet_keys(job, work, all[1], any[1], true, &block);
  if (block.is_first) {
    for (int64_t r = 0; r < tile->queries; r++) tile->largest[r] = -INFINITY, tile->totals[r] = 0;
    return memset(work->rows, 0, (size_t)(tile->queries * job->width) * sizeof(float));
  }
  if (job->is_few) return tile->sums;
  wick_f32_transpose[job->call->cpu->isa](job->width, tile->queries, tile->sums, tile->stride,
                                          work->rows, job->width);
  return work->rows;
}

static void write_rows(const attention_job *job, tile_work *work, const float *sums) {
  const wick_tensor *out = &job->given->out;
  int64_t offsets[WICK_TILE_QUERIES], width = wick_size(out, -1);
  list_rows(job, work, out, offsets);
  for (int64_t r = 0; r < work->tile.queries; r++) {
    float total = work->tile.totals[r],
          factor = total == 0 && job->given->attributes.zeroes_masked_rows ? 0 : 1 / total;
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): each of the rows has been listed
    void *row = wick_at(out, offsets[r]);
    job->kernel->widen(WICK_FLOAT32, sums + r * job->width, width, 0, factor,
                       out->dtype == WICK_FLOAT32 ? row : work->values);
    if (out->dtype != WICK_FLOAT32)
      wick_convert(wick_dense_row(row, out->dtype), wick_dense_row(work->values, WICK_FLOAT32),
                   width);
  }
}

// Under a causal mask later tiles cost more, so they come first.
static tile_work *begin_tile(const attention_job *job, int64_t index, size_t worker) {
  tile_work *work = wick_worker_scratch(job->call, job->worker_bytes, worker);
  wick_attention_tile *tile = &work->tile;
  work->head = index / job->tiles;
  work->first_row = (job->tiles - 1 - index % job->tiles) * job->tile_rows;
  tile->queries = wick_min(job->rows - work->first_row, job->tile_rows);
  tile->stride = wick_round_up(tile->queries, job->kernel->lanes);
  tile->scale = job->given->attributes.scale;
  tile->depth = job->depth;
  tile->width = job->width;
  tile->q = work->q = work->floats;
  tile->scores = work->q + job->tile_rows * job->depth;
  tile->sums = tile->scores + job->tile_rows * WICK_BLOCK_KEYS;
  work->mask = tile->sums + job->tile_rows * job->width;
  work->rows = work->mask + job->tile_rows * WICK_BLOCK_KEYS;
  work->keys = work->rows + job->tile_rows * longest_row(job);
  work->values = work->keys + WICK_BLOCK_KEYS * job->depth;
  return work;
}

// The heads of one span follow each other, since a cache often keeps them side by side.
static void attend_parts(const void *context, int64_t begin, int64_t end, size_t worker) {
  const attention_job *job = context;
  int64_t tiles = job->heads * job->tiles, keys = job->end_key - job->first_key;
  for (int64_t i = begin; i < end; i++) {
    int64_t span = i / tiles;
    tile_work *work = begin_tile(job, i % tiles, worker);
    read_queries(job, work);
    find_sights(job, work);
    const float *sums = attend_span(job, work, job->first_key + keys * span / job->spans,
                                    job->first_key + keys * (span + 1) / job->spans);
    if (job->spans == 1) {
      write_rows(job, work, sums);
      continue;
    }
    float *part = job->parts + i * job->part_floats;
    size_t bytes = (size_t)work->tile.queries * sizeof(float);
    memcpy(part, work->tile.largest, bytes);
    memcpy(part + job->tile_rows, work->tile.totals, bytes);
    memcpy(part + 2 * job->tile_rows, sums, bytes * (size_t)job->width);
  }
}

static void merge_spans(const void *context, int64_t begin, int64_t end, size_t worker) {
  const attention_job *job = context;
  int64_t step = job->heads * job->tiles * job->part_floats, width = job->width;
  for (int64_t i = begin; i < end; i++) {
    tile_work *work = begin_tile(job, i, worker);
    const float *parts = job->parts + i * job->part_floats;
    for (int64_t r = 0; r < work->tile.queries; r++) {
      float largest = -INFINITY, total = 0,
            *sums = memset(work->rows + r * width, 0, (size_t)width * sizeof(float));
      for (int64_t span = 0; span < job->spans; span++)
        largest = fmaxf(largest, parts[span * step + r]);
      for (int64_t span = 0; span < job->spans; span++) {
        const float *part = parts + span * step, *more = part + 2 * job->tile_rows + r * width;
        float weight = largest == -INFINITY ? 1 : expf(part[r] - largest);
        total += weight * part[job->tile_rows + r];
        for (int64_t c = 0; c < width; c++) sums[c] += weight * more[c];
      }
      work->tile.totals[r] = total;
    }
    write_rows(job, work, work->rows);
  }
}

// A row that hides everything is computed in full, for whatever eager makes of it.
static void scan_mask(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const attention_job *job = context;
  const wick_tensor *mask = &job->given->mask;
  int64_t keys = job->given->keys;
  float bound =
      job->given->attributes.skips_hidden_keys ? HIDING_MASK : NAN;  // nothing lies below NaN
  for (int64_t i = begin; i < end; i++) {
    sight *row = (sight *)job->sights.data + i;
    row->is_clear = job->kernel->find_visible(wick_at(mask, wick_offset_of(mask, i * keys)), keys,
                                              bound, row->range);
    if (row->range[1] == 0) *row = (sight){{0, keys}, false};
  }
}

void wick_attend(const wick_call *call, const wick_attention *attention) {
  const wick_threads *threads = &call->cpu->threads;
  attention_job job = describe(call, attention);
  sight *sights = job.sights.data =
      (char *)call->scratch + wick_scratch_per_worker(call, job.worker_bytes);
  job.parts = (float *)(sights + job.sight_count);
  if (job.sight_count) {
    if (!wick_parallel(threads, job.sight_count, attention->keys / 2, scan_mask, &job)) return;
    job.first_key = job.end_key;
    job.end_key = 0;
  }
  for (int64_t i = 0; i < job.sight_count; i++) {
    job.first_key = wick_min(job.first_key, sights[i].range[0]);
    job.end_key = wick_max(job.end_key, sights[i].range[1]);
  }
  int64_t keys = job.end_key - job.first_key, tiles = job.heads * job.tiles;
  job.spans = count_spans(&job, keys);
  int64_t cycles_per_key = (job.depth + job.width) * wick_max(job.tile_rows, 32) / 32;
  wick_parallel(threads, tiles * job.spans, keys / job.spans * cycles_per_key, attend_parts, &job);
  if (job.spans > 1)
    wick_parallel(threads, tiles, job.spans * job.part_floats / 4, merge_spans, &job);
}
