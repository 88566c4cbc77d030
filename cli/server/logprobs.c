#ifdef WICK_HAS_LLM

#include "server/logprobs.h"

#include <math.h>
#include <stdio.h>

#include "server/buffer.h"

size_t count_characters(wick_text text) {
  size_t count = 0;
  for (size_t i = 0; i < text.size; i++) count += (text.data[i] & 0xC0) != 0x80;
  return count;
}

// A token that is a part of a character is spelled as OpenAI spells it.
static json_t *spell(wick_text bytes) {
  json_t *string = json_stringn(bytes.size ? bytes.data : "", bytes.size);
  if (string) return string;
  buffer text = {0};
  buffer_append_text(&text, "bytes:");
  for (size_t i = 0; i < bytes.size; i++) {
    char escape[8];
    snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)bytes.data[i]);
    buffer_append_text(&text, escape);
  }
  string = json_string(text.data);
  buffer_free(&text);
  return string;
}

// JSON has no infinity, so OpenAI's floor stands for it.
static json_t *number_of(wick_logprob entry) { return json_real(fmax(entry.logprob, -9999)); }

static const wick_logprob *row_of(const wick_answer *answer, size_t token) {
  return answer->logprobs + token * (1 + answer->top_logprobs);
}

static json_t *chat_entry(const wick_tokenizer *tokenizer, wick_logprob entry) {
  wick_text bytes = wick_tokenizer_bytes(tokenizer, entry.token);
  json_t *list = json_array();
  for (size_t i = 0; i < bytes.size; i++)
    json_array_append_new(list, json_integer((unsigned char)bytes.data[i]));
  return json_pack("{s:o, s:o, s:o}", "token", spell(bytes), "logprob", number_of(entry), "bytes",
                   list);
}

json_t *chat_logprobs(const wick_tokenizer *tokenizer, const wick_answer *answer, size_t first,
                      size_t end) {
  json_t *content = json_array();
  for (size_t i = first; i < end; i++) {
    const wick_logprob *row = row_of(answer, i);
    json_t *entry = chat_entry(tokenizer, row[0]), *top = json_array();
    for (size_t k = 1; k <= answer->top_logprobs; k++)
      json_array_append_new(top, chat_entry(tokenizer, row[k]));
    json_object_set_new(entry, "top_logprobs", top);
    json_array_append_new(content, entry);
  }
  return json_pack("{s:o, s:n}", "content", content, "refusal");
}

// The likeliest tokens, and then the chosen one. Of two that are spelled alike, the first counts.
static json_t *likeliest(const wick_tokenizer *tokenizer, const wick_logprob *row, size_t count) {
  json_t *object = json_object();
  for (size_t k = 1; k <= count + 1; k++) {
    wick_logprob entry = row[k % (count + 1)];
    json_t *token = spell(wick_tokenizer_bytes(tokenizer, entry.token));
    const char *name = json_string_value(token);
    size_t size = json_string_length(token);
    if (!json_object_getn(object, name, size))
      json_object_setn_new(object, name, size, number_of(entry));
    json_decref(token);
  }
  return object;
}

json_t *completion_logprobs(const wick_tokenizer *tokenizer, const wick_answer *answer,
                            size_t first, size_t end, size_t *offset) {
  json_t *tokens = json_array(), *numbers = json_array(), *top = json_array();
  json_t *offsets = json_array();
  for (size_t i = first; i < end; i++) {
    const wick_logprob *row = row_of(answer, i);
    wick_text bytes = wick_tokenizer_bytes(tokenizer, row->token);
    json_array_append_new(tokens, spell(bytes));
    json_array_append_new(numbers, number_of(row[0]));
    json_array_append_new(top, likeliest(tokenizer, row, answer->top_logprobs));
    json_array_append_new(offsets, json_integer((json_int_t)*offset));
    *offset += count_characters(bytes);
  }
  return json_pack("{s:o, s:o, s:o, s:o}", "tokens", tokens, "token_logprobs", numbers,
                   "top_logprobs", top, "text_offset", offsets);
}

#endif
