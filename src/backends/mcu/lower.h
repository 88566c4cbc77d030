// From a graph's nodes to a firmware's steps. Layers call the kernels of kernels/micro, and all
// else becomes plain loops over one statement.
#ifndef WICK_BACKENDS_MCU_LOWER_H
#define WICK_BACKENDS_MCU_LOWER_H

#include "backends/mcu/firmware.h"
#include "import/executorch/block.h"
#include "kernels/micro_pack/micro_pack.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

// Why something is refused. Each has its own remedy.
typedef enum embed_obstacle {
  EMBED_LACKS_OPERATOR,
  EMBED_LACKS_DTYPE,
  EMBED_IS_DYNAMIC,
  EMBED_IS_BLOCKWISE,
  EMBED_IS_TOO_LARGE,
  EMBED_OBSTACLE_COUNT
} embed_obstacle;

typedef struct embed_lowering {
  embed_firmware *firmware;
  wick_arena *arena;
  wick_graph *graph;
  embed_tensor *tensors;  // for each IR value that has been computed
  const wick_call *call;
  embed_text refused[EMBED_OBSTACLE_COUNT];
} embed_lowering;

// Fills `firmware` from a method's one block. `*refusal` is then NULL, or lists what it could not.
wick_status embed_lower(embed_firmware *firmware, const wick_flow *flow, wick_graph *graph,
                        const wick_links *links, const char **refusal);

// Adds the present call to the refusals, with `detail` unless that is NULL. Outside a call,
// `detail` alone names what is refused.
void embed_refuse(embed_lowering *self, embed_obstacle obstacle, const char *detail);

// The firmware's tensor for an IR value. A number becomes a 0-dim constant.
embed_tensor embed_tensor_of(const embed_lowering *self, const wick_operand *operand);
static inline embed_tensor embed_arg(const embed_lowering *self, int index) {
  return embed_tensor_of(self, wick_arg(self->call, index));
}

// These give an output of the present call an existing tensor, or a new buffer. With `is_q8`, a
// uint8 output is held as int8 less EMBED_SHIFT.
void embed_set_result(embed_lowering *self, int index, embed_tensor value);
embed_tensor embed_result(embed_lowering *self, int index, bool is_q8);

// A new dense constant, for the caller to fill; one cast from a tensor; and one number.
embed_tensor embed_new_constant(embed_lowering *self, const wick_tensor *like);
embed_tensor embed_cast_constant(embed_lowering *self, const wick_tensor *given, wick_dtype dtype);
embed_tensor embed_number(embed_lowering *self, double x, wick_dtype dtype);

// A step with room for its operands.
embed_step *embed_add_step(embed_lowering *self, int operand_count);

#define EMBED_LOOP_INPUTS 5

// Loops over a shape, to which the tensors broadcast. In the texts, $y and $0, $1... are their
// elements, and @y, @0... those elements' indices in the arrays y, x0...
typedef struct embed_loop {
  wick_tensor shape;
  embed_tensor out, in[EMBED_LOOP_INPUTS];
  int count;
  const char *body;
  // These dimensions are the inner loops, in their order, with a text before and after them.
  uint32_t reduced;
  const char *before, *after;
  // For the output and then each input, if set: other strides and a first index.
  const wick_tensor *walks[1 + EMBED_LOOP_INPUTS];
  int64_t starts[1 + EMBED_LOOP_INPUTS];
  bool can_fail;  // by returning 1
} embed_loop;

embed_step *embed_add_loop(embed_lowering *self, const embed_loop *loop);

// The loops of a product of matrices, without their texts.
embed_loop embed_product_loop(const embed_tensor *out, const embed_tensor *a,
                              const embed_tensor *b);

// out = expression, of the inputs as a, b, c... in the type `compute`.
void embed_map(embed_lowering *self, const embed_tensor *out, wick_dtype compute,
               const char *expression, const embed_tensor *in, int count);
#define EMBED_FLOAT_MAP(self, out, expression, ...)                                   \
  embed_map(self, out, WICK_FLOAT32, expression, (const embed_tensor[]){__VA_ARGS__}, \
            (int)WICK_COUNT(((const embed_tensor[]){__VA_ARGS__})))

// Adds a step that copies, with broadcasting and a cast as needed.
void embed_copy(embed_lowering *self, const embed_tensor *to, const embed_tensor *from);

// `value` in a buffer, with the shape and strides of `like`, which is dense. It is copied
// unless it is so already.
embed_tensor embed_arrange(embed_lowering *self, embed_tensor value, const wick_tensor *like);

// The text of an operator's scalar formula (ops/map/formulas.def), or NULL if it has none for that
// type. `args` are variables, or are in parentheses.
#define EMBED_FORMULA_ARGS 4
const char *embed_formula(embed_lowering *self, const wick_op *op, wick_dtype compute,
                          const char *const *args);
#define EMBED_FORMULA(self, op, compute, ...) \
  embed_formula(self, op, compute, (const char *[EMBED_FORMULA_ARGS]){__VA_ARGS__})

// The expression for a wick_unary of `argument`.
const char *embed_function(embed_lowering *self, int function, const char *argument);

// These call a kernel on elements, on images, and on the rows of matrices. `other` may be NULL.
void embed_elementwise(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                       const embed_tensor *in, const embed_tensor *other);
void embed_slide(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                 const embed_tensor *in);
void embed_by_rows(embed_lowering *self, const wick_micro_spec *spec, const embed_tensor *out,
                   const embed_tensor *in, const embed_tensor *other);

// False, and a refusal, if the input is empty or a size does not fit its field.
struct wick_window;
bool embed_window(embed_lowering *self, const struct wick_window *given, int64_t in_channels,
                  int64_t out_channels, int64_t groups, wick_micro_window *window);

// Quantized values as int8, constant ones too.
embed_tensor embed_q8_arg(embed_lowering *self, int index);
#define EMBED_SHIFT 128

// The sum of two quantized tensors. The zero points in `params` are the graph's.
struct wick_requantization;
void embed_add_q8(embed_lowering *self, const struct wick_requantization *params,
                  const embed_tensor *out, const embed_tensor *x, const embed_tensor *addend);

// The expression for the int8 result of a requantization, from `sum` times a scale plus a bias.
const char *embed_rounding(embed_lowering *self, const struct wick_requantization *params,
                           const char *sum, const char *scale, const char *bias);

// A call's step after its shape rule, with the built-in operator if every user's has declined it.
wick_step embed_taken_step(const wick_call *call);

// Each takes the present call if its operator is of its family, and says whether it is.
typedef bool embed_family(embed_lowering *self);
embed_family embed_lower_user, embed_lower_layer, embed_lower_q8, embed_lower_pool,
    embed_lower_move, embed_lower_index, embed_lower_reduction, embed_lower_map;

#endif
