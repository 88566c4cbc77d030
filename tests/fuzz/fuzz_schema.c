// A JSON schema, then a model's reply, after a line of five dashes. The reply is held to the
// schema, and to calls of a tool that has it, and is parsed for such calls.
#include <stdlib.h>

#include "harness.h"
#include "llm/control/call_parser.h"
#include "llm/control/grammar.h"
#include "llm/tokenizer/json_fields.h"

#define MARKER "\n-----\n"
enum { MOST_BYTES = 400 };

static bool allows(wick_grammar *grammar, uint8_t byte) {
  wick_progress progress = grammar->now;
  return wick_grammar_push(grammar, &progress, byte);
}

// Each byte of the reply, or else the next that is allowed. Then it tries to close what is open.
static bool write_reply(wick_grammar *grammar, wick_bytes wanted, wick_buffer *text) {
  for (size_t at = 0; at < MOST_BYTES; at++) {
    if (at >= wanted.size && wick_grammar_can_end(grammar)) return true;
    uint8_t byte = at < wanted.size ? wanted.data[at] : (uint8_t) "\"]}"[at % 3];
    int tries = 0;
    for (; tries < 256 && !allows(grammar, byte); tries++) byte++;
    if (tries == 256) {
      FUZZ_REQUIRE(wick_grammar_can_end(grammar), "a dead end after %zu bytes", at);
      return true;
    }
    wick_grammar_push(grammar, &grammar->now, byte);
    wick_match_keep(&grammar->matcher, &grammar->now.match);
    WICK_BUFFER_PUSH(text, &byte);
  }
  return false;
}

static void require_json(wick_bytes text) {
  json_error_t problem;
  json_t *value = json_loadb(
      (const char *)text.data, text.size,
      JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL,
      &problem);
  FUZZ_REQUIRE(value, "%.*s: %s", WICK_SHOWN(text), problem.text);
  json_decref(value);
}

static size_t count_calls(const wick_tools *tools, wick_bytes text, bool may_have_text) {
  wick_call_parser parser = {.tools = tools, .takes_one = text.size % 4 == 0};
  wick_call_parser_push(&parser, text);
  wick_call_parser_end(&parser);
  const wick_tool_call *calls = (const wick_tool_call *)parser.calls.data;
  size_t count = parser.calls.size / sizeof *calls;
  for (size_t i = 0; i < count; i++) require_json(wick_bytes_of(calls[i].arguments));
  bool has_tag = wick_bytes_find(text, 0, wick_bytes_of(WICK_PYTHON_TAG)) != SIZE_MAX;
  FUZZ_REQUIRE(count || has_tag || wick_bytes_equal(wick_buffer_bytes(&parser.text), text),
               "text was lost");
  FUZZ_REQUIRE(may_have_text || !parser.text.size, "a forced call has text");
  wick_call_parser_free(&parser);
  return count;
}

static void hold(const wick_answer_options *options, const wick_tools *tools, wick_bytes wanted) {
  wick_grammar grammar = {0};
  wick_buffer text = {0};
  if (fuzz_succeeded(wick_grammar_open(&grammar, options, tools, &fuzz_error)) &&
      grammar.now.stage != WICK_STAGE_FREE && write_reply(&grammar, wanted, &text)) {
    if (!tools) require_json(wick_buffer_bytes(&text));
    if (options->tool_choice == WICK_TOOLS_REQUIRED)
      FUZZ_REQUIRE(count_calls(tools, wick_buffer_bytes(&text), false), "a forced call is none");
  }
  wick_buffer_free(&text);
  wick_grammar_free(&grammar);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wick_bytes reply = {data, size}, source = fuzz_take_until(&reply, MARKER);
  char *schema = calloc(source.size + 1, 1);
  if (schema && source.size) memcpy(schema, source.data, source.size);
  hold(&(wick_answer_options){.schema = schema}, NULL, reply);
  wick_tools tools = {.functions = json_pack("{s:{s:s, s:b, s:o*}}", "f", "name", "f", "strict",
                                             true, "parameters", json_loads(schema, 0, NULL)),
                      .form = size % 2 ? WICK_CALLS_TAGGED : WICK_CALLS_BARE,
                      .has_strict = true};
  hold(&(wick_answer_options){.tool_choice = size / 2 % 3}, &tools, reply);
  json_t *checked = json_stringn(reply.size ? (const char *)reply.data : "", reply.size);
  if (checked) count_calls(&tools, wick_json_text(checked), true);  // a stream gives only UTF-8
  json_decref(checked);
  wick_tools_free(&tools);
  free(schema);
  return 0;
}
