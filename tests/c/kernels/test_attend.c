// A tile that has met several blocks of keys holds the softmax of them all, times the values.
#include "kernels/attention/attend.h"
#include "support/kernel.h"

enum { BLOCKS = 3 };

typedef struct problem {
  wick_attention_tile tile;
  bool is_few, has_mask;
  int64_t keys;  // in a block
  float *q, *k, *v, *mask;
} problem;

// The place of a query's element in one of the tile's matrices.
static int64_t place(const problem *p, int64_t query, int64_t column, int64_t columns) {
  return p->is_few ? query * columns + column : column * p->tile.stride + query;
}

static float *mask_at(const problem *p, int64_t query, int64_t key) {
  float *block = p->mask + key / p->keys * WICK_BLOCK_KEYS * p->tile.stride;
  return block + place(p, query, key % p->keys, WICK_BLOCK_KEYS);
}

static double weight_of(const problem *p, int64_t query, int64_t key) {
  double score = p->has_mask ? *mask_at(p, query, key) : 0;
  for (int64_t i = 0; i < p->tile.depth; i++)
    score += (double)p->q[place(p, query, i, p->tile.depth)] * p->k[key * p->tile.depth + i] *
             p->tile.scale;
  return exp(score);
}

static void check_query(const problem *p, int64_t query) {
  double weights[BLOCKS * WICK_BLOCK_KEYS], total = 0;
  for (int64_t key = 0; key < BLOCKS * p->keys; key++)
    total += weights[key] = weight_of(p, query, key);
  assert_int_equal(p->tile.totals[query] == 0, total == 0);
  for (int64_t i = 0; i < p->tile.width; i++) {
    double sum = 0;
    for (int64_t key = 0; key < BLOCKS * p->keys; key++)
      sum += weights[key] * p->v[key * p->tile.width + i];
    float got = p->tile.sums[place(p, query, i, p->tile.width)] / p->tile.totals[query];
    assert_close(got, isinf(total) ? NAN : sum / total, 1e-5);
  }
}

// Queries in turn lose their first block, all their keys, and some; or get a NaN, or +inf.
static void make_hard(const problem *p, int64_t query) {
  int64_t kind = (query + p->keys) % 6, last = BLOCKS * p->keys - 1;
  for (int64_t key = 0; key <= last; key++) {
    bool is_masked[6] = {key < p->keys, true, random_bits() % 2};
    if (is_masked[kind]) *mask_at(p, query, key) = -INFINITY;
  }
  if (kind == 3 || kind == 4)
    *mask_at(p, query, random_between(0, last)) = kind == 3 ? NAN : INFINITY;
}

static void check_problem(const wick_attention_kernel *kernel, int64_t keys, bool is_few,
                          bool has_mask) {
  problem p = {.keys = keys, .is_few = is_few, .has_mask = has_mask};
  wick_attention_tile *tile = &p.tile;
  int64_t unit = p.is_few ? kernel->lanes : 1, all = BLOCKS * p.keys;
  tile->scale = 0.7f;
  tile->queries = random_between(1, p.is_few ? WICK_FEW_QUERIES : kernel->tile_queries);
  tile->stride = wick_round_up(tile->queries, p.is_few ? 1 : kernel->lanes);
  tile->depth = wick_round_up(random_between(1, 20), unit);
  tile->width = wick_round_up(random_between(1, 70), unit);
  int64_t scores = tile->stride * WICK_BLOCK_KEYS;
  float **buffers[] = {&p.q, &p.k, &p.v, &p.mask, &tile->scores, &tile->sums};
  int64_t counts[] = {
      tile->stride * tile->depth, all * tile->depth, all * tile->width, BLOCKS * scores, scores,
      tile->stride * tile->width};
  for (int i = 0; i < 6; i++) *buffers[i] = floats_new(counts[i]);
  tile->q = p.q;
  for (int64_t query = 0; query < tile->queries; query++) make_hard(&p, query);
  for (int64_t b = 0; b < BLOCKS; b++) {
    wick_attention_block block = {.keys = p.keys,
                                  .k = {p.k + b * p.keys * tile->depth, tile->depth, 1},
                                  .v = {p.v + b * p.keys * tile->width, tile->width, 1},
                                  .is_first = b == 0};
    wick_score_term mask = {WICK_SCORE_ADD, 0, p.mask + b * scores,
                            is_few ? WICK_BLOCK_KEYS : tile->stride, 1};
    (is_few ? kernel->score_few : kernel->score_many)(tile, &block);
    if (has_mask)
      kernel->adjust(tile->scores, mask.stride, is_few ? tile->queries : keys,
                     is_few ? keys : tile->queries, &mask);
    (is_few ? kernel->accumulate_few : kernel->accumulate_many)(tile, &block);
  }
  for (int64_t query = 0; query < tile->queries; query++) check_query(&p, query);
  for (int i = 0; i < 6; i++) floats_free(*buffers[i], counts[i]);
}

TEST(blocks_add_up_to_one_softmax) {
  const wick_attention_kernel *kernel = wick_f32_attend[isa_or_skip(state)];
  for (int64_t keys = 1; keys <= WICK_BLOCK_KEYS; keys += keys < 36 ? 1 : 15) {
    for (int kind = 0; kind < 4; kind++) check_problem(kernel, keys, kind & 1, kind & 2);
  }
}

TEST(rows_come_back_from_columns_times_their_factors) {
  const wick_attention_kernel *kernel = wick_f32_attend[isa_or_skip(state)];
  for (int64_t length = 1; length < 40; length++) {
    wick_attention_tile tile = {.queries = random_between(1, kernel->tile_queries)};
    tile.stride = wick_round_up(tile.queries, kernel->lanes);
    float *matrix = floats_new(length * tile.stride), *factors = floats_new(tile.stride);
    float *from[WICK_TILE_QUERIES], *to[WICK_TILE_QUERIES];
    for (int64_t r = 0; r < tile.queries; r++)
      from[r] = floats_new(length), to[r] = floats_new(length);
    kernel->gather_rows(&tile, (const float *const *)from, length, matrix);
    kernel->scatter_rows(&tile, matrix, factors, length, to);
    for (int64_t r = 0; r < tile.queries; r++) {
      for (int64_t i = 0; i < length; i++) {
        assert_true(matrix[i * tile.stride + r] == from[r][i]);
        assert_close(to[r][i], from[r][i] * factors[r], 1e-7);
      }
      floats_free(from[r], length), floats_free(to[r], length);
    }
    floats_free(matrix, length * tile.stride), floats_free(factors, tile.stride);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(blocks_add_up_to_one_softmax),
                                     ON_EACH_ISA(rows_come_back_from_columns_times_their_factors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
