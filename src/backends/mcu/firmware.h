// A method as a firmware will run it: steps over buffers in one arena, and const arrays.
#ifndef WICK_BACKENDS_MCU_FIRMWARE_H
#define WICK_BACKENDS_MCU_FIRMWARE_H

#include "backends/mcu/place.h"
#include "backends/mcu/request.h"
#include "backends/mcu/text.h"
#include "base/table.h"
#include "formats/pte.h"
#include "kernels/micro/layer.h"

#define EMBED_MOST_BYTES ((int64_t)1 << 30)  // of a tensor, and of the arena

// Time 0 is before the first step, and time i + 1 is step i.
typedef struct embed_buffer {
  int64_t bytes, offset;
  int32_t first, last;  // `first` is -1 if nothing uses it
  int32_t uses;         // by operands and ports
  bool is_state;
  const char *initial;          // the array that holds the state's first value; NULL means zeros
  struct embed_buffer *merged;  // the one that has taken its place
} embed_buffer;

// Where an IR value lies in the firmware: in a buffer, or else in a constant, whose elements are
// then at `tensor.data`.
typedef struct embed_tensor {
  wick_tensor tensor;
  embed_buffer *buffer;
  int64_t offset;   // in bytes
  bool is_shifted;  // the graph's uint8 quantized values, held as int8 less 128
} embed_tensor;

typedef struct embed_operand {
  embed_buffer *buffer;
  const char *array;  // in place of a buffer
  int64_t offset;
  bool is_whole;  // it is all of its buffer, in order
  bool leads;     // it is read from front to back, each element before the output's is written
} embed_operand;

// An array or a function. Equal ones are made once.
typedef struct embed_definition {
  const char *name, *before, *after;  // the text is before, name and after
  int64_t data_bytes, code_bytes;
  int64_t uses;  // one that has none left is not written
} embed_definition;

// A call of a kernel of kernels/micro. The operands are its output, its input and any other.
typedef struct embed_stage {
  const char *kernel, *epilogue;          // names; the second may be NULL
  embed_definition *weights, *constants;  // or NULL
  wick_micro_layer layer;
  int64_t rows, item_size, pixel_step;
  bool is_elementwise, is_in_place, has_bands;
  // From the plan:
  int64_t band_rows;  // 0 for all at once
  bool is_fed;        // by the stage before, a band at a time, through a window
  bool runs_backwards;
  int64_t window_offset;
} embed_stage;

// The height of a stage's output image, which its bands divide.
static inline int64_t embed_image_rows(const embed_stage *stage) {
  return stage->is_elementwise ? stage->layer.window.in_height : stage->rows;
}

typedef struct embed_step {
  const char *name;  // of the operator in the file
  int32_t instruction;
  embed_operand *operands;  // the output comes first
  int operand_count;
  embed_stage *stage;
  embed_definition *function;  // without a stage: it takes the operands
  bool can_fail, takes_scratch;
  bool is_copy;  // of one whole buffer to another
  int64_t scratch_bytes, scratch_offset;
  // For a quantize or a dequantize of a whole tensor; otherwise the scale is 0.
  float scale;
  int32_t zero_point;
  wick_dtype stored;
} embed_step;

typedef struct embed_port {
  size_t index;  // among the method's inputs or outputs
  embed_tensor value;
  int order[WICK_MAX_RANK];
  float scale;  // not 0 if the port takes the place of a quantize or a dequantize
  int32_t zero_point;
} embed_port;

typedef struct embed_firmware {
  wick_arena *arena;
  const wick_embed_request *request;
  embed_step *steps;
  embed_buffer **buffers;
  embed_port *inputs, *outputs;
  embed_definition **definitions;
  const char **sources;  // the files of src/ that are needed
  size_t step_count, buffer_count, input_count, output_count, definition_count, source_count;
  wick_table definitions_by_hash;  // it has room for the next power of two
  bool calls_users;
  // From the plan:
  int64_t arena_bytes, state_bytes, largest_step_bytes;
  const embed_step *largest_step;
} embed_firmware;

// Appends an entry to one of the firmware's lists, and gives its address.
#define EMBED_PUSH(firmware, list, count)                                           \
  ((firmware)->list = wick_arena_grow((firmware)->arena, (void *)(firmware)->list,  \
                                      (firmware)->count, sizeof *(firmware)->list), \
   &(firmware)->list[(firmware)->count++])

// A dense tensor of this dtype and shape, with its dimensions in the order of its strides.
embed_tensor embed_new_tensor(embed_firmware *self, const wick_tensor *like);

embed_operand embed_operand_of(embed_firmware *self, const embed_tensor *value);

// Adds the definition, or finds an equal one and counts one more use of that.
embed_definition *embed_define(embed_firmware *self, embed_definition definition);

// Defines a const array, and returns its name.
const char *embed_array(embed_firmware *self, wick_dtype dtype, const void *data, int64_t count);

void embed_need_source(embed_firmware *self, const char *path);

static inline embed_buffer *embed_final_buffer(embed_buffer *buffer) {
  while (buffer && buffer->merged) buffer = buffer->merged;
  return buffer;
}

// Sets each buffer's lifetime and uses, and points operands and ports past merged buffers.
void embed_find_lifetimes(embed_firmware *self);

// Removes the steps that leave the work to the ports, and the copies that two buffers can spare by
// being one.
void embed_simplify(embed_firmware *self);

// Gives every buffer its offset, and every stage its bands.
void embed_plan(embed_firmware *self);

// Such as "step 3 (instruction 12, aten::add.out)".
const char *embed_step_title(const embed_firmware *self, const embed_step *step);

// Sets the figures for flash and stack.
void embed_estimate(const embed_firmware *self, wick_embedded *result);

const char *embed_write_header(const embed_firmware *self);
const char *embed_write_source(const embed_firmware *self);

// The texts of the source file that lists a method's operators, and of its header.
const char *embed_write_operator_list(const wick_pte_method *method, const char *name,
                                      wick_arena *arena);
const char *embed_write_operator_header(const char *name, wick_arena *arena);

#endif
