// An XNNPACK delegate's blob as plain structs, in which every value index is in range.
#ifndef WICK_FORMATS_XNN_H
#define WICK_FORMATS_XNN_H

#include "formats/named_data.h"

#define WICK_XNN_MAX_RANK 6

typedef enum wick_xnn_kind {
  WICK_XNN_UNKNOWN,  // from a later release
#define XNN_NODE(name, fields) WICK_XNN_##name,
#include "formats/xnn_nodes.def"
#undef XNN_NODE
  WICK_XNN_KIND_COUNT
} wick_xnn_kind;

// Where a convolution's, and a pooling's, integers stand in `integers`.
enum {
  WICK_XNN_PAD_TOP,
  WICK_XNN_PAD_RIGHT,
  WICK_XNN_PAD_BOTTOM,
  WICK_XNN_PAD_LEFT,
  WICK_XNN_KERNEL,  // height, then width, as for each pair below
  WICK_XNN_STRIDE = 6,
  WICK_XNN_DILATION = 8,
  WICK_XNN_GROUP_INPUTS = 10,
  WICK_XNN_GROUP_OUTPUTS,
  WICK_XNN_GROUPS,
  WICK_XNN_ADJUSTMENT,
  WICK_XNN_INTEGER_COUNT = 15
};

enum {
  WICK_XNN_FLAG_TRANSPOSED = 0x1,  // a FullyConnected weight, or a batch product's second operand
  WICK_XNN_FLAG_ALIGN_CORNERS = 0x8,
  WICK_XNN_FLAG_KEEP_DIMS = 0x40,
};

typedef struct wick_xnn_list {
  int64_t at[WICK_XNN_MAX_RANK];
  size_t count;
} wick_xnn_list;

typedef struct wick_xnn_node {
  wick_xnn_kind kind;
  int32_t inputs[5], outputs[2];  // an absent input is -1
  size_t input_count, output_count;
  int64_t integers[WICK_XNN_INTEGER_COUNT];
  wick_xnn_list lists[2];
  float real;
  uint32_t flags;
  bool has_clamp;
  float min, max;
} wick_xnn_node;

// In the order of the schema's tags.
typedef enum wick_xnn_scheme {
  WICK_XNN_UNQUANTIZED,
  WICK_XNN_PER_CHANNEL,
  WICK_XNN_PER_TENSOR,
  WICK_XNN_DYNAMIC,
  WICK_XNN_PER_GROUP,
} wick_xnn_scheme;

// The numbers are as the file has them.
typedef struct wick_xnn_quantization {
  wick_xnn_scheme scheme;
  bool
      is_4bit;  // a constant matrix, with two elements in a byte and each row padded to whole bytes
  float scale;
  int32_t zero_point, channel_dim, group_size;
  int32_t dynamic_dims;  // the last ones, which share a scale
  wick_tensor scales;    // of channels or groups: their dtype and number
  wick_stored scale_data;
} wick_xnn_quantization;

typedef struct wick_xnn_value {
  wick_tensor tensor;  // row-major; float32 if it is quantized dynamically, and int8 for 4 bits
  wick_xnn_quantization quantization;
  bool is_input, is_output;
  uint32_t argument;  // of the delegate call, for an input or an output; not checked here
  bool is_constant;
  wick_stored data;  // a constant's
} wick_xnn_value;

typedef struct wick_xnn {
  wick_xnn_value *values;
  size_t value_count;
  wick_xnn_node *nodes;
  size_t node_count;
  uint64_t item_count;  // of all its vectors and strings
} wick_xnn;

wick_status wick_xnn_read(wick_bytes blob, wick_arena *arena, wick_xnn *xnn, wick_error *error);

// As in the schema, such as "XNNConv2d".
const char *wick_xnn_name(wick_xnn_kind kind);

#endif
