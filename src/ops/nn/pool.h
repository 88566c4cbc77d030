// The iterator behind max and average pooling. It reads a call's first argument, and writes its
// first output and, if there is a second, the index of each maximum in its plane.
#ifndef WICK_OPS_NN_POOL_H
#define WICK_OPS_NN_POOL_H

#include "ops/nn/window.h"

typedef struct wick_pooling wick_pooling;
struct wick_pooling {
  const wick_call *call;
  wick_window window;
  bool is_max;
  bool indexes_window;  // an index counts down the columns of the window, not along the plane
  bool counts_padding;  // in an average
  int64_t divisor;      // 0 for the number of taps

  // Where a window lies along one axis, if it does not slide. `plane` counts images and channels.
  wick_taps (*place)(const wick_pooling *pooling, int axis, int64_t position, int64_t plane);
  bool varies_by_plane;
};

// Checks the input's dtype and shape for `rank` axes.
wick_status wick_pool_check(const wick_call *call, int rank, uint32_t dtypes);

// Sets the last sizes of `t` to those of the result.
void wick_pool_set_sizes(const wick_pooling *pooling, wick_tensor *t);

// These describe a call whose window slides, and one that pools to a given size.
wick_status wick_pool_read_sliding(const wick_call *call, wick_pooling *pooling);
wick_status wick_pool_read_adaptive(const wick_call *call, wick_pooling *pooling);

// Adaptive pooling of a call's checked input to these sizes.
wick_pooling wick_pool_adapt(const wick_call *call, int rank, const int64_t sizes[3]);

// Checks that a gradient has the shape of what the pooling gives.
wick_status wick_pool_check_gradient(const wick_call *call, const wick_tensor *gradient,
                                     const wick_tensor *pooled);

WICK_INLINE wick_taps wick_pool_taps(const wick_pooling *pooling, int axis, int64_t position,
                                     int64_t plane) {
  return pooling->place ? pooling->place(pooling, axis, position, plane)
                        : wick_axis_taps(&pooling->window.axes[axis], position);
}

// Remembers where `place` has put the first windows of a line. `plane` starts as -1.
typedef struct wick_line_taps {
  int64_t plane, known;
  wick_taps at[WICK_DEVICE ? 1 : 256];
} wick_line_taps;

// wick_pool_taps along the last axis.
WICK_INLINE wick_taps wick_pool_column_taps(const wick_pooling *pooling, wick_line_taps *line,
                                            int64_t x, int64_t plane) {
  if (WICK_DEVICE || !pooling->place) return wick_pool_taps(pooling, 2, x, plane);
  if (line->plane < 0 || (pooling->varies_by_plane && line->plane != plane)) line->known = 0;
  line->plane = plane;
  if (x < line->known) return line->at[x];
  wick_taps taps = pooling->place(pooling, 2, x, plane);
  if (x == line->known && x < (int64_t)WICK_COUNT(line->at)) line->at[line->known++] = taps;
  return taps;
}

// Of an average over these taps along each axis.
int64_t wick_pool_divisor(const wick_pooling *pooling, const wick_taps taps[3]);

// The fields of every pooling op.
#define WICK_POOLS .shape = wick_pool_shape, .run = wick_pool_run
wick_status wick_pool_shape(const wick_call *call);
wick_status wick_pool_run(const wick_call *call);

// The fields of an op that pools quantized images (ops/q8/elementwise.h).
#define WICK_POOLS_Q8 .layouts = "L", .writes_part = wick_pool_writes_channels, WICK_POOLS
// The same for images of a half type, which are pooled without casts.
#define WICK_POOLS_HALVES                                                                       \
  .widens = true, .takes_narrow = WICK_DTYPE_BIT(WICK_FLOAT16) | WICK_DTYPE_BIT(WICK_BFLOAT16), \
  WICK_POOLS_Q8
extern const wick_op wick_op_half_adaptive_avg_pool, wick_op_half_avg_pool, wick_op_half_max_pool;
bool wick_pool_writes_channels(const wick_call *call, const wick_tensor *part);

#endif
