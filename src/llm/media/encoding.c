#include "llm/media/encoding.h"

#include <stdlib.h>

#include "host/queries.h"

wick_status wick_media_check_room(const wick_network *network, size_t rows, const char *cause,
                                  wick_error *error) {
  WICK_CHECK(error, rows <= network->context, WICK_BAD_ARGUMENT,
             "with %s the chat has more tokens than the %zu that the model's context holds", cause,
             network->context);
  return WICK_OK;
}

static wick_status keep_piece(wick_media_encoding *self, const wick_value *output,
                              wick_error *error) {
  const wick_network *network = self->network;
  const wick_value *wanted = network->decode.method->inputs;
  int64_t count = 1;
  bool is_dense = true;
  for (size_t d = output->rank; d-- > 0; count *= output->sizes[d])
    is_dense &= output->sizes[d] == 1 || output->strides[d] == count;
  WICK_CHECK(error, is_dense && count > 0 && output->sizes[output->rank - 1] == wanted->sizes[2],
             WICK_UNSUPPORTED, "%s gave no rows of %" PRId64 " values for %s", self->encoder->name,
             wanted->sizes[2], self->name);
  size_t rows = (size_t)(count / wanted->sizes[2]);
  WICK_TRY(wick_media_check_room(network, self->rows->size / network->row_bytes + rows, self->name,
                                 error));
  void *place = wick_buffer_reserve(self->rows, rows * network->row_bytes);
  WICK_CHECK_MEMORY(error, place && wick_tokens_push(&self->piece_sizes, (int32_t)rows));
  wick_host_convert(place, wanted->dtype, output->data, output->dtype, (size_t)count);
  self->rows->size += rows * network->row_bytes;
  return WICK_OK;
}

wick_status wick_media_encode_piece(wick_media_encoding *self, const float *values,
                                    const int64_t *sizes, wick_error *error) {
  wick_session *session = self->network->session;
  wick_value input = {
      .dtype = self->encoder->inputs->dtype, .rank = self->encoder->inputs->rank, .sizes = sizes};
  size_t count = 1;
  for (size_t d = 0; d < input.rank; d++) count *= (size_t)sizes[d];
  input.data = malloc(count * wick_dtype_size(input.dtype) + 1);
  WICK_CHECK_MEMORY(error, input.data);
  wick_host_convert(input.data, input.dtype, values, WICK_FLOAT32, count);
  wick_status status = wick_session_run(session, self->encoder->name, &input, 1, NULL, 0, error);
  free(input.data);
  if (status != WICK_OK) wick_error_prefix(error, "%s", self->name);
  WICK_TRY(status);
  return keep_piece(self, wick_session_output(session, 0), error);
}
