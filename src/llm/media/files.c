// The way to the decoders of pictures and audio. A static link takes this file, and so needs their
// libraries, only if it asks for wick_llm_chat_parts.
#include "llm/conversation.h"

wick_status wick_media_encode_file(const wick_media *self, wick_medium medium, wick_bytes file,
                                   wick_media_encoding *encoding, wick_error *error) {
  return medium == WICK_MEDIUM_IMAGE ? wick_picture_encode(&self->picture, file, encoding, error)
                                     : wick_sound_encode(&self->sound, file, encoding, error);
}

wick_status wick_llm_chat_parts(wick_llm *llm, const wick_part *parts, size_t count,
                                const wick_answer_options *options, wick_error *error) {
  json_t *messages = NULL;
  wick_status status = wick_parts_to_messages(parts, count, &messages, error);
  if (status == WICK_OK) status = wick_chat_begin(llm, messages, options, error);
  json_decref(messages);
  return status;
}
