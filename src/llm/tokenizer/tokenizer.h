// Text to token ids and back, for tokenizer.json, tiktoken, SentencePiece and vocab.txt files.
//
// A loaded tokenizer never changes, so any number of threads may use it at once. Memory comes from
// the system's heap, as that of the libraries below it does.
#ifndef WICK_LLM_TOKENIZER_H
#define WICK_LLM_TOKENIZER_H

#include "llm/tokenizer/buffer.h"
#include "wick/llm.h"

#define WICK_MAX_TOKENS (1 << 22)  // every id is below this
#define WICK_MAX_TOKEN_BYTES 4096
#define WICK_MAX_TEXT_BYTES (1 << 25)

// A file that was read, so that a later load can be told from this one.
typedef struct wick_file_note {
  const char *path;
  uint64_t digest;
  const struct wick_file_note *next;
} wick_file_note;

typedef struct wick_tokenizer_facts {
  const wick_file_note *files;

  int32_t vocabulary_size;  // the highest id plus one
  int32_t bos, eos;         // -1 if there is none
  size_t decoded_room;      // the most that one call of a decoder writes
} wick_tokenizer_facts;

const wick_tokenizer_facts *wick_tokenizer_about(const wick_tokenizer *tokenizer);

enum { WICK_FRAME_FIRST = -1, WICK_FRAME_SECOND = -2 };

typedef struct wick_frame_item {
  int32_t id;    // a special token, or WICK_FRAME_FIRST or _SECOND for the ids of that text
  int32_t type;  // its type id
} wick_frame_item;

// How texts and special tokens make one input. Each text is in it once. Without special tokens,
// the texts keep their order and types.
typedef struct wick_frame {
  wick_frame_item items[40];
  size_t count;
} wick_frame;

// What the files say of a model's input. Encoding itself neither truncates nor pads.
typedef struct wick_tokenizer_layout {
  wick_frame single, pair;   // the second is empty if pairs are not supported
  int32_t model_max_length;  // from tokenizer_config.json; 0 if there is no limit
  int32_t pad, pad_type;     // the first is -1 if there is no pad token
  bool pads_left, truncates_left;

  // As stored in tokenizer.json, which the tokenizers package applies unasked.
  int32_t truncated_length;  // with the special tokens; 0 for no truncation
  wick_truncation truncation;
  bool pads;
  int32_t padded_length;  // 0 for that of the longest input
  int32_t pad_multiple;   // or 0
} wick_tokenizer_layout;

const wick_tokenizer_layout *wick_tokenizer_input_layout(const wick_tokenizer *tokenizer);

// A token's name in the vocabulary, such as "##ing", with a NUL after it. No data for an id without
// a token. The names of a tiktoken file are its bytes, which need not be UTF-8.
wick_bytes wick_token_name(const wick_tokenizer *tokenizer, int32_t id);

// The id of the token with this name, or -1.
int32_t wick_token_find(const wick_tokenizer *tokenizer, wick_bytes name);

// What a token adds to a text, which may be a part of a character. A control token gives its name,
// and an id without a token gives no bytes.
wick_bytes wick_token_bytes(const wick_tokenizer *tokenizer, int32_t id);

bool wick_token_is_control(const wick_tokenizer *tokenizer, int32_t id);

// Whether a text gives the token by spelling its name. Control tokens are among these.
bool wick_token_is_added(const wick_tokenizer *tokenizer, int32_t id);

// The id of the control token with this name, or -1.
int32_t wick_control_token(const wick_tokenizer *tokenizer, const char *name);

enum {
  WICK_ENCODING_FRAMED = 1,   // add what the tokenizer puts around a whole text, such as BOS
  WICK_ENCODING_CONTROL = 2,  // the names of control tokens in the text become those tokens
};

// Appends the ids of UTF-8 text, which may hold NULs. On failure `ids` keeps its count.
wick_status wick_text_encode(const wick_tokenizer *tokenizer, const char *text, size_t size,
                             unsigned flags, wick_tokens *ids, wick_error *error);

typedef struct wick_span {
  size_t begin, end;
} wick_span;

typedef struct wick_spans {
  const wick_span *items;  // in order
  size_t count;
} wick_spans;

// What an added token that is no control token means to a chat.
typedef enum wick_marker {
  WICK_MARKER_NONE,
  WICK_MARKER_BLOCK,  // such as <think>, which an assistant's text may hold
  WICK_MARKER_TURN,
} wick_marker;

typedef struct wick_text_guard {
  wick_spans plain;        // which no control token or turn's marker overlaps
  wick_spans foreign;      // which no block's marker overlaps
  const uint8_t *markers;  // a wick_marker for each id, or NULL
} wick_text_guard;

// As with WICK_ENCODING_CONTROL, but for what the guard forbids.
wick_status wick_mixed_text_encode(const wick_tokenizer *tokenizer, wick_bytes text,
                                   wick_text_guard guard, wick_tokens *ids, wick_error *error);

enum {
  WICK_DECODING_START = 1,    // the ids begin a text: drop the space that encoding put before it
  WICK_DECODING_CONTROL = 2,  // write the names of control tokens, which otherwise give nothing
};

// Turns ids into whole characters, one id at a time. It owns nothing, and may be copied.
typedef struct wick_decoder {
  const wick_tokenizer *tokenizer;
  unsigned flags;
  uint8_t held[4];  // the first bytes of a character
  uint8_t held_count;
} wick_decoder;

static inline wick_decoder wick_decoder_begin(const wick_tokenizer *tokenizer, unsigned flags) {
  return (wick_decoder){.tokenizer = tokenizer, .flags = flags};
}

// Both write valid UTF-8 with no terminator to `text`, which has `decoded_room` bytes, and return
// its size. Bytes that make no character become U+FFFD.
size_t wick_decoder_push(wick_decoder *decoder, int32_t id, char *text);
size_t wick_decoder_end(wick_decoder *decoder, char *text);

// Appends the text of a whole list as the tokenizers package gives it: valid UTF-8, with no
// terminator. Ids without a token give nothing.
wick_status wick_tokens_decode(const wick_tokenizer *tokenizer, const int32_t *ids, size_t count,
                               bool keeps_special, wick_buffer *text, wick_error *error);

#endif
