#include "kernels/micro/table.h"

#include <string.h>

static uint32_t random_state;

int32_t micro_between(int32_t low, int32_t high) {
  random_state = random_state * 747796405u + 2891336453u;
  uint32_t bits = (random_state ^ random_state >> 15) * 277803737u;
  return (int32_t)(low + (int64_t)(bits * (uint64_t)((int64_t)high - low + 1) >> 32));
}

bool micro_one_in(int32_t times) { return micro_between(1, times) == 1; }

enum { GUARD_BYTES = 32, GUARD = 0xA5, MOST_BLOCKS = 32 };
static _Alignas(16) uint8_t memory[1 << 20];
static size_t used, guards[2 * MOST_BLOCKS], guard_count;

static void put_guard(void) {
  guards[guard_count++] = used;
  memset(memory + used, GUARD, GUARD_BYTES);
  used += GUARD_BYTES;
}

void *micro_new(size_t bytes, size_t alignment) {
  used = (used + 15) / 16 * 16 + alignment % 16;
  put_guard();
  uint8_t *block = memory + used;
  for (size_t i = 0; i < bytes; i++) block[i] = (uint8_t)micro_between(0, 255);
  used += bytes;
  put_guard();
  return block;
}

static bool guards_hold(void) {
  bool hold = true;
  for (size_t i = 0; i < guard_count * GUARD_BYTES; i++)
    hold &= memory[guards[i / GUARD_BYTES] + i % GUARD_BYTES] == GUARD;
  used = guard_count = 0;
  return hold;
}

typedef struct named {
  const char *name;
  wick_micro_fn *kernel;
  wick_epilogue_fn *epilogue;
  unsigned targets;  // a bit for each that should choose it at times
  unsigned tried;
} named;

enum {
  PORTABLE = 1 << WICK_MICRO_PORTABLE,
  DSP = 1 << WICK_MICRO_DSP,
  HELIUM = 1 << WICK_MICRO_HELIUM
};
enum { ALL = PORTABLE | DSP | HELIUM };
#define KERNEL(name, targets) \
  { "wick_" #name, wick_##name, NULL, targets, 0 }
#define EPILOGUE(name, targets) \
  { "wick_epilogue_" #name, NULL, wick_epilogue_##name, targets, 0 }

static named functions[] = {
    KERNEL(s8_conv, ALL),
    KERNEL(s8_depthwise, ALL),
    KERNEL(s8_transposed_conv, ALL),
    KERNEL(f32_conv, PORTABLE | DSP),
    KERNEL(f32_conv_depthwise, ALL),
    KERNEL(s8_max_pool, ALL),
    KERNEL(s8_average_pool, ALL),
    KERNEL(s8_softmax, ALL),
    KERNEL(s8_add, ALL),
    KERNEL(s8_multiply, ALL),
    KERNEL(s8_lookup, ALL),
    KERNEL(int_divide, ALL),
    KERNEL(int_quantize, ALL),
    KERNEL(int_dequantize, ALL),
    EPILOGUE(fixed, ALL),
    EPILOGUE(scaled, ALL),
#if WICK_HAS_DSP
    KERNEL(s8_conv_dsp, DSP),
    KERNEL(s8_depthwise_dsp, DSP),
    KERNEL(s8_linear_dsp, DSP),
    KERNEL(s8_add_tables, DSP | HELIUM),
    EPILOGUE(quick_dsp, DSP),
#endif
#if WICK_HAS_HELIUM_FLOAT
    KERNEL(s8_conv_helium, HELIUM),
    KERNEL(s8_depthwise_helium, HELIUM),
    KERNEL(s8_linear_helium, HELIUM),
    KERNEL(f32_conv_helium, HELIUM),
    EPILOGUE(quick_helium, HELIUM),
    EPILOGUE(scaled_helium, HELIUM),
#endif
};
enum { FUNCTION_COUNT = sizeof functions / sizeof functions[0] };

static named find(const char *name, wick_micro_target target) {
  for (int i = 0; name && i < FUNCTION_COUNT; i++) {
    if (strcmp(functions[i].name, name) != 0) continue;
    functions[i].tried |= 1u << target;
    return functions[i];
  }
  return (named){.name = NULL};
}

const char *micro_untried(wick_micro_target target) {
  for (int i = 0; i < FUNCTION_COUNT; i++) {
    if ((functions[i].targets & ~functions[i].tried) >> target & 1) return functions[i].name;
  }
  return NULL;
}

micro_ready micro_prepare(const wick_micro_spec *spec, wick_micro_target target) {
  micro_ready ready = {.choice = wick_micro_choose(spec, target)};
  void *weights = micro_new(ready.choice.weight_bytes, 4);
  void *constants = micro_new(ready.choice.constant_bytes, 4);
  wick_micro_pack(spec, target, weights, constants);
  ready.choice.layer.weights = ready.choice.weight_bytes ? weights : NULL;
  ready.choice.layer.constants = constants;
  ready.choice.layer.epilogue = find(ready.choice.epilogue, target).epilogue;
  ready.kernel = find(ready.choice.kernel, target).kernel;
  ready.scratch = micro_new(ready.choice.scratch_bytes, 16);
  return ready;
}

void micro_run_bands(const micro_ready *ready, int32_t out_height, size_t item_bytes,
                     const void *input, const void *other, void *output) {
  const wick_micro_window *window = &ready->choice.layer.window;
  size_t line = (size_t)window->in_width * window->in_channels * item_bytes;
  size_t out_line = (size_t)window->out_width * window->out_channels * item_bytes;
  uint8_t *rows = micro_new(line * window->in_height, item_bytes);
  wick_band band = {.input = rows, .other = other, .scratch = ready->scratch};
  if (ready->choice.is_in_place && out_height == window->in_height && micro_one_in(2)) {
    band.output = memcpy(rows, input, line * window->in_height);
    band.row_count = out_height;
    ready->kernel(&ready->choice.layer, &band);
    memcpy(output, rows, out_line * (size_t)out_height);
    return;
  }
  for (; band.first_row < out_height; band.first_row += band.row_count) {
    band.row_count = micro_between(1, out_height - band.first_row);
    int32_t top = band.first_row * window->stride_y - window->pad_top;
    int32_t end = top + (band.row_count - 1) * window->stride_y +
                  (window->filter_height - 1) * window->dilation_y + 1;
    band.input_row = micro_clamp(top, 0, window->in_height);
    end = micro_clamp(end, band.input_row, window->in_height);
    if (ready->kernel == wick_s8_transposed_conv) band.input_row = 0, end = window->in_height;
    memset(rows, 0x7F, line * window->in_height);
    memcpy(rows, (const char *)input + line * (size_t)band.input_row,
           line * (size_t)(end - band.input_row));
    band.output = (char *)output + out_line * (size_t)band.first_row;
    ready->kernel(&ready->choice.layer, &band);
  }
}

int32_t micro_wanted_scale(int32_t x, wick_fixed_factor factor) {
  const int64_t one = (int64_t)1 << 31;
  if (factor.shift > 0) x = (int32_t)((uint32_t)x << factor.shift);
  int64_t product = (int64_t)x * factor.multiplier + one / 2;
  int64_t high = product / one - (product % one < 0);
  int64_t divisor = (int64_t)1 << micro_max(-factor.shift, 0), twice_rest = high % divisor * 2;
  return (int32_t)(high / divisor + (twice_rest >= divisor) - (twice_rest <= -divisor));
}

int32_t micro_wanted_q8(int32_t x, wick_fixed_factor factor, const wick_micro_spec *spec) {
  int64_t q = (int64_t)micro_wanted_scale(x, factor) + spec->output_zero;
  return q < spec->min ? spec->min : q > spec->max ? spec->max : (int32_t)q;
}

void micro_draw_q8(wick_micro_spec *spec) {
  spec->input_zero = micro_one_in(3) ? INT8_MIN : micro_between(INT8_MIN, INT8_MAX);
  spec->other_zero = micro_between(INT8_MIN, INT8_MAX);
  spec->output_zero = micro_one_in(3) ? INT8_MIN : micro_between(INT8_MIN, INT8_MAX);
  spec->min =
      micro_one_in(4) ? micro_max(spec->output_zero - micro_between(0, 2), INT8_MIN) : INT8_MIN;
  spec->max = micro_one_in(4) ? micro_between(spec->min, INT8_MAX) : INT8_MAX;
}

#define LISTED(name, rounds) \
  { #name, name, rounds }

micro_failure micro_table_run(wick_micro_target target) {
  static const struct {
    const char *name;
    micro_case_fn *run;
    int rounds;
  } tests[] = {LISTED(int8_layers_are_exact, 700), LISTED(float_layers_are_exact, 80),
               LISTED(pools_are_exact, 100),       LISTED(pairs_are_exact, 200),
               LISTED(conversions_are_exact, 60),  LISTED(softmax_is_close, 40)};
  for (size_t i = 0; i < sizeof tests / sizeof tests[0]; i++) {
    for (int round = 0; round < tests[i].rounds; round++) {
      random_state = (uint32_t)round * 2654435761u;
      int line = tests[i].run(target);
      if (!guards_hold()) return (micro_failure){"the guards", round, __LINE__};
      if (line) return (micro_failure){tests[i].name, round, line};
    }
  }
  return (micro_failure){.test = NULL};
}
