#include "backends/vulkan/kernels/map.h"

#include <math.h>
#include <string.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/walk.h"
#include "base/convert.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_elementwise_shader, wick_vk_elementwise_libm_shader,
    wick_vk_integer_shader;

// An operation's number is its place in its list. Those of libm follow the other floats'.
#define OPERATION(name, expression) &wick_op_##name,
#define FORMULA(name) &wick_op_##name,
#define COMPARISON(name, of_nan) &wick_op_##name,
static const wick_op *const float_operations[] = {
#include "backends/vulkan/shaders/float_operations.def"
    NULL};
static const wick_op *const libm_operations[] = {
#include "backends/vulkan/shaders/libm_operations.def"
    NULL};
static const wick_op *const integer_operations[] = {
#include "backends/vulkan/shaders/integer_operations.def"
    NULL};

// As in shaders/map.glsl.
enum { PUSH = 62, UNARY, NO_CAST = 255 };
enum { OPERAND_SHIFT = 8, COUNT_SHIFT = 16, CLAMPS_SHIFT = 18, CAST_SHIFT = 24 };
enum { REPEATED = WICK_VK_TENSOR + 1, VECTOR };
enum { RANK, WIDTH, RESULT, LENGTH, USED, INPUTS = USED + 2, PROGRAM = INPUTS + WICK_MAP_INPUTS };
enum { FLAG_BINDING = 1 + WICK_MAP_INPUTS };
_Static_assert(WICK_COUNT(float_operations) + WICK_COUNT(libm_operations) <= PUSH,
               "operations have a bit each in two words");
_Static_assert(WICK_EXPRESSION_LENGTH == 32 && WICK_EXPRESSION_DEPTH == 6 && WICK_MAP_INPUTS == 8 &&
                   WICK_UNARY_COUNT == 21,
               "shaders/map.glsl and shaders/unary.glsl must follow");

typedef struct map_parameters {
  wick_vk_axes sizes, strides[1 + WICK_MAP_INPUTS];
  int32_t starts[WICK_MAP_INPUTS][4];
  float bounds[WICK_EXPRESSION_LENGTH][2];
  int32_t count, result;
} map_parameters;

static int add_input(wick_vk_map *self, wick_vk_input input) {
  self->inputs[self->input_count] = input;
  return self->input_count++;
}

int wick_vk_map_input(wick_vk_map *self, wick_vk_operand operand) {
  self->is_refused |= !(self->is_whole ? wick_vk_is_whole : wick_vk_is_real)(operand.tensor.dtype);
  return add_input(self, (wick_vk_input){.kind = WICK_VK_TENSOR, .operand = operand});
}

int wick_vk_map_scalar(wick_vk_map *self, const wick_operand *scalar, wick_dtype dtype) {
  wick_tensor given = wick_as_tensor(scalar);
  wick_element cast, wide = {0};
  wick_convert(wick_dense_row(&cast, dtype), wick_dense_row(given.data, given.dtype), 1);
  wick_convert(wick_dense_row(&wide, self->is_whole ? WICK_INT64 : WICK_FLOAT32),
               wick_dense_row(&cast, dtype), 1);
  wick_vk_input input = {.kind = WICK_VK_NUMBER};
  memcpy(input.number, &wide, sizeof input.number);
  return add_input(self, input);
}

int wick_vk_map_position(wick_vk_map *self, const wick_tensor *steps) {
  return add_input(self, (wick_vk_input){.kind = WICK_VK_POSITION, .operand.tensor = *steps});
}

static void add_instruction(wick_vk_map *self, int operation, int operand, int count) {
  self->program[self->length++] =
      (uint32_t)(operation | operand << OPERAND_SHIFT | count << COUNT_SHIFT) | (uint32_t)NO_CAST
                                                                                    << CAST_SHIFT;
}

void wick_vk_map_push(wick_vk_map *self, int input) { add_instruction(self, PUSH, input, 0); }

// Or the list's length.
static int place_in(const wick_op *const *list, const wick_op *op) {
  int place = 0;
  while (list[place] && list[place] != op) place++;
  return place;
}

void wick_vk_map_apply(wick_vk_map *self, const wick_op *op, int operands) {
  const wick_op *const *list = self->is_whole ? integer_operations : float_operations;
  int operation = place_in(list, op);
  bool is_known = list[operation] != NULL;
  if (!is_known && !self->is_whole) {
    int place = place_in(libm_operations, op);
    self->calls_libm = is_known = libm_operations[place] != NULL;
    operation += place;
  }
  self->is_refused |= !is_known;
  self->divides |= self->is_whole && (op->map.failure || op == &wick_op_div);
  add_instruction(self, operation, 0, operands);
}

void wick_vk_map_unary(wick_vk_map *self, wick_unary function, float min, float max) {
  self->bounds[self->length][0] = min;
  self->bounds[self->length][1] = max;
  add_instruction(self, UNARY, (int)function, 1);
  self->program[self->length - 1] |= (uint32_t)(min > -INFINITY || max < INFINITY) << CLAMPS_SHIFT;
}

void wick_vk_map_cast(wick_vk_map *self, wick_dtype dtype) {
  if (dtype == WICK_FLOAT32 || dtype == WICK_INT64) return;
  uint32_t *last = &self->program[self->length - 1];
  *last = (*last & ((1u << CAST_SHIFT) - 1)) | (uint32_t)dtype << CAST_SHIFT;
}

void wick_vk_map_push_tensor(wick_vk_map *self, const wick_tensor *tensor) {
  wick_vk_map_push(self, wick_vk_map_input(self, wick_vk_operand_of(tensor)));
}

void wick_vk_map_push_real(wick_vk_map *self, double number) {
  wick_operand scalar = {.kind = WICK_DOUBLE, .real = number};
  wick_vk_map_push(self, wick_vk_map_scalar(self, &scalar, WICK_FLOAT32));
}

void wick_vk_map_push_int(wick_vk_map *self, int64_t number) {
  wick_operand scalar = {.kind = WICK_INT, .integer = number};
  wick_vk_map_push(self, wick_vk_map_scalar(self, &scalar, WICK_INT64));
}

// How an invocation of `width` elements reads an input.
static uint32_t input_constant(const wick_vk_input *input, int width, int32_t start,
                               const wick_vk_axes *strides) {
  if (input->kind != WICK_VK_TENSOR) return (uint32_t)input->kind << OPERAND_SHIFT;
  wick_dtype dtype = input->operand.tensor.dtype;
  uint32_t kind = WICK_VK_TENSOR;
  if (width > 1 && strides->at[0] == 0) kind = REPEATED;
  if (width > 1 && wick_vk_is_float(dtype) && wick_vk_lies_in_fours(start, strides)) kind = VECTOR;
  return kind << OPERAND_SHIFT | (uint32_t)dtype;
}

bool wick_vk_map_emit(wick_vk_encoder *encoder, const wick_vk_map *self, const wick_tensor *out) {
  bool stores = self->is_whole ? wick_vk_is_real(out->dtype)
                               : wick_vk_is_float(out->dtype) || out->dtype == WICK_BOOL;
  if (self->is_refused || !stores) return false;
  if (wick_numel(out) == 0) return true;
  wick_tensor tensors[1 + WICK_MAP_INPUTS] = {*out};
  for (int i = 0; i < self->input_count; i++)
    tensors[1 + i] = wick_tensor_expand(&self->inputs[i].operand.tensor, out);
  map_parameters parameters = {.count = (int32_t)wick_numel(out)};
  int rank = wick_vk_walk(tensors, 1 + self->input_count, &parameters.sizes, parameters.strides);
  if (rank == 0) return false;

  wick_vk_dispatch dispatch = {.pipeline.shader = self->is_whole ? &wick_vk_integer_shader
                                                  : self->calls_libm
                                                      ? &wick_vk_elementwise_libm_shader
                                                      : &wick_vk_elementwise_shader};
  uint32_t *constants = dispatch.pipeline.constants;
  parameters.result = wick_vk_write(encoder, &dispatch, 0, out);
  bool has_fours = !self->is_whole && parameters.sizes.at[0] % 4 == 0 &&
                   wick_vk_lies_in_fours(parameters.result, parameters.strides);
  int width = has_fours ? 4 : 1;
  for (int i = 0; i < self->input_count; i++) {
    const wick_vk_input *input = &self->inputs[i];
    int32_t *start = parameters.starts[i];
    memcpy(start, input->number, sizeof input->number);
    if (input->kind == WICK_VK_TENSOR)
      *start = wick_vk_bind_operand(encoder, &dispatch, 1 + i, &input->operand, false);
    constants[INPUTS + i] = input_constant(input, width, *start, &parameters.strides[1 + i]);
  }
  if (self->divides) wick_vk_bind_flag(encoder, &dispatch, FLAG_BINDING, wick_op_fmod.map.failure);
  constants[RANK] = (uint32_t)rank;
  constants[WIDTH] = (uint32_t)width;
  constants[RESULT] = (uint32_t)out->dtype;
  constants[LENGTH] = (uint32_t)self->length;
  for (int i = 0; i < self->length; i++) {
    uint32_t operation = (constants[PROGRAM + i] = self->program[i]) & 255;
    constants[USED + operation / 32] |= 1u << operation % 32;
  }
  memcpy(parameters.bounds, self->bounds, sizeof self->bounds);
  return wick_vk_emit(encoder, &dispatch, &parameters, sizeof parameters,
                      wick_vk_groups(parameters.count / width, WICK_VK_GROUP), 1, 1);
}
