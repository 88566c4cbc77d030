#include "formats/xnn.h"

// Field numbers and constants of ExecuTorch's runtime_schema.fbs.
enum { GRAPH_NODES = 1, GRAPH_VALUES, GRAPH_CONSTANT_BUFFERS = 6, GRAPH_CONSTANT_DATA = 8 };
enum { UNION_TAG, UNION_TABLE, NODE_DEBUG_HANDLE, NODE_CLAMP };
enum { CLAMP_MIN, CLAMP_MAX };
enum {
  VALUE_DATATYPE,
  VALUE_RANK,
  VALUE_DIMS,
  VALUE_CONSTANT,
  VALUE_EXTERNAL_ID,
  VALUE_FLAGS,
  VALUE_ID,
  VALUE_DYNAMIC_DATATYPE
};
enum { CONSTANT_OFFSET, CONSTANT_SIZE, CONSTANT_KEY };
enum { TAG_TENSOR = 1, TAG_QUANTIZED };
enum { FLAG_INPUT = 1, FLAG_OUTPUT = 2 };
// Flags of nodes that change what is computed, and that no exporter sets. The first two stand for
// a transposed input, SAME padding, a flattened input or the legacy resizing, by the node.
enum { FLAGS_OF_TENSORFLOW = 0x2 | 0x4, FLAG_DEPTHWISE_WEIGHTS = 0x1 };
enum { QUANTIZED_VALUE, QUANTIZED_SCHEME, QUANTIZED_PARAMETERS };
enum { SCHEME_SCALE, SCHEME_ZERO_POINT, SCHEME_CHANNEL_DIM = 1, SCHEME_GROUP_SIZE };
enum { CHANNEL_SCALE_DATA = 2, GROUP_SCALE_DATA = 4 };  // and then the number of scales
enum {
  HEADER_GRAPH_AT = 10,
  HEADER_GRAPH_SIZE_AT = 14,
  HEADER_DATA_AT = 18,
  HEADER_DATA_SIZE_AT = 22,
  HEADER_SIZE = 30
};
#define ABSENT_ID UINT32_MAX

static const struct {
  const char *name, *fields;
} node_kinds[WICK_XNN_KIND_COUNT] = {
    {"a node of a later ExecuTorch release", ""},
#define XNN_NODE(name, fields) {"XNN" #name, fields},
#include "formats/xnn_nodes.def"
#undef XNN_NODE
};

const char *wick_xnn_name(wick_xnn_kind kind) { return node_kinds[kind].name; }

typedef struct xnn_reader {
  wick_reader base;
  bool has_header;
  wick_bytes data;
  wick_flat_vector constants;
  wick_xnn *xnn;
} xnn_reader;

static wick_status read_list(wick_reader *reader, wick_flat_vector vector, wick_xnn_list *list) {
  WICK_EXPECT(reader, vector.count <= WICK_XNN_MAX_RANK, "an XNNPACK shape has rank %zu",
              vector.count);
  list->count = vector.count;
  for (size_t i = 0; i < vector.count; i++) list->at[i] = (int64_t)wick_flat_uint_at(vector, i);
  return WICK_OK;
}

static wick_status read_constant(xnn_reader *reader, uint64_t index, wick_stored *out) {
  wick_flat_table entry = wick_flat_table_at(reader->constants, index);
  if (!reader->has_header) {
    out->bytes = wick_flat_bytes(entry, 0);
    return WICK_OK;
  }
  const char *key = wick_flat_string(entry, CONSTANT_KEY);
  out->key = *key ? key : NULL;
  WICK_EXPECT(&reader->base,
              out->key || wick_bytes_slice(reader->data, wick_flat_uint(entry, CONSTANT_OFFSET, 8),
                                           wick_flat_uint(entry, CONSTANT_SIZE, 8), &out->bytes),
              "an XNNPACK constant lies outside its blob");
  return WICK_OK;
}

// The datatypes that have a name here are those that Wick reads.
static const struct {
  const char *name;
  wick_dtype dtype;
  wick_xnn_scheme scheme;
  bool is_4bit;
} datatypes[] = {
    [1] = {"fp32", WICK_FLOAT32, WICK_XNN_UNQUANTIZED, false},
    [2] = {"fp16", WICK_FLOAT16, WICK_XNN_UNQUANTIZED, false},
    [3] = {"qint8", WICK_INT8, WICK_XNN_PER_TENSOR, false},
    [4] = {"quint8", WICK_UINT8, WICK_XNN_PER_TENSOR, false},
    [5] = {"qint32", WICK_INT32, WICK_XNN_PER_TENSOR, false},
    [6] = {"qcint8", WICK_INT8, WICK_XNN_PER_CHANNEL, false},
    [7] = {"qcint32", WICK_INT32, WICK_XNN_PER_CHANNEL, false},
    [8] = {"qcint4", WICK_INT8, WICK_XNN_PER_CHANNEL, true},
    [9] = {"qdint8", WICK_FLOAT32, WICK_XNN_DYNAMIC, false},
    [10] = {"qbint4", WICK_INT8, WICK_XNN_PER_GROUP, true},
    [12] = {"int32", WICK_INT32, WICK_XNN_UNQUANTIZED, false},
    [14] = {"bf16", WICK_BFLOAT16, WICK_XNN_UNQUANTIZED, false},
};

// Old releases hold float32 scales in the table itself.
static wick_status read_scales(xnn_reader *reader, wick_flat_table table,
                               wick_xnn_quantization *out) {
  bool has_groups = out->scheme == WICK_XNN_PER_GROUP;
  int data_field = has_groups ? GROUP_SCALE_DATA : CHANNEL_SCALE_DATA;
  uint64_t constant = wick_flat_uint(table, data_field, 4);
  out->channel_dim = (int32_t)wick_flat_uint(table, SCHEME_CHANNEL_DIM, 4);
  out->group_size = has_groups ? (int32_t)wick_flat_uint(table, SCHEME_GROUP_SIZE, 4) : 0;
  wick_flat_vector held = wick_flat_scalars(table, SCHEME_SCALE, sizeof(float));
  out->scales = (wick_tensor){
      .dtype = has_groups && constant ? WICK_BFLOAT16 : WICK_FLOAT32,
      .rank = 1,
      .sizes = {(int64_t)(constant ? wick_flat_uint(table, data_field + 1, 4) : held.count)},
      .strides = {1}};
  if (constant) return read_constant(reader, constant, &out->scale_data);
  out->scale_data.bytes =
      (wick_bytes){reader->base.flat.bytes.data + held.at, held.count * sizeof(float)};
  return WICK_OK;
}

// `wrapper` is absent for a value that is not quantized.
static wick_status read_datatype(xnn_reader *reader, wick_flat_table wrapper, wick_flat_table value,
                                 wick_xnn_value *out) {
  wick_reader *base = &reader->base;
  uint64_t datatype = wick_flat_uint(value, VALUE_DATATYPE, 2);
  WICK_TRY(wick_reader_status(base));
  WICK_CHECK(base->error, datatype < WICK_COUNT(datatypes) && datatypes[datatype].name,
             WICK_UNSUPPORTED, "Wick lacks the XNNPACK datatype %" PRIu64, datatype);
  wick_xnn_quantization *how = &out->quantization;
  out->tensor.dtype = datatypes[datatype].dtype;
  how->scheme = datatypes[datatype].scheme;
  how->is_4bit = datatypes[datatype].is_4bit;
  WICK_EXPECT(base, wick_flat_uint(wrapper, QUANTIZED_SCHEME, 1) == how->scheme,
              "an XNNPACK value of type %s has the wrong kind of scales", datatypes[datatype].name);
  wick_flat_table table = wick_flat_child(wrapper, QUANTIZED_PARAMETERS);
  if (how->scheme == WICK_XNN_PER_TENSOR) {
    how->scale = wick_flat_float(table, SCHEME_SCALE);
    how->zero_point = (int32_t)wick_flat_uint(table, SCHEME_ZERO_POINT, 4);
  } else if (how->scheme == WICK_XNN_DYNAMIC) {
    how->dynamic_dims = (int32_t)wick_flat_uint(table, 0, 4);
  } else if (how->scheme != WICK_XNN_UNQUANTIZED) {
    return read_scales(reader, table, how);
  } else if (wick_flat_uint(value, VALUE_DYNAMIC_DATATYPE, 2)) {
    *how = (wick_xnn_quantization){.scheme = WICK_XNN_DYNAMIC, .dynamic_dims = 1};
  }
  return WICK_OK;
}

static wick_status read_value(xnn_reader *reader, wick_flat_table value) {
  wick_reader *base = &reader->base;
  uint64_t tag = wick_flat_uint(value, UNION_TAG, 1);
  wick_flat_table table = wick_flat_child(value, UNION_TABLE);
  wick_flat_table wrapper = {table.flat, tag == TAG_QUANTIZED ? table.at : 0};
  if (tag == TAG_QUANTIZED) table = wick_flat_child(wrapper, QUANTIZED_VALUE);
  uint64_t id = wick_flat_uint(table, VALUE_ID, 4), flags = wick_flat_uint(table, VALUE_FLAGS, 4);
  WICK_EXPECT(base,
              (tag == TAG_TENSOR || tag == TAG_QUANTIZED) && flags <= (FLAG_INPUT | FLAG_OUTPUT),
              "an XNNPACK value has an unknown kind or flag");
  WICK_EXPECT(base, id < reader->xnn->value_count, "an XNNPACK value has the id %" PRIu64, id);

  wick_xnn_value *out = &reader->xnn->values[id];
  *out = (wick_xnn_value){.is_input = flags & FLAG_INPUT,
                          .is_output = flags & FLAG_OUTPUT,
                          .argument = (uint32_t)wick_flat_uint(table, VALUE_EXTERNAL_ID, 4)};
  WICK_TRY(read_datatype(reader, wrapper, table, out));
  wick_xnn_list dims;
  WICK_TRY(read_list(base, wick_flat_scalars(table, VALUE_DIMS, 4), &dims));
  for (size_t d = 0; d < dims.count; d++) out->tensor.sizes[out->tensor.rank++] = dims.at[d];
  WICK_EXPECT(base, wick_tensor_fits(&out->tensor), "an XNNPACK value has the impossible shape %s",
              wick_shape(&out->tensor).text);
  wick_tensor_lay_out(&out->tensor, NULL);
  uint64_t constant = wick_flat_uint(table, VALUE_CONSTANT, 4);
  out->is_constant = constant != 0;
  return constant ? read_constant(reader, constant, &out->data) : WICK_OK;
}

static wick_status read_id(xnn_reader *reader, uint64_t id, bool may_be_absent, int32_t *out) {
  WICK_EXPECT(&reader->base, id < reader->xnn->value_count || (may_be_absent && id == ABSENT_ID),
              "an XNNPACK node refers to value %" PRIu64 " of %zu", id, reader->xnn->value_count);
  *out = id == ABSENT_ID ? -1 : (int32_t)id;
  return WICK_OK;
}

static wick_status read_node(xnn_reader *reader, wick_flat_table node, wick_xnn_node *out) {
  uint64_t tag = wick_flat_uint(node, UNION_TAG, 1);
  wick_flat_table table = wick_flat_child(node, UNION_TABLE);
  wick_flat_table clamp = wick_flat_child(node, NODE_CLAMP);
  out->kind = tag < WICK_XNN_KIND_COUNT ? (wick_xnn_kind)tag : WICK_XNN_UNKNOWN;
  out->has_clamp = clamp.at != 0;
  out->min = wick_flat_float(clamp, CLAMP_MIN);
  out->max = wick_flat_float(clamp, CLAMP_MAX);
  int64_t *integer = out->integers;
  wick_xnn_list *list = out->lists;
  const char *fields = node_kinds[out->kind].fields;
  for (int field = 0; fields[field]; field++) {
    uint64_t word = wick_flat_uint(table, field, 4);
    switch (fields[field]) {
      case 'i':
      case 'j':
        WICK_TRY(read_id(reader, word, fields[field] == 'j', &out->inputs[out->input_count++]));
        break;
      case 'o': WICK_TRY(read_id(reader, word, false, &out->outputs[out->output_count++])); break;
      case 'v':
        WICK_TRY(read_list(&reader->base, wick_flat_scalars(table, field, 4), list++));
        break;
      case 'u': *integer++ = (int64_t)word; break;
      case 'f': out->real = wick_flat_float(table, field); break;
      case 'F': out->flags = (uint32_t)word; break;
      default: break;
    }
  }
  bool is_product =
      out->kind == WICK_XNN_FullyConnected || out->kind == WICK_XNN_BatchMatrixMultiply;
  uint32_t refused = out->flags & (FLAGS_OF_TENSORFLOW | (is_product ? 0 : FLAG_DEPTHWISE_WEIGHTS));
  WICK_CHECK(reader->base.error, !refused, WICK_UNSUPPORTED,
             "Wick lacks the flags 0x%" PRIx32 " of %s", refused, wick_xnn_name(out->kind));
  return WICK_OK;
}

// Whether a pad node gives its declared shape, if dimension d takes entry order[d] of its lists.
static bool padding_fits(const wick_xnn *xnn, const wick_xnn_node *pad, const int order[4]) {
  const wick_tensor *in = &xnn->values[pad->inputs[0]].tensor;
  const wick_tensor *out = &xnn->values[pad->outputs[0]].tensor;
  bool fits = in->rank == 4 && pad->lists[0].count == 4 && pad->lists[1].count == 4;
  for (int d = 0; fits && d < 4; d++)
    fits = in->sizes[d] + pad->lists[0].at[order[d]] + pad->lists[1].at[order[d]] == out->sizes[d];
  return fits;
}

// ExecuTorch 0.4 and 0.5 list the padding of an NHWC tensor in NCHW order. Its shapes are right.
static void repair_padding(const wick_xnn *xnn) {
  static const int as_written[] = {0, 1, 2, 3}, nhwc[] = {0, 2, 3, 1};
  for (size_t i = 0; i < xnn->node_count; i++) {
    wick_xnn_node *pad = &xnn->nodes[i];
    if (pad->kind != WICK_XNN_StaticConstantPad || padding_fits(xnn, pad, as_written) ||
        !padding_fits(xnn, pad, nhwc))
      continue;
    for (int side = 0; side < 2; side++) {
      wick_xnn_list written = pad->lists[side];
      for (int d = 0; d < 4; d++) pad->lists[side].at[d] = written.at[nhwc[d]];
    }
  }
}

// Splits the blob into its FlatBuffer and its constants.
static wick_status read_header(xnn_reader *reader, wick_bytes blob, wick_bytes *graph) {
  *graph = blob;
  reader->has_header = wick_bytes_have(blob, 4, "XH00");
  if (!reader->has_header) return WICK_OK;
  WICK_EXPECT(&reader->base,
              blob.size >= HEADER_SIZE &&
                  wick_bytes_slice(blob, wick_read_le(blob.data + HEADER_GRAPH_AT, 4),
                                   wick_read_le(blob.data + HEADER_GRAPH_SIZE_AT, 4), graph) &&
                  wick_bytes_slice(blob, wick_read_le(blob.data + HEADER_DATA_AT, 4),
                                   wick_read_le(blob.data + HEADER_DATA_SIZE_AT, 8), &reader->data),
              "an XNNPACK blob is shorter than its header says");
  return WICK_OK;
}

wick_status wick_xnn_read(wick_bytes blob, wick_arena *arena, wick_xnn *xnn, wick_error *error) {
  xnn_reader reader = {.base = {.arena = arena, .error = error}, .xnn = xnn};
  wick_reader *base = &reader.base;
  wick_bytes flatbuffer;
  WICK_TRY(read_header(&reader, blob, &flatbuffer));
  WICK_EXPECT(base,
              wick_bytes_have(flatbuffer, 4, "XN01") || wick_bytes_have(flatbuffer, 4, "XN00"),
              "an XNNPACK blob lacks its identifier");
  wick_flat_table graph = wick_flat_open(&base->flat, flatbuffer);
  wick_flat_vector values = wick_flat_tables(graph, GRAPH_VALUES);
  wick_flat_vector nodes = wick_flat_tables(graph, GRAPH_NODES);
  reader.constants =
      wick_flat_tables(graph, reader.has_header ? GRAPH_CONSTANT_DATA : GRAPH_CONSTANT_BUFFERS);
  *xnn = (wick_xnn){.value_count = values.count, .node_count = nodes.count};
  WICK_READER_NEW(base, xnn->values, wick_xnn_value, values.count);
  WICK_READER_NEW(base, xnn->nodes, wick_xnn_node, nodes.count);
  for (size_t i = 0; i < values.count; i++)
    WICK_TRY(read_value(&reader, wick_flat_table_at(values, i)));
  for (size_t i = 0; i < nodes.count; i++)
    WICK_TRY(read_node(&reader, wick_flat_table_at(nodes, i), &xnn->nodes[i]));
  WICK_TRY(wick_reader_status(base));
  xnn->item_count = wick_flat_items_opened(&base->flat);
  repair_padding(xnn);
  return WICK_OK;
}
