// Tokenizers and language models. Link with -lwick_llm in place of -lwick. wick.h states the rules
// for errors and for structs that begin with `size`.
//
// Load a model and its tokenizer once, and open a wick_llm for each conversation. Begin an answer
// with wick_llm_chat or wick_llm_generate, and call wick_llm_next until it ends.
//
// A conversation is a list of tokens. The model's cache follows it lazily: an answer runs the model
// only on the tokens after those that the cache has in common with the conversation.
//
// All text is UTF-8. A call that is refused leaves the conversation as it was.
#ifndef WICK_LLM_H
#define WICK_LLM_H

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

// It never changes, so any number of conversations and threads may use it at once.
typedef struct wick_tokenizer wick_tokenizer;

// Reads a tokenizer.json, tiktoken, SentencePiece or vocab.txt file. A path may also name the
// folder that holds it, and the chat template is read from the files beside it. `source` need not
// outlive the call. On failure `*tokenizer` is NULL.
WICK_API wick_status wick_tokenizer_load(const wick_source *source, wick_tokenizer **tokenizer,
                                         wick_error *error);

// Close the conversations that use it first. NULL is ignored.
WICK_API void wick_tokenizer_close(wick_tokenizer *tokenizer);

// UTF-8, which may hold NULs and need not end in one.
typedef struct wick_text {
  const char *data;
  size_t size;
} wick_text;

// The paths of the files that were read, then NULL. `digest`, unless it is NULL, gets a hash of the
// file's bytes as they were then, which is the same in every release.
WICK_API const char *wick_tokenizer_file(const wick_tokenizer *tokenizer, size_t index,
                                         uint64_t *digest);

// The highest id plus one, added tokens included.
WICK_API size_t wick_tokenizer_size(const wick_tokenizer *tokenizer);

// The id of the token with this name, such as "##ing", or -1.
WICK_API int32_t wick_tokenizer_find(const wick_tokenizer *tokenizer, wick_text name);

// The tokens that begin and end a text, or -1 where the tokenizer's files name none.
WICK_API int32_t wick_tokenizer_bos(const wick_tokenizer *tokenizer);
WICK_API int32_t wick_tokenizer_eos(const wick_tokenizer *tokenizer);

// A token's name, which lives as long as the tokenizer, or NULL data if no token has this id. The
// names of a tiktoken file are its bytes, which need not be UTF-8.
WICK_API wick_text wick_tokenizer_name(const wick_tokenizer *tokenizer, int32_t id);

// What a token adds to a text, which may be a part of a character, and lives as long as the
// tokenizer. A control token gives its name, and an id without a token gives no bytes.
WICK_API wick_text wick_tokenizer_bytes(const wick_tokenizer *tokenizer, int32_t id);

enum {
  WICK_ENCODE_NO_SPECIAL_TOKENS = 1,  // leave out those that go around a text, such as [CLS]
  WICK_ENCODE_CONTROL_TOKENS = 2,     // names such as [SEP] in a text become those tokens
  WICK_ENCODE_INT64 = 4,              // the encoding's `inputs` are int64, and not int32
};

typedef int32_t wick_truncation;
enum {
  WICK_TRUNCATE_AS_STORED = 0,  // as tokenizer.json says, or longest first to a `max_length`
  WICK_TRUNCATE_NEVER = 1,      // a text beyond a `max_length` gives WICK_BAD_ARGUMENT
  WICK_TRUNCATE_LONGEST_FIRST = 2,
  WICK_TRUNCATE_ONLY_FIRST = 3,
  WICK_TRUNCATE_ONLY_SECOND = 4,
};

typedef int32_t wick_padding;
enum {
  WICK_PAD_AS_STORED = 0,  // as tokenizer.json says, and at least to the longest text
  WICK_PAD_NEVER = 1,      // texts of different lengths give WICK_BAD_ARGUMENT
  WICK_PAD_LONGEST = 2,
  WICK_PAD_MAX_LENGTH = 3,
};

typedef int32_t wick_side;
enum { WICK_SIDE_AS_STORED = 0, WICK_SIDE_RIGHT = 1, WICK_SIDE_LEFT = 2 };

// NULL gives the ids of the tokenizers package, but control tokens spelled in a text stay text.
typedef struct wick_encode_options {
  size_t size;
  size_t flags;
  // The most ids of a text or a pair, with the special tokens. If it is 0 and `truncation` or
  // `padding` needs it, it is model_max_length, or else the length in tokenizer.json.
  size_t max_length;
  size_t pad_multiple;    // rounds the padded length up to a multiple of this
  const char *pad_token;  // its name; NULL takes the tokenizer's
  wick_truncation truncation;
  wick_padding padding;
  wick_side truncation_side, padding_side;
} wick_encode_options;

// Later releases may add fields at the end.
typedef struct wick_encoding {
  size_t count, length;  // each array has a row of `length` for each of `count` texts
  const int32_t *ids;
  const int32_t *mask;      // 0 for padding, and otherwise 1
  const int32_t *type_ids;  // which text of a pair a token belongs to
  wick_value inputs[3];     // those three in that order, as tensors for wick_session_run
} wick_encoding;

// Encodes `count` texts as one batch. `pairs` is NULL, or has the second text of each, with NULL
// data where there is none. On failure `*encoding` is NULL.
WICK_API wick_status wick_tokenizer_encode(const wick_tokenizer *tokenizer, const wick_text *texts,
                                           const wick_text *pairs, size_t count,
                                           const wick_encode_options *options,
                                           wick_encoding **encoding, wick_error *error);

// NULL is ignored.
WICK_API void wick_encoding_free(wick_encoding *encoding);

enum { WICK_DECODE_SPECIAL_TOKENS = 1 };  // write their names, in place of skipping them

// Gives valid UTF-8 with a NUL after it, or NULL data on failure. An id outside the vocabulary
// gives WICK_BAD_ARGUMENT.
WICK_API wick_status wick_tokenizer_decode(const wick_tokenizer *tokenizer, const int32_t *ids,
                                           size_t count, size_t flags, wick_text *text,
                                           wick_error *error);

// For a text from wick_tokenizer_decode. NULL data is ignored.
WICK_API void wick_text_free(wick_text text);

// One conversation and its cache. It belongs to one thread at a time, but for wick_llm_cancel.
typedef struct wick_llm wick_llm;

// `options` are those of the session that runs the model; tokens and text take memory from the
// system. With no tokenizer, prompts and answers are tokens only. A model that is no language model
// gives WICK_UNSUPPORTED. On failure `*llm` is NULL.
WICK_API wick_status wick_llm_open(const wick_model *model, const wick_tokenizer *tokenizer,
                                   const wick_options *options, wick_llm **llm, wick_error *error);

enum {
  WICK_LLM_NO_SPECULATION = 1,  // never guess tokens; the answers are the same
  // Reuse only whole chunks of earlier prompts, so that an answer is exactly that of a new
  // wick_llm. A cache that cannot be rewound is still continued from its end.
  WICK_LLM_REPEATABLE = 2,
};

typedef struct wick_llm_options {
  size_t size;
  // The method that answers, such as one adapter's in a LoRA export. NULL takes prefill and decode,
  // or else forward.
  const char *method;
  // The most tokens of the conversation. 0 takes what the file states, or else what its cache has
  // rows for. More than that gives WICK_BAD_ARGUMENT.
  size_t context;
  size_t flags;
  // Optional: a smaller model with the same vocabulary, which guesses tokens for this one to check.
  // It must outlive the conversation, and runs on its threads. Its memory is never the `buffer`.
  const wick_model *draft;
} wick_llm_options;

// The same, with a choice of method, context and speculation. `llm_options` may be NULL.
WICK_API wick_status wick_llm_open_with(const wick_model *model, const wick_tokenizer *tokenizer,
                                        const wick_options *options,
                                        const wick_llm_options *llm_options, wick_llm **llm,
                                        wick_error *error);

// NULL is ignored.
WICK_API void wick_llm_close(wick_llm *llm);

// The most tokens that the conversation can hold, prompts and answers together.
WICK_API size_t wick_llm_context(const wick_llm *llm);

enum {
  WICK_ANSWER_IGNORE_END = 1,      // go on after a token that ends a text or a turn
  WICK_ANSWER_NEW_CHAT = 2,        // wick_llm_chat: the messages replace the conversation
  WICK_ANSWER_CONTROL_TOKENS = 4,  // wick_llm_generate: names such as <s> become control tokens
  WICK_ANSWER_LOGPROBS = 8,        // fill in the answer's `logprobs`
  // wick_llm_chat: calls of the chat's tools go to the answer's `tool_calls`, and not to its text.
  // With tools, a template whose form of calls is not known gives WICK_UNSUPPORTED.
  WICK_ANSWER_TOOL_CALLS = 16,
  WICK_ANSWER_ONE_TOOL_CALL = 32,  // with that flag: the answer ends after its first call
};

// Since 0 takes a default, these ask for what no number can.
enum {
  WICK_SAMPLING_GREEDY = 1,  // take the likeliest token, whatever the temperature
  WICK_SAMPLING_DRAW = 2,    // draw even without a temperature: at the model's, or else at 1
  WICK_SAMPLING_NO_TOP_K = 4,
  WICK_SAMPLING_NO_MIN_P = 8,
};

typedef struct wick_logit_bias {
  int32_t token;
  float bias;  // added to its logit; -INFINITY forbids the token
} wick_logit_bias;

// Called once before each new token, with the conversation so far, and may change the logits. It
// must not call the wick_llm, but to cancel. wick_llm_next fails with any status but WICK_OK.
typedef wick_status (*wick_logits_hook)(void *user, const int32_t *tokens, size_t token_count,
                                        float *logits, size_t logit_count);

enum {
  WICK_TOOLS_AUTO = 0,      // the model chooses between text and calls
  WICK_TOOLS_NONE = 1,      // it sees the tools, but cannot begin a call
  WICK_TOOLS_REQUIRED = 2,  // the reply is only calls, with arguments held to the tools' schemas
};

enum { WICK_MOST_TOP_LOGPROBS = 64 };

// NULL gives all the defaults: the sampling of the tokenizer's generation_config.json, or else the
// likeliest token each time, until the model or the context ends.
// Nothing here but `hook_user` need outlive the call that takes it.
typedef struct wick_answer_options {
  size_t size;
  size_t max_tokens;

  // These act in this order, as in transformers, and 0 takes the default. Without a temperature
  // the likeliest token is taken, so only the penalty counts.
  double repetition_penalty;  // above 1 it lowers every token that the conversation holds
  double temperature;
  uint64_t top_k;
  double top_p, min_p;  // from 0 to 1
  uint64_t seed;        // a draw depends only on this, on its position, and on the logits

  // The text ends before the first of these. At most 64, of 1 to 1,024 bytes each. One may
  // hold the name of a control token.
  const char *const *stops;
  size_t stop_count;

  // "chatml", "llama3", "gemma", "phi3", "phi4" or "phi4-mini". NULL takes the model's template.
  const char *chat_format;
  size_t flags;
  size_t sampling;  // WICK_SAMPLING flags

  // For the chat template, as JSON text: a list of the tools' schemas, and an object of variables
  // such as {"enable_thinking": false}. They hold for the chat's later turns too, until replaced.
  const char *tools, *variables;

  // The logits pass through `biases`, the penalties, `hook` and the mask of `schema`, in that
  // order, before the temperature.
  const wick_logit_bias *biases;
  size_t bias_count;
  // As OpenAI's, from -2 to 2. They are taken from the logit of each token that the answer holds:
  // the first once, and the second for each time.
  double presence_penalty, frequency_penalty;
  wick_logits_hook hook;
  void *hook_user;

  // A JSON schema, as text. A reply that ends with WICK_END_MODEL is valid by it, unless it is tool
  // calls. {"type": "object"} takes any object. A keyword that cannot be enforced gives
  // WICK_UNSUPPORTED, and a schema that is malformed, too large or met by nothing
  // WICK_BAD_ARGUMENT.
  const char *schema;

  size_t top_logprobs;  // how many of the likeliest tokens to report; implies WICK_ANSWER_LOGPROBS

  size_t tool_choice;     // a WICK_TOOLS value, for wick_llm_chat
  const char *tool_name;  // the reply is one call of this tool; implies WICK_TOOLS_REQUIRED
} wick_answer_options;

typedef struct wick_message {
  const char *role;  // "system", "user", "assistant", "tool", or one that the template names
  const char *text;  // never becomes a control token
} wick_message;

// Each of these six begins an answer, in place of any that is under way, and runs nothing yet. A
// prompt that exceeds the context gives WICK_BAD_ARGUMENT.

// Adds messages to the conversation. The model's reply to them joins it too. The prompt is
// what the chat template gives for all messages so far. A last one of the assistant is continued.
WICK_API wick_status wick_llm_chat(wick_llm *llm, const wick_message *messages, size_t count,
                                   const wick_answer_options *options, wick_error *error);

// The same for a JSON list of messages as transformers takes them, which may have content in parts,
// tool_calls and other fields.
WICK_API wick_status wick_llm_chat_json(wick_llm *llm, const char *messages,
                                        const wick_answer_options *options, wick_error *error);

typedef int32_t wick_part_kind;
enum { WICK_PART_TEXT = 0, WICK_PART_IMAGE = 1, WICK_PART_AUDIO = 2 };

typedef struct wick_part {
  const char *role;  // begins a message; NULL adds to that of the part before
  wick_part_kind kind;
  const char *text;
  wick_source file;  // a PNG or JPEG picture, or a recording that libsndfile reads; it is copied
} wick_part;

// The same for messages in parts, for a multimodal model. Its encoder runs during this call. In
// JSON, such a part holds its file as base64 or as a data: URL, and never names a path.
WICK_API wick_status wick_llm_chat_parts(wick_llm *llm, const wick_part *parts, size_t count,
                                         const wick_answer_options *options, wick_error *error);

// Makes `prompt` the conversation, to be continued as it is. It gets only what the tokenizer puts
// around any text, such as a first token that it does not spell itself. An encoder-decoder model
// encodes the prompt, and the conversation is then its decoder's tokens.
WICK_API wick_status wick_llm_generate(wick_llm *llm, const char *prompt,
                                       const wick_answer_options *options, wick_error *error);

// The same for exactly these tokens, which may be those of wick_llm_tokens.
WICK_API wick_status wick_llm_generate_tokens(wick_llm *llm, const int32_t *tokens, size_t count,
                                              const wick_answer_options *options,
                                              wick_error *error);

// Adds these tokens, which may be none, and continues the whole conversation. For an
// encoder-decoder model it is wick_llm_generate_tokens.
WICK_API wick_status wick_llm_continue(wick_llm *llm, const int32_t *tokens, size_t count,
                                       const wick_answer_options *options, wick_error *error);

// Runs a multimodal model's encoder on a row-major tensor that the caller has prepared, and adds a
// token for each row of its output, for wick_llm_continue. It cancels any answer. The tensor is
// uint8 if the encoder takes that, and else float32. It may leave out leading sizes of 1, or hold
// several pieces in place of the first. Such a conversation cannot be saved.
WICK_API wick_status wick_llm_add_media(wick_llm *llm, wick_part_kind kind, const wick_value *input,
                                        wick_error *error);

typedef int32_t wick_end;
enum {
  WICK_END_NOT_YET = 0,
  WICK_END_MODEL = 1,  // it gave a token that ends a text or a turn
  WICK_END_STOP = 2,   // the text reached one of `stops`
  WICK_END_MAX_TOKENS = 3,
  WICK_END_CONTEXT = 4,  // the context is full
  WICK_END_CANCELLED = 5,
};

// The natural logarithm of the chance that the model itself gave a token, before any option acted.
typedef struct wick_logprob {
  int32_t token;
  float logprob;
} wick_logprob;

typedef struct wick_tool_call {
  const char *name;
  const char *arguments;  // a JSON object
} wick_tool_call;

// An answer so far. Later releases may add fields at the end.
typedef struct wick_answer {
  // What the last call added: whole characters, perhaps none, and then a NUL. It is the model's own
  // text, which may hold NULs and other control characters.
  const char *text;
  size_t text_size;
  wick_end end;
  const int32_t *tokens;  // all the new ones, with those that ended the answer
  size_t token_count;
  size_t prompt_tokens;  // the whole conversation before the answer
  size_t reused_tokens;  // those of them that the cache held already
  // The time spent up to the first new token, and on the others.
  double prefill_seconds, decode_seconds;
  // How many guessed tokens the model has checked, and how many of them were its own choice.
  size_t guessed_tokens, accepted_tokens;
  // With WICK_ANSWER_LOGPROBS, a row of 1 + `top_logprobs` for each of `tokens`: that token, and
  // then the likeliest in order. There are fewer than were asked for only in a smaller vocabulary.
  const wick_logprob *logprobs;
  size_t top_logprobs;
  // With WICK_ANSWER_TOOL_CALLS, all the calls so far. Each appears once it is whole. Text that may
  // be a call is held back, and comes as text if it turns out to be none or is cut short.
  const wick_tool_call *tool_calls;
  size_t tool_call_count;
} wick_answer;

// Runs the model on one chunk of the prompt, or gives one new token, which takes at most one run.
// Once the answer has ended, it gives no more text. `*answer` lives until the next call that
// changes `llm`. On failure it is NULL, and the answer is over.
WICK_API wick_status wick_llm_next(wick_llm *llm, const wick_answer **answer, wick_error *error);

// Makes the next wick_llm_next end the answer under way, if there is one. Any thread may call this
// at any time, and so may a signal handler. NULL is ignored.
WICK_API void wick_llm_cancel(wick_llm *llm);

// The conversation. It lives until the next call that changes `llm`.
WICK_API const int32_t *wick_llm_tokens(const wick_llm *llm, size_t *count);

// Keeps only the first `position` tokens, and cancels any answer. A length that the chat had before
// one of its turns takes it back to exactly then, even if the template has since rewritten tokens.
WICK_API wick_status wick_llm_rewind(wick_llm *llm, size_t position, wick_error *error);

// Writes the conversation and the part of the cache that it uses. The file appears whole or not at
// all, and replaces only another saved state. It names the model's files as they were loaded; if
// they are mapped or were given as bytes, the first save or restore of a wick_llm reads them once.
WICK_API wick_status wick_llm_save(wick_llm *llm, const char *path, wick_error *error);

// Replaces the conversation and the cache with saved ones, and cancels any answer. They may come
// from any machine and any earlier release, but must be of the same model files and method.
WICK_API wick_status wick_llm_restore(wick_llm *llm, const wick_source *source, wick_error *error);

#ifdef __cplusplus
}
#endif

#endif
