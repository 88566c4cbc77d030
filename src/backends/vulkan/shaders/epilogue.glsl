// Finishes a layer's sums and stores them: see kernels/epilogue.h. It takes bindings 0 to 2, with
// the result as `y`, and the constants from 44 on.
#include "unary.glsl"

layout(constant_id = 44) const uint OUTPUT_DTYPE = FLOAT32;
layout(constant_id = 45) const uint FUNCTION = UNARY_NONE;
layout(constant_id = 46) const bool HAS_CHANNELS = false;
layout(constant_id = 47) const bool STORES_QUADS = false;

// As wick_vk_epilogue. It comes first in a uniform block.
struct epilogue {
  int y, y_row, residual, residual_row, residual_column, has_residual, columns;
  int channel;  // of column 0
  float low, high, scale, residual_scale;
};

OUTPUT(0, y)
INPUT(1, residual)
INPUT(2, channels)

// A quad of each for four channels, in turn.
const int SCALES = 0, BIASES = 4, SLOPES = 8;
int channel_index(int channel) { return (channel >> 2) * 12 + (channel & 3); }

// `column` is less than `columns`.
void finish(epilogue e, int row, int column, float sum) {
  int at = channel_index(e.channel + column);
  precise float value = HAS_CHANNELS ? fma(sum, channels_float(FLOAT32, at + SCALES),
                                           channels_float(FLOAT32, at + BIASES))
                                     : sum * e.scale;
  if (e.has_residual != 0) {
    int from = e.residual + row * e.residual_row + column * e.residual_column;
    value += residual_float(OUTPUT_DTYPE, from) * e.residual_scale;
  }
  float slope = FUNCTION == UNARY_LEAKY_RELU ? channels_float(FLOAT32, at + SLOPES) : 0;
  y_store(OUTPUT_DTYPE, e.y + row * e.y_row + column,
          unary(FUNCTION, clamp_or_nan(value, e.low, e.high), slope));
}

// Four columns from a multiple of 4. Those from `columns` on are skipped.
void finish(epilogue e, int row, int column, vec4 sums) {
  if (column >= e.columns) return;
  if (!STORES_QUADS) {
    [[dont_unroll]] for (int i = 0; i < min(e.columns - column, 4); i++)
      finish(e, row, column + i, sums[i]);
    return;
  }
  int at = channel_index(e.channel + column);
  precise vec4 values = HAS_CHANNELS ? fma(sums, channels_vec4(FLOAT32, at + SCALES),
                                           channels_vec4(FLOAT32, at + BIASES))
                                     : sums * e.scale;
  if (e.has_residual != 0) {
    int from = e.residual + row * e.residual_row + column;
    values += residual_vec4(OUTPUT_DTYPE, from) * e.residual_scale;
  }
  vec4 slopes = FUNCTION == UNARY_LEAKY_RELU ? channels_vec4(FLOAT32, at + SLOPES) : vec4(0);
  y_store_vec4(OUTPUT_DTYPE, e.y + row * e.y_row + column,
               unary(FUNCTION, clamp_or_nan(values, e.low, e.high), slopes));
}
