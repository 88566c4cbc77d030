// torchvision's nms goes through the boxes by falling score, and gives the indices of those that
// overlap no earlier kept one by more than the threshold. A box is x1, y1, x2 and y2.

#include "ops/nn/stencil.h"
#include "ops/ops.h"
#include "ops/order/keys.h"

enum { BOXES, SCORES, THRESHOLD };

typedef struct kept_box {
  double low[2], high[2], area;
  int64_t index;
} kept_box;

static double area_of(wick_dtype dtype, double width, double height) {
  return wick_in_precision(dtype,
                           wick_in_precision(dtype, width) * wick_in_precision(dtype, height));
}

static kept_box read_box(const wick_tensor *boxes, int64_t index) {
  kept_box box = {.index = index};
  for (int i = 0; i < 4; i++) {
    (i < 2 ? box.low : box.high)[i % 2] =
        wick_load_real(boxes, index * boxes->strides[0] + i * boxes->strides[1]);
  }
  box.area = area_of(boxes->dtype, box.high[0] - box.low[0], box.high[1] - box.low[1]);
  return box;
}

static bool overlaps(wick_dtype dtype, const kept_box *a, const kept_box *b, double threshold) {
  double sides[2];
  for (int i = 0; i < 2; i++) {
    double side = (a->high[i] < b->high[i] ? a->high[i] : b->high[i]) -
                  (a->low[i] > b->low[i] ? a->low[i] : b->low[i]);
    sides[i] = side > 0 ? side : 0;
  }
  if (sides[0] * sides[1] == 0 && threshold >= 0) return false;
  double shared = area_of(dtype, sides[0], sides[1]);
  double either = wick_in_precision(dtype, wick_in_precision(dtype, a->area + b->area) - shared);
  return wick_in_precision(dtype, shared / either) > threshold;
}

static int64_t nms_scratch(const wick_call *call) {
  return wick_size_mul(wick_numel(wick_arg_tensor(call, SCORES)),
                       sizeof(kept_box) + sizeof(wick_ranked));
}

// They follow the ranking of the scores, in the room that its sort no longer needs.
static kept_box *kept_boxes(const wick_call *call) {
  return (kept_box *)((wick_ranked *)call->scratch + wick_arg_tensor(call, SCORES)->sizes[0]);
}

// Lists the kept boxes, and counts them.
static int64_t suppress(const wick_call *call) {
  const wick_tensor *boxes = wick_arg_tensor(call, BOXES), *scores = wick_arg_tensor(call, SCORES);
  double threshold = wick_arg_real(call, THRESHOLD);
  int64_t count = 0;
  wick_ranked *ranking = call->scratch;
  kept_box *kept = kept_boxes(call);
  wick_rank(call->cpu->isa, scores, scores->dtype, scores->sizes[0], true, ranking);
  for (int64_t i = 0; i < scores->sizes[0]; i++) {
    kept[count] = read_box(boxes, ranking[i].index);
    int64_t rival = 0;
    while (rival < count && !overlaps(boxes->dtype, &kept[rival], &kept[count], threshold)) rival++;
    count += rival == count;
  }
  return count;
}

static wick_status nms_shape(const wick_call *call) {
  const wick_tensor *boxes = wick_arg_tensor(call, BOXES), *scores = wick_arg_tensor(call, SCORES);
  WICK_TRY(wick_require_dtype(call, boxes->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_same_dtype(call, boxes, scores, "the list of scores"));
  WICK_REQUIRE(call,
               boxes->rank == 2 && boxes->sizes[1] == 4 && scores->rank == 1 &&
                   scores->sizes[0] == boxes->sizes[0],
               "the boxes and scores have shapes %s and %s, but need [N, 4] and [N]",
               wick_shape(boxes).text, wick_shape(scores).text);
  int64_t count = scores->sizes[0] ? suppress(call) : 0;
  *wick_out(call, 0) = (wick_tensor){.dtype = WICK_INT64, .rank = 1, .sizes = {count}};
  return WICK_OK;
}

static wick_status nms_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  const kept_box *kept = kept_boxes(call);
  int64_t count = wick_min(suppress(call), out->sizes[0]);
  for (int64_t i = 0; i < count; i++) ((int64_t *)out->data)[i] = kept[i].index;
  return WICK_OK;
}

const wick_op wick_op_nms = {.names = {"torchvision::nms.out"},
                             .signature = "TTF",
                             .shape_reads = 1 << BOXES | 1 << SCORES,
                             .shape_scratch_size = nms_scratch,
                             .shape = nms_shape,
                             .scratch_size = nms_scratch,
                             .run = nms_run};
