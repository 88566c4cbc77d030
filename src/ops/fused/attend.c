// The queries of the heads that share a head of keys make one matrix, position by position, which
// is cut into tiles. Where tiles are too few to keep threads busy, as in decoding, the keys are cut
// into spans too, whose results are merged afterwards. Those cuts move the last bits, so each
// isolated token is a job of its own, and they take turns at a span while it is in the cache.
#include "ops/fused/attend.h"

#include <math.h>
#include <string.h>

#include "kernels/vector/cast.h"

enum { QUERY, KEY, VALUE };
enum { MOST_PARTS = 64, SHORTEST_SPAN = 16, SPAN_KEYS = 192 };
enum { MOST_PACKED_FLOATS = 192 * 1024 };  // for each worker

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
  wick_tensor operands[WICK_ATTENTION_TERMS];  // expanded to the scores; rank 0 for a number
  wick_tensor mask;    // a lone added operand that is scanned, without its repeated rows
  wick_tensor sights;  // expanded too, with a sight for each row; rank 0 if nothing is scanned
  int64_t sight_count;
  int64_t group, queries, rows;  // `rows` of the matrix that one head of keys has
  int64_t heads, tiles, spans;   // of keys in the whole batch, and for each of them
  int64_t tile_rows, first_key, end_key;
  int64_t many_tiles, many_rows;  // the first tiles and rows. The rest make one tile of few.
  int64_t depth, width;           // as the kernel has them
  bool pairs[3];                  // which inputs stay bfloat16, for the dot product
  int64_t worker_bytes, part_floats, packed_floats;
  int64_t packed_keys;  // how many of a head's, from `first_key`, a worker packs
  float *parts;         // for each tile, span and row: its largest score, its total and its sums
} attention_job;

// An isolated token's job, and what it is given.
typedef struct token_job {
  attention_job job;
  wick_attention given;
} token_job;

// One tile as a worker has it.
typedef struct tile_work {
  wick_attention_tile tile;
  int64_t head, first_row;
  int64_t packed_head, packed_end;  // whose keys and values `packed` has, and how far
  float *packed;
  bool is_few;
  sight sights[WICK_TILE_QUERIES];
  float *q, *rows, *term, *keys, *values;  // `rows` has room for any of the tile's matrices
  _Alignas(WICK_ALIGNMENT) float floats[];
} tile_work;

static int64_t longest_row(const attention_job *job) {
  return wick_max(wick_max(job->depth, job->width), WICK_BLOCK_KEYS);
}

// Only the shapes and the keys in use decide, never the number of threads.
static int64_t count_spans(const attention_job *job, int64_t keys) {
  int64_t pairs =
      wick_min(wick_ceil_div(keys, 2 * SPAN_KEYS), MOST_PARTS / 2 / (job->heads * job->tiles));
  int64_t shortest = job->many_tiles ? SPAN_KEYS : SHORTEST_SPAN;
  return keys < 2 * shortest || job->heads * job->tiles > MOST_PARTS / 4 ? 1 : 2 * pairs;
}

bool wick_attention_regroups(const wick_tensor *operand, const wick_tensor *scores) {
  return operand->rank >= 2 && wick_size(operand, -1) == wick_size(scores, -1) &&
         wick_size(operand, -2) == wick_size(scores, -2) &&
         wick_numel(operand) == wick_numel(scores);
}

// A scan pays if it lets keys be left out, or if it finds zeros that many rows need not add.
static void describe_sights(attention_job *job) {
  const wick_attention_attributes *attributes = &job->given->attributes;
  const wick_tensor *operand = &job->operands[0];
  if (attributes->term_count != 1 || attributes->terms[0].operation != WICK_SCORE_ADD ||
      !operand->rank || operand->dtype != WICK_FLOAT32 || wick_stride(operand, -1) != 1)
    return;
  wick_tensor rows = job->mask = *operand;
  for (int d = 0; d < rows.rank - 1; d++) {
    if (rows.strides[d] == 0) job->mask.sizes[d] = rows.sizes[d] = 1;
  }
  if (!attributes->skips_hidden_keys && wick_numel(&rows) == wick_numel(operand)) return;
  rows.sizes[rows.rank - 1] = 1;
  wick_tensor_lay_out(&rows, NULL);
  job->sight_count = wick_numel(&rows);
  job->sights = wick_tensor_expand(&rows, operand);
}

static void describe_terms(attention_job *job) {
  const wick_attention *given = job->given;
  wick_tensor scores = given->out;
  scores.sizes[scores.rank - 1] = given->keys;
  for (int i = 0; i < given->attributes.term_count; i++) {
    const wick_tensor *operand = given->operands[i];
    if (!operand) continue;
    job->operands[i] =
        wick_attention_regroups(operand, &scores) ? *operand : wick_tensor_expand(operand, &scores);
  }
  describe_sights(job);
}

static bool has_dense_halves(const wick_tensor *t) {
  return wick_is_half(t->dtype) && wick_stride(t, -1) == 1;
}

static bool has_dense_bfloat16(const wick_tensor *t) {
  return t->dtype == WICK_BFLOAT16 && has_dense_halves(t);
}

static void choose_pairs(attention_job *job) {
  const wick_attention *given = job->given;
  job->pairs[QUERY] = job->pairs[KEY] =
      job->kernel->pair_rows && (job->call->cpu->half_products & WICK_CPU_BF16_DOT) &&
      job->rows > WICK_FEW_QUERIES && has_dense_bfloat16(&given->inputs[QUERY].values) &&
      has_dense_bfloat16(&given->inputs[KEY].values);
  job->pairs[VALUE] = job->pairs[KEY] && given->attributes.may_round_weights &&
                      has_dense_bfloat16(&given->inputs[VALUE].values) &&
                      given->out.dtype == WICK_BFLOAT16;
}

// Whether a tile of few could read the rows that the others do.
static bool has_whole_vectors(const attention_job *job, int which) {
  const wick_tensor *t = &job->given->inputs[which].values;
  return (t->dtype == WICK_FLOAT32 || wick_is_half(t->dtype)) && !job->pairs[which] &&
         wick_stride(t, -1) == 1 && wick_size(t, -1) % job->kernel->lanes == 0;
}

// Tiles have whole vectors of queries, in even numbers. A few more, such as the 49th of a window or
// an image's class token, would take as long as a vector of them, and so get a tile of their own.
static void cut_tiles(attention_job *job) {
  int64_t lanes = job->kernel->lanes, rest = job->rows % lanes;
  bool splits = rest <= lanes / 4 && has_whole_vectors(job, KEY) && has_whole_vectors(job, VALUE);
  job->many_rows = job->rows <= WICK_FEW_QUERIES ? 0 : splits ? job->rows - rest : job->rows;
  job->many_tiles = wick_ceil_div(job->many_rows, job->kernel->tile_queries);
  job->tiles = job->many_tiles + (job->many_rows < job->rows);
  job->tile_rows = job->many_tiles
                       ? wick_min(job->kernel->tile_queries, wick_round_up(job->many_rows, lanes))
                       : job->rows;
}

static int64_t first_row_of(const attention_job *job, int64_t tile) {
  if (tile >= job->many_tiles) return tile == job->tiles ? job->rows : job->many_rows;
  int64_t lanes = job->kernel->lanes;
  return wick_ceil_div(job->many_rows, lanes) * tile / job->many_tiles * lanes;
}

// Rows are padded to a multiple of `unit`.
static void lay_out_scratch(attention_job *job, int64_t unit) {
  job->depth = wick_round_up(wick_size(&job->given->inputs[KEY].values, -1), unit);
  job->width = wick_round_up(wick_size(&job->given->out, -1), unit);
  job->part_floats = job->tile_rows * (2 + job->width);
  bool converts = job->given->inputs[KEY].values.dtype != WICK_FLOAT32;
  job->packed_floats =
      job->rows > (converts ? job->kernel->lanes : 2 * job->kernel->tile_queries)
          ? wick_min(wick_size_mul(job->given->keys, job->depth + job->width), MOST_PACKED_FLOATS)
          : 0;
  int64_t floats =
      job->packed_floats +
      job->tile_rows * (job->depth + job->width + 2 * WICK_BLOCK_KEYS + longest_row(job)) +
      WICK_BLOCK_KEYS * (job->depth + job->width);
  job->worker_bytes = (int64_t)sizeof(tile_work) + floats * (int64_t)sizeof(float);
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
  choose_pairs(&job);
  cut_tiles(&job);
  job.spans = count_spans(&job, given->keys);
  lay_out_scratch(&job, job.many_tiles ? 1 : job.kernel->lanes);
  describe_terms(&job);
  return job;
}

// 0 unless the queries are those of isolated tokens.
static int64_t isolated_queries(const wick_call *call, const wick_attention *attention) {
  int64_t tokens = WICK_DEVICE ? 0 : call->cpu->isolated_tokens;
  return wick_size(&attention->out, -2) == tokens ? tokens : 0;
}

static void keep_query(wick_tensor *t, int64_t query) {
  if (t->rank < 2 || wick_size(t, -2) == 1) return;
  if (t->data) t->data = wick_at(t, query * wick_stride(t, -2));
  t->sizes[t->rank - 2] = 1;
}

// Describes what a run on one token alone would compute.
static void describe_token(const wick_call *call, const wick_attention *all, int64_t query,
                           token_job *token) {
  wick_attention *given = &token->given;
  wick_tensor operands[WICK_ATTENTION_TERMS];  // the job keeps copies
  *given = *all;
  keep_query(&given->inputs[QUERY].values, query);
  keep_query(&given->inputs[QUERY].zeros, query);
  keep_query(&given->inputs[QUERY].scales, query);
  keep_query(&given->out, query);
  for (int i = 0; i < WICK_ATTENTION_TERMS; i++) {
    if (!all->operands[i]) continue;
    operands[i] = *all->operands[i];
    keep_query(&operands[i], query);
    given->operands[i] = &operands[i];
  }
  if (all->is_causal) given->keys -= wick_size(&all->out, -2) - 1 - query;
  token->job = describe(call, given);
  for (int i = 0; i < WICK_ATTENTION_TERMS; i++) given->operands[i] = NULL;
}

// A job's sights, and then its parts.
static int64_t shared_bytes(const attention_job *job, int64_t parts) {
  return job->sight_count * (int64_t)sizeof(sight) +
         parts * job->part_floats * (int64_t)sizeof(float);
}

static int64_t token_bytes(const attention_job *job) {
  return wick_round_up(shared_bytes(job, job->heads * job->tiles * job->spans), WICK_ALIGNMENT);
}

int64_t wick_attention_scratch_size(const wick_call *call, const wick_attention *attention) {
  int64_t tokens = isolated_queries(call, attention);
  if (tokens) {
    token_job last;
    describe_token(call, attention, tokens - 1, &last);
    return wick_scratch_per_worker(call, last.job.worker_bytes) +
           tokens * ((int64_t)sizeof last + token_bytes(&last.job));
  }
  attention_job job = describe(call, attention);
  int64_t parts = job.spans > 1 ? job.heads * job.tiles * job.spans : 0;
  if (wick_sizes_may_shrink(call)) {  // fewer queries bring spans and padded rows
    int64_t lanes = job.kernel->lanes, tallest = job.kernel->tile_queries;
    int64_t spans =
        attention->keys < 2 * SHORTEST_SPAN ? 0 : 2 * wick_ceil_div(attention->keys, 2 * SPAN_KEYS);
    parts = wick_min(wick_size_mul(job.heads * (wick_ceil_div(job.rows, tallest) + 1), spans),
                     MOST_PARTS);
    job.tile_rows = wick_max(wick_min(wick_round_up(job.rows, lanes), tallest), WICK_FEW_QUERIES);
    job.sight_count = attention->attributes.term_count == 1 ? job.heads * job.rows : 0;
    lay_out_scratch(&job, lanes);
  }
  return wick_scratch_per_worker(call, job.worker_bytes) + shared_bytes(&job, parts);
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
  int64_t group = job->group, stride = wick_stride(t, -2), count = work->tile.queries;
  int64_t query = work->first_row / group, member = work->first_row % group;
  for (int64_t r = 0; r < wick_min(group, count); r++) {
    int64_t offset = matrix_offset(t, work->head * group + member) + query * stride;
    for (int64_t i = r; i < count; i += group, offset += stride) offsets[i] = offset;
    if (++member == group) member = 0, query++;
  }
}

static bool has_plain_rows(const wick_tensor *t) {
  return t->dtype == WICK_FLOAT32 && wick_stride(t, -1) == 1;
}

// Reads `count` elements along a tensor's last dimension as float32.
static void read_row(const attention_job *job, const wick_tensor *t, const void *x, int64_t count,
                     float zero, float scale, float *y) {
  if (has_dense_halves(t)) {
    wick_halves[job->call->cpu->isa]->widen(t->dtype, count, x, y);
    return;
  }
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

// Of a row as the kernel reads it. Paired values have a row for two keys.
static int64_t row_floats(const attention_job *job, int which) {
  return which == VALUE ? job->width : wick_ceil_div(job->depth, 1 + job->pairs[which]);
}

static void read_queries(const attention_job *job, tile_work *work) {
  const wick_attention_input *input = &job->given->inputs[QUERY];
  bool is_quantized = input->values.dtype == WICK_INT8;
  int64_t offsets[3][WICK_TILE_QUERIES], length = row_floats(job, QUERY);
  const float *rows[WICK_TILE_QUERIES];
  list_rows(job, work, &input->values, offsets[0]);
  if (is_quantized) list_rows(job, work, &input->zeros, offsets[1]);
  if (is_quantized) list_rows(job, work, &input->scales, offsets[2]);
  if (!work->is_few && has_plain_rows(&input->values)) {
    for (int64_t r = 0; r < work->tile.queries; r++)
      rows[r] = (const float *)input->values.data + offsets[0][r];
  } else if (job->pairs[QUERY]) {
    for (int64_t r = 0; r < work->tile.queries; r++) {
      const void *row = wick_at(&input->values, offsets[0][r]);
      job->kernel->pair_columns(&(wick_stored_rows){row, WICK_BFLOAT16, 1, job->depth, 0},
                                work->rows + r * length);
      rows[r] = work->rows + r * length;
    }
  } else {
    for (int64_t r = 0; r < work->tile.queries; r++) {
      int64_t row[3] = {offsets[0][r], offsets[is_quantized][r], offsets[is_quantized ? 2 : 0][r]};
      float *to = (work->is_few ? work->q : work->rows) + r * job->depth;
      read_input(job, input, row, job->depth, to);
      rows[r] = to;
    }
  }
  if (!work->is_few) job->kernel->gather_rows(&work->tile, rows, length, work->q);
}

// Keys or values where they lie, if that is allowed and the kernel can read them there, and
// otherwise in `room`.
static wick_key_rows read_rows(const attention_job *job, int which, int64_t head, int64_t key,
                               int64_t count, bool must_copy, float *room) {
  const wick_attention_input *input = &job->given->inputs[which];
  const wick_tensor *parts[] = {&input->values, &input->zeros, &input->scales};
  int64_t length = row_floats(job, which), offsets[3] = {0}, steps[3] = {0};
  for (int i = 0; i < (parts[0]->dtype == WICK_INT8 ? 3 : 1); i++) {
    steps[i] = wick_stride(parts[i], -2);
    offsets[i] = matrix_offset(parts[i], head) + key * steps[i];
  }
  int64_t step = wick_stride(parts[0], -1);
  bool fits = parts[0]->dtype == WICK_FLOAT32 && wick_size(parts[0], -1) == length &&
              (step == 1 || job->many_tiles);
  if (fits && !must_copy) return (wick_key_rows){wick_at(parts[0], offsets[0]), steps[0], step};
  wick_stored_rows stored = {wick_at(parts[0], offsets[0]), parts[0]->dtype, count,
                             wick_size(parts[0], -1), steps[0]};
  if (job->pairs[which]) {
    (which == KEY ? job->kernel->pair_columns : job->kernel->pair_rows)(&stored, room);
  } else if (has_plain_rows(parts[0]) || has_dense_halves(parts[0])) {
    job->kernel->pack_rows(&stored, length, room);
  } else {
    for (int64_t row = 0; row < count; row++) {
      read_input(job, input, offsets, length, room + row * length);
      for (int i = 0; i < 3; i++) offsets[i] += steps[i];
    }
  }
  return (wick_key_rows){room, length, 1};
}

// The rows of one head lie far apart, and so in few of the cache's sets, or must be converted. If
// several tiles meet them, a worker packs them as the first one does.
static int64_t count_packed_keys(const attention_job *job) {
  bool gains = false;
  for (int which = KEY; which <= VALUE; which++) {
    const wick_tensor *t = &job->given->inputs[which].values;
    if (t->dtype == WICK_FLOAT32 && wick_stride(t, -1) != 1) return 0;
    gains |= t->dtype != WICK_FLOAT32 || wick_stride(t, -2) != wick_size(t, -1);
  }
  if (!gains || job->spans > 1) return 0;
  return job->packed_floats / wick_max(job->depth + job->width, 1);
}

// A tile of few scores such keys where they lie, and meanwhile fetches the values.
static bool streams_halves(const attention_job *job) {
  const wick_tensor *k = &job->given->inputs[KEY].values, *v = &job->given->inputs[VALUE].values;
  return job->kernel->lanes > 1 && !job->many_tiles && wick_is_half(k->dtype) &&
         v->dtype == k->dtype && has_whole_vectors(job, KEY) && has_whole_vectors(job, VALUE) &&
         (wick_stride(k, -2) | wick_stride(v, -2)) % 2 == 0;
}

static wick_key_rows paired_rows(const attention_job *job, int which, int64_t head, int64_t key) {
  const wick_tensor *t = &job->given->inputs[which].values;
  int64_t stride = wick_stride(t, -2);
  return (wick_key_rows){wick_at(t, matrix_offset(t, head) + key * stride), stride / 2, 1};
}

static void read_block(const attention_job *job, tile_work *work, int64_t key,
                       wick_attention_block *block) {
  int64_t start = key - job->first_key, end = start + block->keys;
  if (streams_halves(job)) {
    block->key_dtype = job->given->inputs[KEY].values.dtype;
    block->k = paired_rows(job, KEY, work->head, key);
    block->v = paired_rows(job, VALUE, work->head, key);
    return;
  }
  block->is_packed = end <= job->packed_keys;
  if (!block->is_packed) {
    block->k = read_rows(job, KEY, work->head, key, block->keys, false, work->keys);
    block->v = read_rows(job, VALUE, work->head, key, block->keys, false, work->values);
    block->is_packed = block->k.data == work->keys && block->v.data == work->values;
    return;
  }
  float *keys = work->packed, *values = keys + job->packed_keys * job->depth;
  int64_t depth = row_floats(job, KEY), share = 1 + job->pairs[VALUE];
  int64_t done = work->packed_head == work->head ? work->packed_end : 0;
  if (done < end) {
    key = job->first_key + done;
    read_rows(job, KEY, work->head, key, end - done, true, keys + done * depth);
    read_rows(job, VALUE, work->head, key, end - done, true, values + done / share * job->width);
    work->packed_head = work->head, work->packed_end = end;
  }
  block->k = (wick_key_rows){keys + start * depth, depth, 1};
  block->v = (wick_key_rows){values + start / share * job->width, job->width, 1};
}

static void find_sights(const attention_job *job, tile_work *work) {
  int64_t offsets[WICK_TILE_QUERIES];
  if (job->sights.rank) list_rows(job, work, &job->sights, offsets);
  for (int64_t r = 0; r < work->tile.queries; r++) {
    work->sights[r] =
        job->sights.rank
            // NOLINTNEXTLINE(clang-analyzer-core.*): each of the rows has been listed
            ? ((const sight *)job->sights.data)[offsets[r]]
            : (sight){{0, job->given->keys - job->queries + 1 + (work->first_row + r) / job->group},
                      true};
  }
}

// Where a query's operands are put together.
static float *term_row(tile_work *work, int64_t query) {
  return (work->is_few ? work->term : work->rows) + query * WICK_BLOCK_KEYS;
}

// For a tile of few queries, `rows` must be those above.
static void place_rows(const attention_job *job, tile_work *work, const float *const *rows,
                       int64_t count, wick_score_term *term) {
  if (!work->is_few) job->kernel->gather_rows(&work->tile, rows, count, work->term);
  term->data = work->term;
  term->stride = work->is_few ? WICK_BLOCK_KEYS : work->tile.stride;
  term->step = 1;
}

static void make_causal_mask(const attention_job *job, tile_work *work, int64_t key, int64_t count,
                             wick_score_term *term) {
  const float *rows[WICK_TILE_QUERIES];
  for (int64_t r = 0; r < work->tile.queries; r++) {
    float *row = term_row(work, r);
    int64_t seen = wick_clamp(work->sights[r].range[1] - key, 0, count);
    rows[r] = memset(row, 0, (size_t)seen * sizeof *row);
    for (; seen < count; seen++) row[seen] = -INFINITY;
  }
  place_rows(job, work, rows, count, term);
}

// Operands are read where they lie, if they are adjacent or the same along the lanes.
static void read_operands(const attention_job *job, tile_work *work, const wick_tensor *t,
                          int64_t key, int64_t count, wick_score_term *term) {
  int64_t start = key * wick_stride(t, -1), offsets[WICK_TILE_QUERIES];
  term->stride = wick_stride(t, work->is_few ? -2 : -1);
  term->step = wick_stride(t, work->is_few ? -1 : -2);
  if (t->dtype == WICK_FLOAT32 && job->group == 1 && (term->step == 0 || term->step == 1)) {
    term->data =
        wick_at(t, start + matrix_offset(t, work->head) + work->first_row * wick_stride(t, -2));
    return;
  }
  const float *rows[WICK_TILE_QUERIES];
  bool copies = work->is_few || !has_plain_rows(t);
  list_rows(job, work, t, offsets);
  for (int64_t r = 0; r < work->tile.queries; r++) {
    // NOLINTNEXTLINE(clang-analyzer-core.*): each of the rows has been listed
    const void *row = wick_at(t, start + offsets[r]);
    if (copies) read_row(job, t, row, count, 0, 1, term_row(work, r));
    rows[r] = copies ? term_row(work, r) : row;
  }
  place_rows(job, work, rows, count, term);
}

static void apply_terms(const attention_job *job, tile_work *work, int64_t key, int64_t count) {
  const wick_attention_attributes *attributes = &job->given->attributes;
  const wick_attention_tile *tile = &work->tile;
  for (int i = 0; i < attributes->term_count + job->given->is_causal; i++) {
    const wick_attention_term *given = &attributes->terms[i];
    wick_score_term term = {(wick_score_operation)given->operation, given->number,
                            .data = &given->number};
    if (job->given->is_causal) make_causal_mask(job, work, key, count, &term);
    if (job->operands[i].rank) read_operands(job, work, &job->operands[i], key, count, &term);
    if (work->is_few) {
      job->kernel->adjust(tile->scores, WICK_BLOCK_KEYS, tile->queries, count, &term);
    } else {
      job->kernel->adjust(tile->scores, tile->stride, count, tile->queries, &term);
    }
  }
}

// Meets the keys from `first` to `end` in blocks of even size.
static void meet_keys(const attention_job *job, tile_work *work, int64_t first, int64_t end,
                      bool is_masked, wick_attention_block *block) {
  for (int64_t key = first; key < end; key += block->keys) {
    int64_t even = wick_ceil_div(end - key, wick_ceil_div(end - key, WICK_BLOCK_KEYS));
    block->keys = wick_min(wick_round_up(even, 6), end - key);  // the kernel's tallest tile
    read_block(job, work, key, block);
    (work->is_few ? job->kernel->score_few : job->kernel->score_many)(&work->tile, block);
    if (is_masked) apply_terms(job, work, key, block->keys);
    if (wick_is_half(block->key_dtype))
      block->v = read_rows(job, VALUE, work->head, key, block->keys, false, work->values);
    (work->is_few ? job->kernel->accumulate_few : job->kernel->accumulate_many)(&work->tile, block);
    block->is_first = false;
  }
}

// Leaves out the keys that no query sees, and the mask where all see clearly.
static void attend_span(const attention_job *job, tile_work *work, int64_t first, int64_t end) {
  wick_attention_tile *tile = &work->tile;
  wick_attention_block block = {.key_dtype = WICK_FLOAT32, .is_first = true};
  if (!job->sights.rank && !job->given->is_causal) {
    meet_keys(job, work, first, end, true, &block);
    return;
  }
  find_sights(job, work);
  int64_t any[2] = {end, first}, all[2] = {first, end};
  for (int64_t r = 0; r < tile->queries; r++) {
    const sight *row = &work->sights[r];
    any[0] = wick_min(any[0], wick_max(row->range[0], first));
    any[1] = wick_max(any[1], wick_min(row->range[1], end));
    all[0] = wick_max(all[0], row->is_clear ? row->range[0] : end);
    all[1] = wick_min(all[1], row->range[1]);
  }
  if (job->pairs[VALUE] && any[0] < any[1]) {  // no block may part a pair
    any[0] -= (any[0] - first) & 1;
    any[1] += any[1] < end && (any[1] - first) & 1;
    all[0] += (all[0] - first) & 1;
    all[1] -= all[1] < end && (all[1] - first) & 1;
  }
  if (all[0] >= all[1]) all[0] = all[1] = any[1];
  meet_keys(job, work, any[0], all[0], true, &block);
  meet_keys(job, work, all[0], all[1], false, &block);
  meet_keys(job, work, all[1], any[1], true, &block);
  if (!block.is_first) return;
  for (int64_t r = 0; r < tile->stride; r++) tile->largest[r] = -INFINITY, tile->totals[r] = 0;
  memset(tile->sums, 0, (size_t)(tile->stride * job->width) * sizeof(float));
}

// NOLINTBEGIN(clang-analyzer-core.*): each of the tile's rows has been listed
// Writes each query's first `width` sums, times its factor, to its row.
static void give_sums(const attention_job *job, const tile_work *work, const float *factors,
                      int64_t width, float *const *rows) {
  const wick_attention_tile *tile = &work->tile;
  if (!work->is_few) job->kernel->scatter_rows(tile, tile->sums, factors, width, rows);
  for (int64_t r = 0; work->is_few && r < tile->queries; r++)
    job->kernel->widen(WICK_FLOAT32, tile->sums + r * job->width, width, 0, factors[r], rows[r]);
}

static void write_rows(const attention_job *job, tile_work *work) {
  const wick_tensor *out = &job->given->out;
  const wick_attention_tile *tile = &work->tile;
  int64_t offsets[WICK_TILE_QUERIES], width = wick_size(out, -1);
  float factors[WICK_TILE_QUERIES], *rows[WICK_TILE_QUERIES];
  float for_no_keys = job->given->attributes.zeroes_masked_rows ? 0 : INFINITY;
  for (int64_t r = 0; r < tile->stride; r++) factors[r] = 1 / tile->totals[r];
  for (int64_t r = 0; r < tile->stride; r++)
    factors[r] = tile->totals[r] == 0 ? for_no_keys : factors[r];
  bool converts = out->dtype != WICK_FLOAT32;
  list_rows(job, work, out, offsets);
  for (int64_t r = 0; r < tile->queries; r++)
    rows[r] = converts ? work->rows + r * width : (float *)out->data + offsets[r];
  give_sums(job, work, factors, width, rows);
  for (int64_t r = 0; converts && r < tile->queries; r++)
    wick_halves[job->call->cpu->isa]->narrow(out->dtype, width, rows[r], wick_at(out, offsets[r]));
}
// NOLINTEND(clang-analyzer-core.*)

static void write_part(const attention_job *job, const tile_work *work, float *part) {
  const wick_attention_tile *tile = &work->tile;
  float ones[WICK_TILE_QUERIES], *rows[WICK_TILE_QUERIES];
  for (int64_t r = 0; r < tile->stride; r++) ones[r] = 1;
  for (int64_t r = 0; r < tile->queries; r++) {
    part[r] = tile->largest[r];
    part[job->tile_rows + r] = tile->totals[r];
    rows[r] = part + 2 * job->tile_rows + r * job->width;
  }
  give_sums(job, work, ones, job->width, rows);
}

// Under a causal mask later tiles cost more, so they come first.
static tile_work *begin_tile(const attention_job *job, int64_t index, size_t worker) {
  tile_work *work = wick_worker_scratch(job->call, job->worker_bytes, worker);
  wick_attention_tile *tile = &work->tile;
  work->head = index / job->tiles;
  int64_t number = job->tiles - 1 - index % job->tiles;
  work->first_row = first_row_of(job, number);
  work->is_few = number == job->many_tiles;
  tile->queries = first_row_of(job, number + 1) - work->first_row;
  tile->stride = wick_round_up(tile->queries, work->is_few ? 1 : job->kernel->lanes);
  tile->scale = job->given->attributes.scale;
  tile->depth = job->depth;
  tile->width = job->width;
  tile->pairs_keys = job->pairs[KEY];
  tile->pairs_values = job->pairs[VALUE];
  tile->q = work->q = work->floats;
  tile->scores = work->q + job->tile_rows * job->depth;
  tile->sums = tile->scores + job->tile_rows * WICK_BLOCK_KEYS;
  work->term = tile->sums + job->tile_rows * job->width;
  work->rows = work->term + job->tile_rows * WICK_BLOCK_KEYS;
  work->keys = work->rows + job->tile_rows * longest_row(job);
  work->values = work->keys + WICK_BLOCK_KEYS * job->depth;
  work->packed = work->values + WICK_BLOCK_KEYS * job->width;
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
    attend_span(job, work, job->first_key + keys * span / job->spans,
                job->first_key + keys * (span + 1) / job->spans);
    if (job->spans == 1) {
      write_rows(job, work);
    } else {
      write_part(job, work, job->parts + i * job->part_floats);
    }
  }
}

static void merge_spans(const void *context, int64_t begin, int64_t end, size_t worker) {
  const attention_job *job = context;
  int64_t step = job->heads * job->tiles * job->part_floats, width = job->width;
  for (int64_t i = begin; i < end; i++) {
    tile_work *work = begin_tile(job, i, worker);
    const float *parts = job->parts + i * job->part_floats;
    work->is_few = true;  // for the layout of its sums
    work->tile.stride = work->tile.queries;
    for (int64_t r = 0; r < work->tile.queries; r++) {
      float largest = -INFINITY, total = 0,
            *sums = memset(work->tile.sums + r * width, 0, (size_t)width * sizeof(float));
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
    write_rows(job, work);
  }
}

// A row that hides everything is computed in full, for whatever eager makes of it.
static void scan_mask(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const attention_job *job = context;
  const wick_tensor *mask = &job->mask;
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

// Finds the keys in use, and cuts them into spans. False if the run is cancelled.
static bool cut_keys(attention_job *job, void *shared) {
  sight *sights = job->sights.data = shared;
  job->parts = (float *)(sights + job->sight_count);
  if (job->sight_count) {
    if (!wick_parallel(&job->call->cpu->threads, job->sight_count, job->given->keys / 2, scan_mask,
                       job))
      return false;
    job->first_key = job->end_key;
    job->end_key = 0;
  }
  for (int64_t i = 0; i < job->sight_count; i++) {
    job->first_key = wick_min(job->first_key, sights[i].range[0]);
    job->end_key = wick_max(job->end_key, sights[i].range[1]);
  }
  job->spans = count_spans(job, job->end_key - job->first_key);
  return true;
}

static int64_t part_cycles(const attention_job *job) {
  int64_t cycles_per_key = (job->depth + job->width) * wick_max(job->tile_rows, 32) / 32;
  return (job->end_key - job->first_key) / job->spans * cycles_per_key;
}

static void attend_token_parts(const void *context, int64_t begin, int64_t end, size_t worker) {
  const token_job *tokens = context;
  int64_t count = tokens->job.call->cpu->isolated_tokens;
  for (int64_t i = begin; i < end; i++) {
    const attention_job *job = &tokens[i % count].job;
    int64_t part = i / count;
    if (part < job->heads * job->tiles * job->spans) attend_parts(job, part, part + 1, worker);
  }
}

static void merge_token_spans(const void *context, int64_t begin, int64_t end, size_t worker) {
  const token_job *tokens = context;
  for (const token_job *token = tokens + begin; token < tokens + end; token++) {
    const attention_job *job = &token->job;
    if (job->spans > 1) merge_spans(job, 0, job->heads * job->tiles, worker);
  }
}

static void attend_tokens(const wick_call *call, const wick_attention *attention, int64_t count) {
  token_job last;
  describe_token(call, attention, count - 1, &last);
  char *shared = (char *)call->scratch + wick_scratch_per_worker(call, last.job.worker_bytes);
  token_job *tokens = (token_job *)(shared + count * token_bytes(&last.job));
  int64_t spans = 1, tiles = last.job.heads * last.job.tiles;
  for (int64_t i = 0; i < count; i++) {
    describe_token(call, attention, i, &tokens[i]);
    if (!cut_keys(&tokens[i].job, shared + i * token_bytes(&last.job))) return;
    spans = wick_max(spans, tokens[i].job.spans);
  }
  const wick_threads *threads = &call->cpu->threads;
  wick_parallel(threads, tiles * spans * count, part_cycles(&tokens->job), attend_token_parts,
                tokens);
  if (spans > 1)
    wick_parallel(threads, count, tiles * spans * last.job.part_floats / 4, merge_token_spans,
                  tokens);
}

void wick_attend(const wick_call *call, const wick_attention *attention) {
  int64_t tokens = isolated_queries(call, attention);
  if (tokens) {
    attend_tokens(call, attention, tokens);
    return;
  }
  const wick_threads *threads = &call->cpu->threads;
  attention_job job = describe(call, attention);
  if (!cut_keys(&job, (char *)call->scratch + wick_scratch_per_worker(call, job.worker_bytes)))
    return;
  job.packed_keys = count_packed_keys(&job);
  for (int64_t i = 0; job.packed_keys && i < wick_workers(call); i++)
    ((tile_work *)wick_worker_scratch(call, job.worker_bytes, (size_t)i))->packed_head = -1;
  int64_t tiles = job.heads * job.tiles;
  wick_parallel(threads, tiles * job.spans, part_cycles(&job), attend_parts, &job);
  if (job.spans > 1)
    wick_parallel(threads, tiles, job.spans * job.part_floats / 4, merge_spans, &job);
}
