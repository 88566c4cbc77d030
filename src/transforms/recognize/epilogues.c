// What follows a layer moves into it: batch norm and other constant factors and terms into its
// weights, and a residual, a clamp, an activation and a cast to a half type into the loop that
// stores its result. Each is left where moving it would round what eager gets exactly.
#include <math.h>

#include "transforms/recognize/coarse_weights.h"
#include "transforms/recognize/layers.h"
#include "transforms/recognize/route.h"
#include "transforms/rewrites.h"
#include "transforms/symbols.h"

// A term this large rounds the sum that it is added to, perhaps on purpose, so nothing moves past
// it.
#define LARGE_TERM 128

// The same for a half result, which is rounded only as it is stored. Such a term stays outside.
#define LARGE_HALF_TERM 16

// Weights times factors beyond this, or all below its inverse, may leave the range of float32.
#define EXTREME_FACTOR 0x1p40

// In the order in which a layer applies them. It can take one only if it has no later one yet.
typedef enum stage { STAGE_AFFINE, STAGE_RESIDUAL, STAGE_CLAMP, STAGE_FUNCTION } stage;

static stage last_stage(const wick_graph *graph, const wick_node *layer) {
  const wick_layer_params *params = layer->step.attributes;
  if (params->function != WICK_UNARY_NONE) return STAGE_FUNCTION;
  if (params->epilogue.min != -INFINITY || params->epilogue.max != INFINITY) return STAGE_CLAMP;
  bool has_residual = wick_node_arg(graph, layer, WICK_LAYER_RESIDUAL)->operand.kind != WICK_NONE;
  return has_residual ? STAGE_RESIDUAL : STAGE_AFFINE;
}

static bool find_route(const wick_graph *graph, const wick_node *node, int arg, stage wanted,
                       wick_route *found) {
  if (!wick_are_like_floats(wick_node_arg(graph, node, arg), wick_node_out(graph, node, 0)) ||
      !wick_route_find(graph, node, arg, found))
    return false;
  stage last = last_stage(graph, found->layer);
  return last < wanted || last == STAGE_AFFINE;
}

// Where the layer's channels stand at the end of the route, or -1 if a reshape mixes them up.
static int channel_dim(const wick_graph *graph, const wick_route *route) {
  const wick_tensor *from = wick_ir_tensor(wick_node_out(graph, route->layer, 0));
  int dim = route->layer->step.op == &wick_op_linear_layer ? from->rank - 1 : 1;
  for (int i = route->view_count - 1; i >= 0 && dim >= 0; i--) {
    const wick_ir_value *out = wick_node_out(graph, route->views[i], 0);
    const wick_tensor *to = wick_ir_tensor(out);
    int order[WICK_MAX_RANK], moved = -1;
    bool is_permute = route->views[i]->step.op == &wick_op_permute;
    if (is_permute) wick_permute_order(graph, route->views[i], order);
    wick_tensor before = *from, after = *to;
    wick_tensor_lay_out(&before, NULL);
    wick_tensor_lay_out(&after, NULL);
    for (int d = 0; d < to->rank; d++) {
      if (is_permute
              ? order[d] == dim
              : after.sizes[d] == before.sizes[dim] && after.strides[d] == before.strides[dim])
        moved = d;
    }
    // Bounds say nothing of a run's strides, but the last dimension's is always 1.
    if (out->is_dynamic && route->views[i]->step.op == &wick_op_view &&
        !(dim == from->rank - 1 && moved == to->rank - 1 && wick_size_is_fixed(out, -1)))
      return -1;
    dim = moved;
    from = to;
  }
  return dim;
}

// Of a vector, or 0 for None.
static double largest_magnitude(const wick_ir_value *vector) {
  const wick_tensor *t = wick_operand_tensor(&vector->operand);
  double largest = 0;
  for (int64_t i = 0; t && i < t->sizes[0]; i++)
    largest = fmax(largest, fabs(wick_load_real(t, i * t->strides[0])));
  return largest;
}

// `shift` may be NULL.
static bool can_scale(const wick_graph *graph, const wick_node *layer, const wick_ir_value *scale,
                      const wick_ir_value *shift) {
  const wick_ir_value *bias = wick_node_arg(graph, layer, WICK_LAYER_BIAS),
                      *factors[] = {scale, wick_node_arg(graph, layer, WICK_LAYER_SCALE)};
  for (int i = 0; i < 2; i++) {
    double largest = largest_magnitude(factors[i]);
    if (largest > EXTREME_FACTOR || (largest > 0 && largest < 1 / EXTREME_FACTOR)) return false;
  }
  double term = wick_is_f32(bias) ? largest_magnitude(bias) : 0;
  return term == 0 || fmax(term, shift ? largest_magnitude(shift) : 0) < LARGE_TERM;
}

// Eager's batch norm rounds anyway, so a few coarse filters among trained ones do not stop it.
static bool fuse_batch_norm(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_ir_value *scale = NULL, *shift = NULL;
  if (!wick_is_constant_batch_norm(graph, node) ||
      !find_route(graph, node, 0, STAGE_AFFINE, route) || channel_dim(graph, route) != 1)
    return false;
  wick_filter_census filters = wick_count_filters(graph, route->layer);
  return filters.coarse <= filters.fine &&
         wick_batch_norm_constants(graph, node, 1, &scale, &shift) &&
         can_scale(graph, route->layer, scale, shift) &&
         wick_route_fold_affine(graph, route, scale, shift);
}

static bool fuse_constant(wick_graph *graph, const wick_node *node, int side, wick_route *route) {
  bool is_product = node->step.op == &wick_op_mul;
  if (!is_product && !wick_is_plain_sum(graph, node)) return false;
  wick_ir_value *constant = wick_node_arg(graph, node, 1 - side);
  if (!constant->is_constant || !find_route(graph, node, side, STAGE_AFFINE, route)) return false;
  double number = 0;
  bool is_number = wick_constant_number(constant, &number);
  // A lone number fits whatever the route does to the channels.
  const wick_tensor *result =
      wick_ir_tensor(is_number ? wick_node_out(graph, route->layer, 0) : route->end);
  int dim = channel_dim(graph, is_number ? &(wick_route){.layer = route->layer} : route);
  if (is_number) constant = wick_graph_real(graph, number);
  wick_ir_value *vector = dim < 0 ? NULL : wick_as_channel_vector(graph, constant, result, dim);
  if (!vector) return false;
  if (is_product) {
    return wick_count_filters(graph, route->layer).coarse == 0 &&
           can_scale(graph, route->layer, vector, NULL) &&
           wick_route_fold_affine(graph, route, vector, NULL);
  }
  if (!wick_is_f32(route->end) && largest_magnitude(vector) >= LARGE_HALF_TERM) return false;
  // Two terms are never summed first: that would undo x + 12582912 - 12582912.
  return largest_magnitude(wick_node_arg(graph, route->layer, WICK_LAYER_BIAS)) == 0 &&
         wick_route_fold_affine(graph, route, NULL, vector);
}

static bool fuse_residual(wick_graph *graph, const wick_node *node, int side, wick_route *route) {
  if (!wick_is_plain_sum(graph, node) || !find_route(graph, node, side, STAGE_RESIDUAL, route))
    return false;
  wick_ir_value *residual = wick_node_arg(graph, node, 1 - side);
  const wick_tensor *result = wick_ir_tensor(route->end);
  if (!wick_are_like_floats(residual, route->end)) return false;
  if (!residual->is_dynamic && !route->end->is_dynamic &&
      wick_numel(wick_ir_tensor(residual)) == wick_numel(result) &&
      route->layer->step.op == &wick_op_linear_layer)
    residual = wick_graph_reshape(graph, residual, result);  // it lacks only leading ones
  return residual && wick_route_add_residual(graph, route, residual);
}

static bool fuse_clamp(wick_graph *graph, const wick_node *node, wick_route *route) {
  double min = 0, max = 0;
  if (!wick_clamp_bounds(graph, node, &min, &max) ||
      !find_route(graph, node, 0, STAGE_CLAMP, route))
    return false;
  route->params->epilogue.min = (float)min;
  route->params->epilogue.max = (float)max;
  return true;
}

static bool fuse_function(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_unary function = wick_constant_function(graph, node);
  if (function == WICK_UNARY_NONE || !find_route(graph, node, 0, STAGE_FUNCTION, route))
    return false;
  route->params->function = function;
  return true;
}

static bool fuse_leak(wick_graph *graph, const wick_node *node, wick_route *route) {
  if (node->step.op != &wick_op_leaky_relu && node->step.op != &wick_op_prelu) return false;
  wick_ir_value *given = wick_node_arg(graph, node, 1);
  if (!given->is_constant || !find_route(graph, node, 0, STAGE_FUNCTION, route)) return false;
  double slope = 0;
  if (wick_constant_number(given, &slope)) {
    route->params->slope = (float)slope;
  } else {
    int dim = channel_dim(graph, route);
    wick_ir_value *slopes =
        dim < 0 ? NULL : wick_as_channel_vector(graph, given, wick_ir_tensor(route->end), dim);
    if (!slopes) return false;
    wick_graph_set_arg(graph, route->layer, WICK_LAYER_SLOPES, slopes);
  }
  route->params->function = WICK_UNARY_LEAKY_RELU;
  return true;
}

// A residual has the result's dtype, so it must be a cast of that.
static bool fuse_narrowing(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_ir_value *out = wick_node_out(graph, node, 0);
  if (wick_skip_narrowing(graph, out) == out || !wick_route_find(graph, node, 0, route) ||
      wick_is_integer_layer(route->params))
    return false;
  wick_ir_value *residual =
      wick_skip_widening(graph, wick_node_arg(graph, route->layer, WICK_LAYER_RESIDUAL));
  if (residual->operand.kind != WICK_NONE && !wick_are_like_floats(residual, out)) return false;
  wick_graph_set_arg(graph, route->layer, WICK_LAYER_RESIDUAL, residual);
  return wick_route_set_output(graph, route, wick_ir_tensor(out)->dtype);
}

wick_ir_value *wick_fuse_epilogues(wick_graph *graph, wick_node *node) {
  wick_route route;
  bool fuses = fuse_batch_norm(graph, node, &route) || fuse_constant(graph, node, 0, &route) ||
               fuse_constant(graph, node, 1, &route) || fuse_residual(graph, node, 0, &route) ||
               fuse_residual(graph, node, 1, &route) || fuse_clamp(graph, node, &route) ||
               fuse_function(graph, node, &route) || fuse_leak(graph, node, &route) ||
               fuse_narrowing(graph, node, &route);
  return fuses ? route.end : NULL;
}
