// Builds a program for a stack machine that computes each element of a tensor: shaders/map.glsl.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_MAP_H
#define WICK_BACKENDS_VULKAN_KERNELS_MAP_H

#include "backends/vulkan/kernels/operand.h"
#include "ops/fused/elementwise.h"
#include "ops/map/vector.h"

typedef enum wick_vk_input_kind {
  WICK_VK_NUMBER = 1,
  WICK_VK_POSITION,  // an element's offset by the tensor's strides, which names no memory
  WICK_VK_TENSOR,
} wick_vk_input_kind;

typedef struct wick_vk_input {
  wick_vk_input_kind kind;
  wick_vk_operand operand;
  int32_t number[2];  // a float or an int64
} wick_vk_input;

// Starts as zeros, but for `is_whole`.
typedef struct wick_vk_map {
  bool is_whole;    // it computes in int64, and else in float32
  bool is_refused;  // it lacks an operation or a dtype
  bool divides, calls_libm;
  int length, input_count;
  uint32_t program[WICK_EXPRESSION_LENGTH];
  float bounds[WICK_EXPRESSION_LENGTH][2];
  wick_vk_input inputs[WICK_MAP_INPUTS];
} wick_vk_map;

// Each adds an input, which broadcasts to the result, and gives its index. There is room for
// WICK_MAP_INPUTS, or for four in a program of integers. A scalar is cast to `dtype` first.
int wick_vk_map_input(wick_vk_map *self, wick_vk_operand operand);
int wick_vk_map_scalar(wick_vk_map *self, const wick_operand *scalar, wick_dtype dtype);
int wick_vk_map_position(wick_vk_map *self, const wick_tensor *steps);

// Each adds one of up to WICK_EXPRESSION_LENGTH instructions.
void wick_vk_map_push(wick_vk_map *self, int input);
void wick_vk_map_apply(wick_vk_map *self, const wick_op *op, int operands);
void wick_vk_map_unary(wick_vk_map *self, wick_unary function, float min, float max);

// Has the last instruction cast its result.
void wick_vk_map_cast(wick_vk_map *self, wick_dtype dtype);

// Add an input and push it.
void wick_vk_map_push_tensor(wick_vk_map *self, const wick_tensor *tensor);
void wick_vk_map_push_real(wick_vk_map *self, double number);
void wick_vk_map_push_int(wick_vk_map *self, int64_t number);

bool wick_vk_map_emit(wick_vk_encoder *encoder, const wick_vk_map *self, const wick_tensor *out);

#endif
