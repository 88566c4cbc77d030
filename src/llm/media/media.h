// Pictures and recordings in a chat. The conversation has a placeholder token for each row that an
// encoder made, and the n-th placeholder of a medium takes that medium's n-th row.
#ifndef WICK_LLM_MEDIA_MEDIA_H
#define WICK_LLM_MEDIA_MEDIA_H

#include "llm/kv_cache/cache.h"
#include "llm/media/parts.h"
#include "llm/media/picture.h"
#include "llm/media/sound.h"

// Those of one medium. It starts zeroed.
typedef struct wick_attachments {
  wick_buffer rows;
  // For each that a message holds: its "base64", its "first" row, the sizes of its "pieces", and
  // the "text" that stands for it in a prompt, which has one placeholder for each piece.
  json_t *list;
} wick_attachments;

typedef struct wick_modality {
  wick_error problem;  // why the model cannot take this medium, if it cannot
  const wick_method *encoder;
  int32_t placeholder;
  wick_bytes marker;  // what a chat template writes for a part
  wick_attachments attachments;
} wick_modality;

typedef struct wick_media {
  wick_network *network;
  const wick_tokenizer *tokenizer;
  wick_modality modalities[WICK_MEDIUM_COUNT];
  wick_picture_config picture;
  wick_sound_config sound;
  wick_bytes image_end;  // the name of Gemma 3's token, or empty
} wick_media;

// A faulty config stops only its medium. Call wick_media_close after a failure too.
wick_status wick_media_open(wick_media *media, wick_network *network,
                            const wick_tokenizer *tokenizer, wick_arena *arena, wick_error *error);
void wick_media_close(wick_media *media);

bool wick_media_is_placeholder(const wick_media *media, int32_t token);

wick_status wick_media_encode_file(const wick_media *media, wick_medium medium, wick_bytes file,
                                   wick_media_encoding *encoding, wick_error *error);

// What a conversation will hold after a turn. It starts zeroed.
typedef struct wick_media_turn {
  wick_attachments attachments[WICK_MEDIUM_COUNT];
} wick_media_turn;

// Keeps the rows of the first `base` tokens, and adds those of the history's entries from `first`
// on. It runs an encoder on what the conversation does not hold yet.
wick_status wick_media_gather(const wick_media *media, const int32_t *tokens, size_t base,
                              const json_t *entries, size_t first, wick_media_turn *turn,
                              wick_error *error);

// Takes over the turn's attachments, and drops from the cache what other rows have gone into.
void wick_media_commit(wick_media *media, wick_media_turn *turn, wick_cache *cache);

void wick_media_turn_free(wick_media_turn *turn);

#endif
