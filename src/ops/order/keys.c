#include "ops/order/keys.h"

#include <math.h>

#include "kernels/vector/fold.h"
#include "kernels/vector/rows.h"

enum { SHORTEST_RADIX_SORT = 48, DIGITS = 256 };
enum { TINY_LINE = 6, SHORT_LINE = 64, LONGEST_SHORTLIST = 256 };

void wick_load_keys(wick_row from, wick_dtype as, int64_t count, int64_t *keys) {
  if (from.dtype == as && as == WICK_FLOAT32) {
    for (int64_t i = 0; i < count; i++)
      keys[i] = wick_real_key(*(const float *)((const char *)from.data + i * from.stride_bytes));
    return;
  }
  int64_t cast[WICK_KEYS_AT_ONCE];
  if (from.dtype != as) {
    wick_convert(wick_dense_row(cast, as), from, count);
    from = wick_dense_row(cast, as);
  }
  if (wick_dtype_category(as) == WICK_CATEGORY_FLOAT) {
    double reals[WICK_KEYS_AT_ONCE];
    wick_convert(wick_dense_row(reals, WICK_FLOAT64), from, count);
    for (int64_t i = 0; i < count; i++) keys[i] = wick_real_key(reals[i]);
  } else {
    wick_convert(wick_dense_row(keys, WICK_INT64), from, count);
    for (int64_t i = 0; as == WICK_UINT64 && i < count; i++) keys[i] ^= INT64_MIN;
  }
}

void wick_keys_from(const wick_tensor *t, int64_t first, wick_dtype as, int64_t count,
                    int64_t *keys) {
  int64_t size = wick_item_size(t), stride = t->rank ? wick_stride(t, -1) : 0;
  if (t->rank < 2) {
    wick_load_keys((wick_row){wick_at(t, first * stride), stride * size, t->dtype}, as, count,
                   keys);
    return;
  }
  for (int64_t done = 0, part = 0, columns = wick_size(t, -1); done < count; done += part) {
    part = wick_min(columns - (first + done) % columns, count - done);
    wick_row from = {wick_at(t, wick_offset_of(t, first + done)), stride * size, t->dtype};
    wick_load_keys(from, as, part, keys + done);
  }
}

static void insertion_sort(wick_ranked *items, int64_t count) {
  for (int64_t i = 1; i < count; i++) {
    wick_ranked item = items[i];
    int64_t at = i;
    for (; at > 0 && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

static size_t digit(int64_t key, int64_t least, int shift) {
  return (size_t)(((uint64_t)key - (uint64_t)least) >> shift) % DIGITS;
}

// A radix sort over the bits in which keys differ from the least.
void wick_sort(wick_ranked *items, int64_t count) {
  if (count < SHORTEST_RADIX_SORT) {
    insertion_sort(items, count);
    return;
  }
  int64_t least = INT64_MAX;
  uint64_t varying = 0;
  for (int64_t i = 0; i < count; i++) least = wick_min(least, items[i].key);
  for (int64_t i = 0; i < count; i++) varying |= (uint64_t)items[i].key - (uint64_t)least;
  wick_ranked *from = items, *to = items + count;
  for (int shift = 0; shift < 64; shift++) {
    if (!(varying >> shift & 1)) continue;
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++) starts[digit(from[i].key, least, shift) + 1]++;
    for (int d = 1; d < DIGITS; d++) starts[d] += starts[d - 1];
    for (int64_t i = 0; i < count; i++) to[starts[digit(from[i].key, least, shift)]++] = from[i];
    wick_ranked *sorted = to;
    to = from;
    from = sorted;
    shift += 7;
  }
  if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}

static int64_t capacity(int64_t length, int64_t wanted) { return wick_min(length, 2 * wanted + 8); }

int64_t wick_rank_bytes(int64_t length, int64_t wanted) {
  return 2 * capacity(length, wanted) * (int64_t)sizeof(wick_ranked);
}

// Floats in their first order, negated if the largest are wanted, and none of them NaN.
typedef struct shortlist {
  int64_t count;
  float values[2 * LONGEST_SHORTLIST];
  int32_t indices[2 * LONGEST_SHORTLIST];
} shortlist;

static bool list_all(const float *x, int64_t stride, int64_t length, float sign, shortlist *list) {
  bool has_nan = false;
  for (int64_t i = 0; i < length; i++) {
    has_nan |= isnan(x[i * stride]) != 0;
    list->values[i] = sign * x[i * stride];
    list->indices[i] = (int32_t)i;
  }
  list->count = length;
  return !has_nan;
}

// Deals a line out to groups, and finds each one's best element. At least `wanted` elements are as
// good as the best of the group in that place, and only the groups up to it hold any. Fails if
// there are too many of those, or on a NaN.
static bool list_best(wick_isa isa, const float *x, int64_t length, int64_t wanted, float sign,
                      shortlist *list) {
  // Ranking the groups costs the square of their count, and searching them its inverse.
  int64_t groups = wick_round_up(2 * wanted, 16);
  while (groups < LONGEST_SHORTLIST && groups * groups * groups < 8 * wanted * length) groups += 16;
  if (groups > wick_min(LONGEST_SHORTLIST, length / 2)) return false;
  float bests[LONGEST_SHORTLIST], below[LONGEST_SHORTLIST], bar = -INFINITY;
  wick_fold_fn *kernel =
      wick_fold_kernel(isa, sign < 0 ? WICK_FOLD_MAX : WICK_FOLD_MIN, WICK_FLOAT32);
  wick_fold fold = {.y = bests, .stride = groups, .batches = 1, .across = true};
  for (int64_t done = 0; done < length; done += fold.terms * fold.results) {
    fold.x = x + done;
    fold.results = wick_min(length - done, groups);
    fold.terms = wick_min((length - done) / fold.results, 16);
    fold.accumulates = done > 0;
    kernel(&fold);
  }
  if (!list_all(bests, 1, groups, sign, list)) return false;
  wick_f32_count_below[isa](groups, list->values, below);
  int32_t chosen[LONGEST_SHORTLIST], count = 0;
  for (int32_t i = 0; i < groups; i++) {
    chosen[count] = i;
    count += below[i] < (float)wanted;
  }
  for (int32_t i = 0; i < count; i++)
    bar = list->values[chosen[i]] > bar ? list->values[chosen[i]] : bar;
  int64_t held = 0;
  for (int64_t start = 0; start < length; start += groups) {
    while (count > 0 && start + chosen[count - 1] >= length) count--;
    for (int32_t i = 0; i < count; i++) {
      list->indices[held] = (int32_t)start + chosen[i];
      held += sign * x[start + chosen[i]] <= bar;
    }
    if (held > LONGEST_SHORTLIST) return false;
  }
  for (int64_t i = 0; i < held; i++) list->values[i] = sign * x[list->indices[i]];
  list->count = held;
  return held >= wanted;
}

// Among few floats, counting the lesser ones gives each its place with no branch to mispredict.
static bool rank_floats(wick_isa isa, const wick_tensor *line, int64_t wanted, bool largest,
                        wick_ranked *items) {
  int64_t length = line->sizes[0], stride = line->strides[0];
  float sign = largest ? -1 : 1, below[LONGEST_SHORTLIST];
  shortlist list;
  if (!(stride == 1 && length > SHORT_LINE &&
        list_best(isa, line->data, length, wanted, sign, &list)) &&
      !(length <= (isa == WICK_ISA_SCALAR ? SHORT_LINE : LONGEST_SHORTLIST) &&
        list_all(line->data, stride, length, sign, &list)))
    return false;
  uint8_t ties[LONGEST_SHORTLIST];
  if (list.count > TINY_LINE) {
    wick_f32_count_below[isa](list.count, list.values, below);
    memset(ties, 0, (size_t)list.count);
  }
  for (int64_t i = 0; i < list.count; i++) {
    int64_t place = 0;
    if (list.count > TINY_LINE) {
      place = (int64_t)below[i];
      place += ties[place]++;
    } else {
      for (int64_t j = 0; j < i; j++) place += list.values[j] <= list.values[i];
      for (int64_t j = i + 1; j < list.count; j++) place += list.values[j] < list.values[i];
    }
    int64_t key = wick_real_key(sign * list.values[i]);
    // Those that are not wanted go to a spare place.
    items[wick_min(place, wanted)] = (wick_ranked){largest ? ~key : key, list.indices[i]};
  }
  return true;
}

// Candidates gather until their room is full. The best then stay, and set the bar for the rest.
void wick_rank(wick_isa isa, const wick_tensor *t, wick_dtype as, int64_t wanted, bool largest,
               wick_ranked *items) {
  if (!WICK_DEVICE && wanted > 0 && t->rank == 1 && t->dtype == as && as == WICK_FLOAT32 &&
      rank_floats(isa, t, wanted, largest, items))
    return;
  int64_t length = wick_numel(t), room = capacity(length, wanted), held = 0;
  bool has_bar = false;
  for (int64_t start = 0; wanted > 0 && start < length; start += WICK_KEYS_AT_ONCE) {
    int64_t keys[WICK_KEYS_AT_ONCE], count = wick_min(length - start, WICK_KEYS_AT_ONCE);
    wick_keys_from(t, start, as, count, keys);
    for (int64_t i = 0; i < count; i++) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `count` keys were loaded
      int64_t key = largest ? ~keys[i] : keys[i];
      if (has_bar && key >= items[wanted - 1].key) continue;
      if (held == room) {
        wick_sort(items, held);
        held = wanted;
        has_bar = true;
      }
      items[held++] = (wick_ranked){key, start + i};
    }
  }
  wick_sort(items, held);
}
