#include "backends/cpu/layers/winograd_guard.h"

#include <math.h>

#include "base/halves.h"

// Trained filters weigh a channel this much less or more than their mean does, and that is left
// out.
#define USUAL_SHORTFALL 16.0f
#define USUAL_EXCESS 5.0f

#define FAINTEST_TAP (1.0f / 8)    // of a filter's mean tap, over all channels
#define ZERO_WEIGHT 0x1p-22f       // of its kernel
#define LARGEST_WEIGHT 0x1p32f     // beyond which products may overflow while the norm does not
#define FAINTEST_CHANNEL 0x1p-50f  // so that an overflow of a dead channel's squares still counts

// Training leaves dead filters and channels, which float16 turns into zeros and a few subnormals.
// Such a filter's errors are lost in a float16 result, and such a channel's holes are no mask.
#define DEAD_KERNEL 0x1p-20f
#define DEAD_CHANNEL 0x1p-12f  // of a filter's mean kernel

// The filters are cut into a fixed number of parts, so that no sum depends on the threads.
enum { PARTS = 8 };
enum { TOTAL, LEAST, GREATEST, HOLES, KERNELS, FLOORS, ROWS };

// More kernels with a hole than chance gives are a mask, whose pixels may not even move the last
// bit.
enum { CHANCE_HOLES = 4, KERNELS_PER_CHANCE_HOLE = 8192 };

typedef struct weighing {
  const wick_layer *layer;
  int64_t group, inputs;
  int64_t taps, offsets[WICK_WINOGRAD_MAX_TAPS];  // of one input's kernel
  float zero_weight;
  bool underflows;
  float *rows;            // [part][row][input channel]
  int64_t *live_filters;  // for each part, or -1 if a filter is unfit
} weighing;

int64_t wick_winograd_weighing_scratch(int64_t inputs) { return PARTS * ROWS * inputs; }

WICK_INLINE float weight_at(wick_dtype dtype, const void *weights, int64_t i) {
  return dtype == WICK_FLOAT32 ? ((const float *)weights)[i]
                               : wick_half_decode(dtype, ((const uint16_t *)weights)[i]);
}

// Sums each kernel's magnitudes. Its floor is that sum, or 0 if it has a hole. Returns the
// filter's mean kernel, or NaN if a tap is faint or outweighs the others.
static float weigh_filter(const weighing *job, int64_t filter, float *restrict kernels,
                          float *restrict floors) {
  const wick_tensor *weight = job->layer->weight;
  int64_t inputs = job->inputs, count = job->taps, channels = weight->sizes[1];
  const char *w = NULL;
  float taps[WICK_WINOGRAD_MAX_TAPS], total = 0, faintest = INFINITY, strongest = 0;
  for (int64_t tap = 0; tap < count; tap++) taps[tap] = 0;
  for (int64_t c = 0, plane_end = 0; c < inputs;
       c++, w += weight->strides[1] * wick_item_size(weight)) {
    if (c == plane_end) {
      w = wick_at(weight, filter * weight->strides[0] + c / channels * weight->strides[2]);
      plane_end += channels;
    }
    float sum = 0, least = INFINITY;
    for (int64_t tap = 0; tap < count; tap++) {
      float size = fabsf(weight_at(weight->dtype, w, job->offsets[tap]));
      taps[tap] += size;
      sum += size;
      least = least < size ? least : size;
    }
    kernels[c] = sum;
    floors[c] = least > sum * job->zero_weight ? sum : 0;
  }
  for (int64_t tap = 0; tap < count; tap++) {
    total += taps[tap];
    faintest = faintest < taps[tap] ? faintest : taps[tap];
    strongest = strongest > taps[tap] ? strongest : taps[tap];
  }
  float mean = total / (float)count;
  if (job->underflows &&
      total * fabsf(wick_layer_scale(job->layer, filter)) <= DEAD_KERNEL * (float)inputs)
    return 0;
  return faintest >= mean * FAINTEST_TAP && strongest * FAINTEST_TAP <= mean ? total / (float)inputs
                                                                             : NAN;
}

static int64_t weigh_part(const weighing *job, int64_t part, float *restrict rows) {
  const wick_layer *layer = job->layer;
  int64_t outputs = layer->weight->sizes[0] / layer->groups, first = job->group * outputs,
          inputs = job->inputs, live = 0;
  float *total = rows + TOTAL * inputs, *least = rows + LEAST * inputs,
        *greatest = rows + GREATEST * inputs, *kernels = rows + KERNELS * inputs,
        *floors = rows + FLOORS * inputs, *holes = rows + HOLES * inputs;
  for (int64_t c = 0; c < inputs; c++) total[c] = greatest[c] = holes[c] = 0, least[c] = INFINITY;
  for (int64_t filter = first + outputs * part / PARTS;
       filter < first + outputs * (part + 1) / PARTS; filter++) {
    float mean = weigh_filter(job, filter, kernels, floors);
    if (!(mean <= LARGEST_WEIGHT &&
          mean * fabsf(wick_layer_scale(layer, filter)) <= LARGEST_WEIGHT))
      return -1;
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
    job->live_filters[part] = weigh_part(job, part, job->rows + part * ROWS * job->inputs);
  }
}

bool wick_winograd_weigh_channels(const wick_layer *layer, int64_t group, int64_t inputs,
                                  float *scratch, float *weights) {
  int64_t live_filters[PARTS] = {0}, live = 0;
  weighing job = {.layer = layer, .group = group, .inputs = inputs, .live_filters = live_filters};
  job.rows = scratch;
  job.underflows =
      layer->weight->dtype == WICK_FLOAT16 && layer->params->types.output == WICK_FLOAT16;
  wick_tensor kernel = *layer->weight;
  for (int d = 0; d < (inputs > layer->weight->sizes[1] ? 3 : 2); d++)
    wick_tensor_remove_dim(&kernel, 0);
  job.taps = wick_numel(&kernel);
  // A larger kernel has a larger sum, and more weights that may be small by chance.
  job.zero_weight = ZERO_WEIGHT * fminf(81.0f / (float)(job.taps * job.taps), 1);
  for (int64_t tap = 0; tap < job.taps; tap++) job.offsets[tap] = wick_offset_of(&kernel, tap);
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
    // A channel that no filter reads hides nothing.
    if (greatest > (job.underflows ? DEAD_CHANNEL : 0)) all_holes += holes;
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
                                              WICK_WINOGRAD_MARGIN);
}
