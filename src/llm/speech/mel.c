#include "llm/speech/mel.h"

#include <math.h>

#include "base/convert.h"
#include "llm/speech/methods.h"
#include "ops/map/complex_math.h"

// A complex transform takes two real frames, and this many transforms run side by side.
enum { COLUMNS = 16, GROUP = 2 * COLUMNS };

#define LEAST_POWER 1e-10f
#define HIGHEST_HERTZ 8000.0

// Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
static double hertz_of(double mels) {
  return mels < 15 ? mels * 200 / 3 : 1000 * pow(6.4, (mels - 15) / 27);
}

// Each triangle has an area of 1 over hertz.
static bool make_filter(const wick_feature_shape *shape, int64_t bin, wick_arena *arena,
                        wick_mel_filter *filter) {
  double step = (15 + 27 * log(HIGHEST_HERTZ / 1000) / log(6.4)) / (double)(shape->bins + 1);
  double low = hertz_of(step * (double)bin), peak = hertz_of(step * (double)(bin + 1)),
         high = hertz_of(step * (double)(bin + 2));
  double spacing = (double)shape->rate / (double)shape->fft;
  filter->first = (int64_t)(low / spacing) + 1;
  filter->count =
      wick_max(0, wick_min((int64_t)(high / spacing), shape->fft / 2) + 1 - filter->first);
  filter->weights = WICK_NEW(arena, float, (size_t)filter->count + 1);
  for (int64_t i = 0; filter->weights && i < filter->count; i++) {
    double hertz = (double)(filter->first + i) * spacing;
    double height = fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
    filter->weights[i] = (float)(fmax(height, 0) * 2 / (high - low));
  }
  return filter->weights != NULL;
}

bool wick_mel_open(wick_mel *self, wick_feature_shape shape, wick_isa isa, wick_arena *arena) {
  int64_t plane = wick_transform_padded(shape.fft) * COLUMNS;
  *self = (wick_mel){.shape = shape,
                     .window = WICK_NEW(arena, float, (size_t)shape.fft),
                     .planes = wick_arena_data(arena, 4 * plane * (int64_t)sizeof(float)),
                     .powers = WICK_NEW(arena, float, (size_t)(shape.fft / 2 + 1) * GROUP),
                     .filters = WICK_NEW(arena, wick_mel_filter, (size_t)shape.bins)};
  void *tables = wick_arena_data(arena, wick_transform_table_bytes(shape.fft));
  if (!self->window || !self->planes || !self->powers || !self->filters || !tables) return false;
  self->transform = wick_transform_prepare(shape.fft, WICK_FLOAT32, isa, tables, self->planes);
  for (int64_t i = 0; i < shape.fft; i++)
    self->window[i] = (float)(0.5 - 0.5 * cos(2 * WICK_PI * (double)i / (double)shape.fft));
  for (int64_t bin = 0; bin < shape.bins; bin++) {
    if (!make_filter(&shape, bin, arena, &self->filters[bin])) return false;
  }
  return true;
}

// A frame is centred on its hop, and the samples are mirrored at both ends.
static void load_frame(const wick_mel *self, const float *samples, int64_t frame, float *column) {
  const wick_feature_shape *shape = &self->shape;
  int64_t first = frame * shape->hop - shape->fft / 2, last = shape->frames * shape->hop - 1;
  for (int64_t i = 0; i < shape->fft; i++) {
    int64_t at = first + i < 0 ? -first - i : first + i > last ? 2 * last - first - i : first + i;
    column[i * COLUMNS] = samples[at] * self->window[i];
  }
}

// With z the transform of a + ib, that of a is (z[k] + conj(z[-k])) / 2, and that of b has the
// difference in place of the sum.
static void find_powers(const wick_mel *self, wick_planes z) {
  int64_t length = self->shape.fft;
  for (int64_t k = 0; k <= length / 2; k++) {
    const float *re = (float *)z.re + k * COLUMNS, *im = (float *)z.im + k * COLUMNS;
    int64_t mirror = ((length - k) % length - k) * COLUMNS;
    float *restrict powers = self->powers + k * GROUP;
    for (int64_t c = 0; c < COLUMNS; c++) {
      float a_re = re[c] + re[mirror + c], a_im = im[c] - im[mirror + c];
      float b_re = re[c] - re[mirror + c], b_im = im[c] + im[mirror + c];
      powers[c] = (a_re * a_re + a_im * a_im) / 4;
      powers[COLUMNS + c] = (b_re * b_re + b_im * b_im) / 4;
    }
  }
}

static float feature_of(float power) {
  return logf(power > LEAST_POWER ? power : LEAST_POWER) * (float)(0.25 / log(10)) + 1;
}

static void analyze_group(const wick_mel *self, const float *samples, int64_t first, int64_t count,
                          float *features) {
  int64_t plane = self->transform.padded * COLUMNS, bins = self->shape.bins;
  float *planes = self->planes;
  if (count < GROUP) memset(planes, 0, (size_t)(2 * plane) * sizeof *planes);
  for (int64_t i = 0; i < count; i++)
    load_frame(self, samples, first + i, planes + i / COLUMNS * plane + i % COLUMNS);
  find_powers(self,
              wick_transform_run(&self->transform, COLUMNS, (wick_planes){planes, planes + plane},
                                 (wick_planes){planes + 2 * plane, planes + 3 * plane}));
  for (int64_t bin = 0; bin < bins; bin++) {
    const wick_mel_filter *filter = &self->filters[bin];
    float sums[GROUP] = {0};
    for (int64_t k = 0; k < filter->count; k++) {
      const float *powers = self->powers + (filter->first + k) * GROUP;
      for (int i = 0; i < GROUP; i++) sums[i] += filter->weights[k] * powers[i];
    }
    for (int64_t i = 0; i < count; i++) features[(first + i) * bins + bin] = feature_of(sums[i]);
  }
}

static void analyze(const wick_mel *self, const float *samples, int64_t count, float *features) {
  const wick_feature_shape *shape = &self->shape;
  int64_t heard = wick_min(wick_ceil_div(count + shape->fft / 2, shape->hop), shape->frames);
  for (int64_t first = 0; first < heard; first += GROUP)
    analyze_group(self, samples, first, wick_min(GROUP, heard - first), features);
  for (int64_t i = heard * shape->bins; i < shape->frames * shape->bins; i++)
    features[i] = feature_of(0);
}

static bool is_floats(const wick_value *value) {
  return value->kind == WICK_KIND_TENSOR && wick_dtype_is_float(value->dtype) && value->rank > 0;
}

static wick_status run_model(const wick_mel *self, const float *samples, float *features,
                             wick_error *error) {
  const wick_feature_shape *shape = &self->shape;
  const wick_value *declared = self->method->inputs;
  int64_t sizes[] = {1, shape->frames * shape->hop};
  wick_value input = {.dtype = declared->dtype,
                      .rank = declared->rank,
                      .sizes = sizes + 2 - declared->rank,
                      .data = self->input};
  wick_convert(wick_dense_row(input.data, input.dtype), wick_dense_row(samples, WICK_FLOAT32),
               sizes[1]);
  WICK_TRY(wick_session_run(self->session, self->method->name, &input, 1, NULL, 0, error));
  const wick_value *output = wick_session_output(self->session, 0);
  size_t last = output->rank - 1;
  WICK_CHECK(error,
             output->sizes[last] == shape->frames && output->sizes[last - 1] == shape->bins &&
                 (last == 1 || output->sizes[0] == 1),
             WICK_BAD_ARGUMENT,
             "it gives %" PRId64 " bins of %" PRId64 " frames, but the encoder takes %" PRId64
             " of %" PRId64,
             output->sizes[last - 1], output->sizes[last], shape->bins, shape->frames);
  for (int64_t bin = 0; bin < shape->bins; bin++) {
    wick_row from = wick_dense_row(output->data, output->dtype);
    wick_row to = {features + bin, shape->bins * (int64_t)sizeof *features, WICK_FLOAT32};
    from.data = (char *)from.data + bin * output->strides[last - 1] * from.stride_bytes;
    from.stride_bytes *= output->strides[last];
    wick_convert(to, from, shape->frames);
  }
  for (int64_t i = 0; i < shape->frames * shape->bins; i++)
    WICK_CHECK(error, isfinite(features[i]), WICK_BAD_ARGUMENT, "it gives %g", features[i]);
  return WICK_OK;
}

wick_status wick_mel_open_model(wick_mel *self, wick_feature_shape shape, const wick_model *model,
                                const wick_options *options, wick_arena *arena, wick_error *error) {
  *self = (wick_mel){.shape = shape};
  const wick_method *method = wick_method_named(model, "forward");
  WICK_CHECK(error,
             method && method->input_count == 1 && is_floats(method->inputs) &&
                 method->inputs->rank <= 2 && method->output_count > 0 &&
                 is_floats(method->outputs) && method->outputs->rank / 2 == 1,
             WICK_UNSUPPORTED,
             "the mel model has no method forward from [samples] to [1, bins, frames]");
  int64_t most = method->inputs->sizes[method->inputs->rank - 1], needed = shape.frames * shape.hop;
  WICK_CHECK(error, most >= needed, WICK_UNSUPPORTED,
             "the mel model takes at most %" PRId64 " samples, but a window has %" PRId64
             "; export it without streaming",
             most, needed);
  self->method = method;
  self->input = wick_arena_data(arena, needed * wick_dtypes[method->inputs->dtype].size);
  WICK_CHECK_MEMORY(error, self->input);
  return wick_session_open(model, options, &self->session, error);
}

wick_status wick_mel_run(wick_mel *self, const float *samples, int64_t count, float *features,
                         wick_error *error) {
  if (!self->session) {
    analyze(self, samples, count, features);
    return WICK_OK;
  }
  wick_status status = run_model(self, samples, features, error);
  if (status != WICK_OK) wick_error_prefix(error, "the mel model");
  return status;
}
