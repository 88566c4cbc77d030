// The constants that turn sums into quantized values, and the proof that a layer may round the
// quick way.
#include <string.h>

#include "kernels/micro_pack/pack.h"

void wick_put_words(wick_packed_bytes *to, const void *words, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 4) {
    int32_t word;
    memcpy(&word, (const char *)words + at, 4);
    wick_put_int(to, word, 4);
  }
}

// Of a sum with its bias.
typedef struct sum_bounds {
  int64_t least, greatest;
} sum_bounds;

static bool make_quick(int32_t bias, wick_fixed_factor factor, sum_bounds bounds,
                       wick_epilogue_range range, wick_quick_channel *quick) {
  int32_t shift = -factor.shift;
  if (shift < 1 || bounds.least < INT32_MIN || bounds.greatest > INT32_MAX) return false;
  // Training leaves some channels dead, with a tiny factor and often a huge bias.
  int8_t q = fixed_requantize((int32_t)bounds.least, factor, range);
  if (q == fixed_requantize((int32_t)bounds.greatest, factor, range)) {
    *quick = (wick_quick_channel){.addend = 2 * q + 1, .shift = 1};
    return true;
  }
  if (shift > QUICK_LONGEST_SHIFT || bounds.least <= -(1 << 30) || bounds.greatest >= 1 << 30)
    return false;
  *quick = (wick_quick_channel){bias, factor.multiplier, (2 * range.zero + 1) * (1 << (shift - 1)),
                                shift};
  return true;
}

typedef struct epilogue_job {
  const wick_micro_layer_source *layer;
  wick_epilogue_range range;
  bool folds_zero;
} epilogue_job;

static int32_t bias_of(const epilogue_job *job, int32_t c) {
  const wick_micro_spec *spec = job->layer->spec;
  uint32_t bias = spec->biases ? (uint32_t)spec->biases[c] : 0;
  for (int32_t k = 0; job->folds_zero && k < job->layer->depth; k++)
    bias -= (uint32_t)(spec->input_zero * wick_int8_weight(job->layer, c, k));
  return (int32_t)bias;
}

static wick_fixed_factor channel_factor(const wick_micro_spec *spec, int32_t c) {
  return spec->multipliers ? (wick_fixed_factor){spec->multipliers[c], spec->shifts[c]}
                           : spec->factor;
}

static bool quick_channel(const epilogue_job *job, int32_t c, wick_quick_channel *quick) {
  const wick_micro_spec *spec = job->layer->spec;
  int64_t bias = spec->biases ? spec->biases[c] : 0;
  sum_bounds bounds = {bias, bias};
  int32_t low = INT8_MIN - spec->input_zero, high = INT8_MAX - spec->input_zero;
  for (int32_t k = 0; k < job->layer->depth; k++) {
    int32_t w = wick_int8_weight(job->layer, c, k) - spec->weight_zero;
    bounds.least += spec->weights ? micro_min(w * low, w * high) : -UINT8_MAX * UINT8_MAX;
    bounds.greatest += spec->weights ? micro_max(w * low, w * high) : UINT8_MAX * UINT8_MAX;
  }
  return make_quick(bias_of(job, c), channel_factor(spec, c), bounds, job->range, quick);
}

typedef enum entry_kind { FIXED_ENTRY, SCALED_ENTRY, QUICK_ENTRY } entry_kind;

typedef union entry {
  wick_fixed_channel fixed;
  wick_scaled_channel scaled;
  wick_quick_channel quick;
  int32_t fields[4];
} entry;

static entry entry_of(const epilogue_job *job, entry_kind kind, int32_t c) {
  const wick_micro_spec *spec = job->layer->spec;
  entry made = {.fields = {0}};
  if (c >= job->layer->channels) return made;
  if (kind == QUICK_ENTRY) quick_channel(job, c, &made.quick);
  if (kind == FIXED_ENTRY)
    made.fixed = (wick_fixed_channel){bias_of(job, c), channel_factor(spec, c)};
  if (kind == SCALED_ENTRY) {
    made.scaled =
        (wick_scaled_channel){bias_of(job, c), spec->scales ? spec->scales[c] : spec->scale,
                              spec->real_biases ? spec->real_biases[c] : 0};
  }
  return made;
}

// Interleaves the fields of `lanes` channels.
static void put_entries(const epilogue_job *job, entry_kind kind, int lanes,
                        wick_packed_bytes *to) {
  wick_put_words(to, &job->range, sizeof job->range);
  for (int32_t c = 0; c < job->layer->channels; c += lanes) {
    entry entries[4];
    for (int i = 0; i < lanes; i++) {
      entries[i] = entry_of(job, kind, c + i);
      if (kind == QUICK_ENTRY && lanes > 1) entries[i].quick.shift = 24 - entries[i].quick.shift;
    }
    for (int field = 0; field < (kind == QUICK_ENTRY ? 4 : 3); field++) {
      for (int i = 0; i < lanes; i++) wick_put_int(to, entries[i].fields[field], 4);
    }
  }
}

const char *wick_pack_epilogue(const wick_micro_layer_source *layer, wick_micro_target target,
                               bool folds_zero, wick_packed_bytes *constants) {
  const wick_micro_spec *spec = layer->spec;
  epilogue_job job = {layer, {spec->output_zero, spec->min, spec->max}, folds_zero};
  // A vector's channels start at a multiple of four.
  bool has_vectors = target == WICK_MICRO_HELIUM &&
                     (layer->window.groups == 1 || layer->channels / layer->window.groups % 4 == 0);
  if (spec->rule == WICK_MICRO_SCALED) {
    put_entries(&job, SCALED_ENTRY, has_vectors ? 4 : 1, constants);
    return has_vectors ? "wick_epilogue_scaled_helium" : "wick_epilogue_scaled";
  }
  bool is_quick = has_vectors || target == WICK_MICRO_DSP;
  wick_quick_channel quick;
  for (int32_t c = 0; is_quick && c < layer->channels; c++)
    is_quick = quick_channel(&job, c, &quick);
  put_entries(&job, is_quick ? QUICK_ENTRY : FIXED_ENTRY, is_quick && has_vectors ? 4 : 1,
              constants);
  if (!is_quick) return "wick_epilogue_fixed";
  return has_vectors ? "wick_epilogue_quick_helium" : "wick_epilogue_quick_dsp";
}

bool wick_pack_add_tables(const wick_micro_spec *spec, wick_packed_bytes *weights,
                          wick_packed_bytes *constants) {
  const wick_fixed_factor factors[] = {spec->input_factor, spec->other_factor};
  const int32_t zeros[] = {spec->input_zero, spec->other_zero};
  wick_epilogue_range range = {spec->output_zero, spec->min, spec->max};
  wick_quick_channel quick;
  // Factors of at most 1 keep each term within 2^28.
  sum_bounds bounds = {-(1 << 29), 1 << 29};
  if (factors[0].shift > 0 || factors[1].shift > 0 ||
      !make_quick(0, spec->factor, bounds, range, &quick))
    return false;
  for (int32_t i = 0; i < 512; i++) {
    int32_t q = (i + 128) % 256 - 128;  // a table's index is the stored byte, unsigned
    wick_put_int(weights, fixed_term(q - zeros[i / 256], factors[i / 256]), 4);
  }
  wick_put_words(constants, &range, sizeof range);
  wick_put_words(constants, &quick, sizeof quick);
  return true;
}
