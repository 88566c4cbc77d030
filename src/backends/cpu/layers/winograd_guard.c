#include "backends/cpu/layers/winograd_guard.h"

#include <math.h>

#include "kernels/simd/names.h"

// A window's sum must be this many times the tile's norm. It then has at least four terms that
// matter, which are unlikely all to meet small weights.
#define WINDOW_MARGIN 2.0f

// Trained filters weigh a channel this much less or more than their mean does, and that is left
// out.
#define USUAL_SHORTFALL 16.0f
#define USUAL_EXCESS 5.0f

#define FAINTEST_TAP (1.0f / 8)    // of a filter's mean tap, over all channels
#define ZERO_WEIGHT 0x1p-22f       // of its 3x3 kernel
#define LARGEST_WEIGHT 0x1p32f     // beyond which products may overflow while the norm does not
#define FAINTEST_CHANNEL 0x1p-50f  // so that an overflow of a dead channel's squares still counts

// The filters are cut into a fixed number of parts, so that no sum depends on the threads.
enum { PARTS = 8 };
enum { TOTAL, LEAST, GREATEST, HOLES, KERNELS, FLOORS, ROWS };

// More kernels with a hole than chance gives are a mask, whose pixels may not even move the last
// bit.
enum { CHANCE_HOLES = 4, KERNELS_PER_CHANCE_HOLE = 8192 };

typedef struct weighing {
  const wick_layer *layer;
  int64_t group;
  float *rows;            // [part][row][input channel]
  int64_t *live_filters;  // for each part, or -1 if a filter is unfit
} weighing;

int64_t wick_winograd_weighing_scratch(const wick_layer *layer) {
  return PARTS * ROWS * wick_winograd_inputs(layer->weight);
}

// Sums each 3x3 kernel's magnitudes. Its floor is that sum, or 0 if it has a hole. Returns the
// filter's mean kernel, or NaN if a tap is faint.
static float weigh_filter(const wick_tensor *weight, int64_t filter, float *restrict kernels,
                          float *restrict floors) {
  int64_t inputs = wick_winograd_inputs(weight), channels = weight->sizes[1],
          row = weight->strides[weight->rank - 2], column = weight->strides[weight->rank - 1];
  const float *w = NULL;
  float taps[9] = {0}, total = 0, faintest = INFINITY;
  for (int64_t c = 0, plane_end = 0; c < inputs; c++, w += weight->strides[1]) {
    if (c == plane_end) {
      w = wick_at(weight, filter * weight->strides[0] + c / channels * weight->strides[2]);
      plane_end += channels;
    }
    float sum = 0, least = INFINITY;
    UNROLL for (int tap = 0; tap < 9; tap++) {
      float size = fabsf(w[tap / 3 * row + tap % 3 * column]);
      taps[tap] += size;
      sum += size;
      least = least < size ? least : size;
    }
    kernels[c] = sum;
    floors[c] = least > sum * ZERO_WEIGHT ? sum : 0;
  }
  UNROLL for (int tap = 0; tap < 9; tap++) total += taps[tap],
      faintest = fminf(faintest, taps[tap]);
  return faintest >= total / 9 * FAINTEST_TAP ? total / (float)inputs : NAN;
}

static int64_t weigh_part(const wick_layer *layer, int64_t group, int64_t part,
                          float *restrict rows) {
  int64_t outputs = layer->weight->sizes[0] / layer->groups, first = group * outputs,
          inputs = wick_winograd_inputs(layer->weight), live = 0;
  float *total = rows + TOTAL * inputs, *least = rows + LEAST * inputs,
        *greatest = rows + GREATEST * inputs, *kernels = rows + KERNELS * inputs,
        *floors = rows + FLOORS * inputs, *holes = rows + HOLES * inputs;
  for (int64_t c = 0; c < inputs; c++) total[c] = greatest[c] = holes[c] = 0, least[c] = INFINITY;
  for (int64_t filter = first + outputs * part / PARTS;
       filter < first + outputs * (part + 1) / PARTS; filter++) {
    float mean = weigh_filter(layer->weight, filter, kernels, floors);
    if (!(mean * fabsf(wick_layer_scale(layer, filter)) <= LARGEST_WEIGHT)) return -1;
    if (mean == 0) continue;
    live++;
    for (int64_t c = 0; c < inputs; c++) {
      float share = kernels[c] / mean, floor_share = floors[c] / mean;
      total[c] += share;
      holes[c] += (float)(floors[c] == 0);
      least[c] = least[c] < floor_share ? least[c] : floor_share;
      greatest[c] = greatest[c] > share ? greatest[c] : share;
    }
  }
  return live;
}

static void weigh_parts(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const weighing *job = context;
  for (int64_t part = begin; part < end; part++) {
    job->live_filters[part] =
        weigh_part(job->layer, job->group, part,
                   job->rows + part * ROWS * wick_winograd_inputs(job->layer->weight));
  }
}

bool wick_winograd_weigh_channels(const wick_layer *layer, int64_t group, float *scratch,
                                  float *weights) {
  int64_t inputs = wick_winograd_inputs(layer->weight), live_filters[PARTS] = {0}, live = 0;
  weighing job = {.layer = layer, .group = group, .live_filters = live_filters};
  job.rows = scratch;
  if (!wick_parallel(&layer->call->cpu->threads, PARTS,
                     wick_numel(layer->weight) / layer->groups / PARTS, weigh_parts, &job))
    return false;
  for (int part = 0; part < PARTS; part++) {
    if (live_filters[part] < 0) return false;
    live += live_filters[part];
  }
  float evenness = 0, all_holes = 0;
  for (int64_t c = 0; live > 0 && c < inputs; c++) {
    float total = 0, least = INFINITY, greatest = 0, holes = 0;
    for (int part = 0; part < PARTS; part++) {
      const float *rows = scratch + part * inputs * ROWS + c;
      total += rows[TOTAL * inputs];
      holes += rows[HOLES * inputs];
      least = fminf(least, rows[LEAST * inputs]);
      greatest = fmaxf(greatest, rows[GREATEST * inputs]);
    }
    if (total > 0) all_holes += holes;  // a channel that no filter reads hides nothing
    float mean = total / (float)live;
    weights[c] = fminf(mean, least * USUAL_SHORTFALL);
    weights[inputs + c] = fmaxf(fmaxf(mean, greatest / USUAL_EXCESS), FAINTEST_CHANNEL);
    evenness += weights[c] / weights[inputs + c];
  }
  int64_t chance_holes = CHANCE_HOLES + live * inputs / KERNELS_PER_CHANCE_HOLE;
  return evenness >= (float)inputs / 4 && all_holes <= (float)chance_holes;
}

bool wick_winograd_tile_is_safe(const wick_winograd *job, int64_t group,
                                const wick_winograd_patch *patch) {
  return wick_f32_winograd[job->isa]->is_even(patch, job->channel_weights + 2 * group * job->inputs,
                                              WINDOW_MARGIN);
}
