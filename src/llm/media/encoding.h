// What an encoder makes of one picture or recording. Each run of it gives a piece: rows that take
// the place of token embeddings.
#ifndef WICK_LLM_MEDIA_ENCODING_H
#define WICK_LLM_MEDIA_ENCODING_H

#include "llm/network.h"
#include "llm/tokenizer/buffer.h"

typedef struct wick_media_encoding {
  const wick_network *network;
  const wick_method *encoder;
  const char *name;   // for messages, such as "image 2"
  wick_buffer *rows;  // to which the pieces are appended
  wick_tokens piece_sizes;
  size_t tiles_across;  // of a picture that was split; its last piece is the whole
} wick_media_encoding;

// Refuses more rows than the context holds. `cause` names what brings them.
wick_status wick_media_check_room(const wick_network *network, size_t rows, const char *cause,
                                  wick_error *error);

// Runs the encoder on floats of that shape, which has the rank of its input.
wick_status wick_media_encode_piece(wick_media_encoding *encoding, const float *values,
                                    const int64_t *sizes, wick_error *error);

#endif
