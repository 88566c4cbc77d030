#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/audio/audio.h"
#include "report/messages.h"

typedef enum flag_id {
  OUTPUT,
  AFTER,
  SHOWN_METHOD,
  LIST_PASSES,
  TARGET,
  FOLDER,
  NAME,
  MAX_RAM,
  QUANTIZED_IO,
  LOADER,
  EMBEDDED_METHOD,
  EMBEDDED_DATA,
  LABELS,
  TOP,
  DUMP,
  STOP_AT_NAN,
  STREAM,
  LANGUAGE,
  TRANSLATE,
  FORMAT,
  TIMESTAMPS,
  TRANSCRIPT,
  HOST,
  PORT,
  API_KEY_FILE,
  ALLOW_ORIGIN,
  PARALLEL,
  QUEUE,
  SERVED_NAME,
  MEL,
  AGAINST,
  TOLERANCE,
  HTML,
  RUNS,
  RTOL,
  ATOL,
  TEXT,
  TRUNCATE,
  TEXT_INPUTS,
  TOKENIZER,
  TEXT_METHOD,
  CONTEXT,
  DRAFT,
  NO_SPECULATION,
  PROMPT,
  CONTROL_TOKENS,
  LOGPROBS,
  SYSTEM,
  IMAGE,
  AUDIO,
  CHAT_FORMAT,
  VARIABLE,
  MAX_TOKENS,
  TEMPERATURE,
  TOP_K,
  TOP_P,
  MIN_P,
  PENALTY,
  LOGIT_BIAS,
  SCHEMA,
  TEXT_SEED,
  STOP,
  JSON,
  TRACE,
  ETDUMP,
  METHOD,
  THREADS,
  DATA,
  MEMORY_LIMIT,
  MMAP,
  DEVICE,
  PIPELINE_CACHE,
  PRECISION,
  NO_OPTIMIZE,
  SKIP_PASS,
  STOP_AFTER,
  SEED,
  OPS,
  PRESET,
  RESIZE,
  LETTERBOX,
  CROP,
  MEAN,
  STD,
  SAMPLE_RATE,
  FLAG_COUNT
} flag_id;

// getopt_long gives 1 for an operand and a letter for a short flag, so ids start after those.
enum { OPERAND = 1, FIRST_ID = 256, MAX_THREADS = 256, MAX_PENALTY = 1000000 };
enum { MAX_PARALLEL = 64, MAX_QUEUE = 1024 };

static const struct flag {
  unsigned group;
  const char *name, *value, *help;
} flags[FLAG_COUNT] = {
    [OUTPUT] = {OUTPUT_FLAGS, "output", "DIR", "write output_0.npy, output_1.npy, ... into DIR"},
    [AFTER] = {IR_FLAGS, "after", "PASS",
               "or transforms, or all that change it (default: the last)"},
    [SHOWN_METHOD] = {IR_FLAGS, "method", "NAME", "print only this method"},
    [LIST_PASSES] = {IR_FLAGS, "list", NULL, "only name the passes, in their order"},
    [TARGET] = {EMBED_FLAGS | IR_FLAGS, "target", "TARGET",
                "cortex-m4, cortex-m55, or generic for any core"},
    [FOLDER] = {EMBED_FLAGS, "output", "DIR", "write NAME.c and NAME.h into DIR"},
    [NAME] = {EMBED_FLAGS, "name", "NAME", "start every C name so (default: the file's name)"},
    [MAX_RAM] = {EMBED_FLAGS, "max-ram", "BYTES", "fail if the arena would be larger"},
    [QUANTIZED_IO] = {EMBED_FLAGS, "quantized-io", NULL,
                      "take and give integers where the model quantizes floats"},
    [LOADER] = {EMBED_FLAGS, "loader", NULL, "only list its operators, to load it on the device"},
    [EMBEDDED_METHOD] = {EMBED_FLAGS, "method", "NAME", "the method to embed (default: forward)"},
    [EMBEDDED_DATA] = {EMBED_FLAGS, "data", "FILE", "a .ptd file of its weights; may be repeated"},
    [LABELS] = {OUTPUT_FLAGS, "labels", "FILE",
                "name the best classes, or class ids; one name a line"},
    [TOP] = {OUTPUT_FLAGS, "top", "K", "print the K best classes (default with --labels: 5)"},
    [DUMP] = {OUTPUT_FLAGS, "dump", "DIR", "write what each step makes into a new folder"},
    [STOP_AT_NAN] = {OUTPUT_FLAGS, "stop-at-nan", NULL, "fail at the first step that makes a NaN"},
    [STREAM] = {OUTPUT_FLAGS, "stream", NULL,
                "feed a recording frame by frame, and keep the state"},
    [LANGUAGE] = {SPEECH_FLAGS, "language", "NAME",
                  "the one spoken, as in de or German (default: detected)"},
    [TRANSLATE] = {SPEECH_FLAGS, "translate", NULL, "write English, whatever is spoken"},
    [FORMAT] = {SPEECH_FLAGS, "format", "NAME",
                "text (the default), or srt, vtt or json with timestamps"},
    [TIMESTAMPS] = {SPEECH_FLAGS, "timestamps", NULL, "decode with timestamps, for plain text too"},
    [TRANSCRIPT] = {SPEECH_FLAGS, "output", "FILE",
                    "write there, in the format that its ending names"},
    [HOST] = {SERVE_FLAGS, "host", "ADDRESS",
              "listen there (default: 127.0.0.1); beyond loopback, with a key"},
    [PORT] = {SERVE_FLAGS, "port", "N",
              "listen on this port, or with 0 on a free one (default: 8000)"},
    [API_KEY_FILE] = {SERVE_FLAGS, "api-key-file", "FILE",
                      "the key that clients must give (default: $WICK_API_KEY)"},
    [ALLOW_ORIGIN] = {SERVE_FLAGS, "allow-origin", "ORIGIN",
                      "let web pages from there call it; may be repeated"},
    [PARALLEL] = {SERVE_FLAGS, "parallel", "N", "answer N requests at a time (default: 4)"},
    [QUEUE] = {SERVE_FLAGS, "queue", "N", "let N more wait, and refuse the rest (default: 64)"},
    [SERVED_NAME] = {SERVE_FLAGS, "name", "NAME",
                     "the model's id in the API (default: the file's name)"},
    [MEL] = {SPEECH_FLAGS | SERVE_FLAGS, "mel", "FILE",
             "a .pte file that makes the features of audio"},
    [LOGPROBS] = {PROMPT_FLAGS, "logprobs", "K",
                  "with --json: each token's log-probability, and the K highest"},
    [IMAGE] = {CHAT_FLAGS, "image", "FILE", "a picture for the first message; may be repeated"},
    [AUDIO] = {CHAT_FLAGS, "audio", "FILE", "a recording for the first message; may be repeated"},
    [LOGIT_BIAS] = {TEXT_FLAGS, "logit-bias", "ID=X", "add X to a token's logit; may be repeated"},
    [SCHEMA] = {TEXT_FLAGS, "schema", "FILE", "hold each answer to this JSON schema"},
    [LETTERBOX] = {IMAGE_FLAGS, "letterbox", NULL,
                   "or fit it whole into the model's size, with grey bars"},
    [AGAINST] = {DIFF_FLAGS, "against", "WAY",
                 "exported (the default), vulkan, or a value of WICK_CPU such as scalar"},
    [TOLERANCE] = {DIFF_FLAGS, "tolerance", "X",
                   "let results differ by X of their peak (default: 0.001; half: 0.05)"},
    [HTML] = {INSPECT_FLAGS, "html", "FILE",
              "also write a page that draws the steps and their memory"},
    [RUNS] = {TIMING_FLAGS, "runs", "N", "time N runs (default: one second's worth, at least 10)"},
    [RTOL] = {CHECK_FLAGS, "rtol", "X", "let a float be off by X times its value (default: 0.01)"},
    [ATOL] = {CHECK_FLAGS, "atol", "X", "and by X more (default: 0.01)"},
    [TEXT] = {CALL_FLAGS, "text", "TEXT", "give a text model its ids and mask; twice for a pair"},
    [TRUNCATE] = {CALL_FLAGS, "truncate", NULL, "cut a text that is too long for the model"},
    [TEXT_INPUTS] = {CALL_FLAGS | SERVE_FLAGS, "text-inputs", "LIST",
                     "their order, as in ids,types,mask (default: found by trying)"},
    [TOKENIZER] = {TEXT_FLAGS | CALL_FLAGS | SPEECH_FLAGS | SERVE_FLAGS, "tokenizer", "FILE",
                   "or its folder (default: the model's folder)"},
    [TEXT_METHOD] = {TEXT_FLAGS | SERVE_FLAGS, "method", "NAME",
                     "the method that answers, such as a LoRA adapter's"},
    [CONTEXT] = {TEXT_FLAGS | SERVE_FLAGS, "context", "N",
                 "hold at most N tokens (default: as many as the model)"},
    [DRAFT] = {TEXT_FLAGS | SERVE_FLAGS, "draft", "FILE",
               "a smaller model that guesses tokens for this one"},
    [NO_SPECULATION] = {TEXT_FLAGS | SERVE_FLAGS, "no-speculation", NULL,
                        "never guess tokens; the answers are the same"},
    [PROMPT] = {PROMPT_FLAGS, "prompt", "TEXT", "the text to continue"},
    [CONTROL_TOKENS] = {PROMPT_FLAGS | CALL_FLAGS, "control-tokens", NULL,
                        "read names such as <s> in the text as tokens"},
    [SYSTEM] = {CHAT_FLAGS, "system", "TEXT", "the system message"},
    [CHAT_FORMAT] = {CHAT_FLAGS | SERVE_FLAGS, "chat-format", "NAME",
                     "chatml, llama3, gemma, phi3, phi4 or phi4-mini (default: its template)"},
    [VARIABLE] = {CHAT_FLAGS, "variable", "NAME=X",
                  "for the template, as in enable_thinking=false; may be repeated"},
    [MAX_TOKENS] = {TEXT_FLAGS, "max-tokens", "N", "end an answer after N tokens"},
    [TEMPERATURE] = {TEXT_FLAGS, "temperature", "T",
                     "0 takes the likeliest token (default: generation_config.json's, or 0)"},
    [TOP_K] = {TEXT_FLAGS, "top-k", "K", "draw from the K likeliest tokens"},
    [TOP_P] = {TEXT_FLAGS, "top-p", "P", "and from the fewest whose chances add up to P"},
    [MIN_P] = {TEXT_FLAGS, "min-p", "P", "and from those with P of the best one's chance"},
    [PENALTY] = {TEXT_FLAGS, "repetition-penalty", "X",
                 "above 1, it lowers tokens that have occurred"},
    [TEXT_SEED] = {TEXT_FLAGS, "seed", "N", "seed for the draws (default: a new one)"},
    [STOP] = {TEXT_FLAGS, "stop", "TEXT", "end an answer before this text; may be repeated"},
    [JSON] = {DEVICES_FLAGS | TIMING_FLAGS | CHECK_FLAGS | PROMPT_FLAGS | OUTPUT_FLAGS |
                  DIFF_FLAGS | INSPECT_FLAGS,
              "json", NULL, "print one JSON object"},
    [TRACE] = {TRACE_FLAGS, "trace", "FILE", "also write a trace that Perfetto opens"},
    [ETDUMP] = {TRACE_FLAGS, "etdump", "FILE",
                "also write an ETDump that ExecuTorch's Inspector opens"},
    [METHOD] = {CALL_FLAGS, "method", "NAME", "the method to run (default: forward)"},
    [THREADS] = {ENGINE_FLAGS | INSPECT_FLAGS, "threads", "N",
                 "threads to run on (default, or 0: one per CPU)"},
    [DATA] = {ENGINE_FLAGS | INSPECT_FLAGS | IR_FLAGS, "data", "FILE",
              "a .ptd file of external weights; may be repeated"},
    [MEMORY_LIMIT] = {ENGINE_FLAGS | INSPECT_FLAGS, "memory-limit", "MIB",
                      "refuse a model, or a run, that needs more"},
    [MMAP] = {ENGINE_FLAGS | INSPECT_FLAGS, "mmap", NULL,
              "map the model's files, which must then not be written"},
    [DEVICE] = {ENGINE_FLAGS | INSPECT_FLAGS | IR_FLAGS, "device", "NAME",
                "cpu (the default), vulkan, or vulkan:N as in wick devices"},
    [PIPELINE_CACHE] = {ENGINE_FLAGS, "pipeline-cache", "FILE",
                        "keep the GPU's compiled pipelines there for the next time"},
    [PRECISION] = {ENGINE_FLAGS | INSPECT_FLAGS | IR_FLAGS, "precision", "NAME",
                   "exact (the default), or half for 16-bit weights, caches and products"},
    [NO_OPTIMIZE] = {ENGINE_FLAGS, "no-optimize", NULL, "run the operators as they were exported"},
    [SKIP_PASS] = {MODEL_FLAGS | EMBED_FLAGS | IR_FLAGS, "skip-pass", "PASS",
                   "leave out a pass of wick ir --list; may be repeated"},
    [STOP_AFTER] = {MODEL_FLAGS | EMBED_FLAGS | IR_FLAGS, "stop-after", "PASS",
                    "leave out all later passes but the required ones"},
    [SEED] = {MODEL_FLAGS, "seed", "N", "seed for random operators (default: 0)"},
    [OPS] = {OPS_FLAGS, "ops", "FILE", "a shared library of operators; may be repeated"},
    [PRESET] = {IMAGE_FLAGS, "preset", "imagenet", "resize, crop and normalise as for ImageNet"},
    [RESIZE] = {IMAGE_FLAGS, "resize", "N|WxH", "resize an image's shorter side, or both; or none"},
    [CROP] = {IMAGE_FLAGS, "crop", "N|WxH", "then keep its centre (default: the model's size)"},
    [MEAN] = {IMAGE_FLAGS, "mean", "X|R,G,B", "then subtract this from pixels scaled to 0..1"},
    [STD] = {IMAGE_FLAGS, "std", "X|R,G,B", "then divide by this"},
    [SAMPLE_RATE] = {IMAGE_FLAGS, "sample-rate", "HZ",
                     "the model's, to which audio is brought (default: 16000)"},
};

// Moves `*text` past a whole number, if one within the bounds stands there.
static bool take_number(const char **text, uint64_t least, uint64_t most, uint64_t *number) {
  if (!isdigit((unsigned char)**text)) return false;
  char *end = NULL;
  errno = 0;
  *number = strtoull(*text, &end, 10);
  *text = end;
  return errno == 0 && *number >= least && *number <= most;
}

static bool parse_number(flag_id id, const char *text, uint64_t least, uint64_t most,
                         uint64_t *number) {
  const char *at = text;
  REQUIRE(take_number(&at, least, most, number) && !*at,
          "--%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", flags[id].name,
          least, most, text);
  return true;
}

static bool parse_target(const char *text, arguments *self) {
  self->has_target = true;
  for (self->target = 0; self->target < WICK_EMBED_TARGET_COUNT; self->target++) {
    if (strcmp(text, wick_embed_target_name(self->target)) == 0) return true;
  }
  return FAIL("--target needs cortex-m4, cortex-m55 or generic, not \"%s\"", text);
}

static bool parse_size(flag_id id, const char *text, image_size *size) {
  const char *at = text;
  uint64_t width = 0, height = 0;
  bool is_size = take_number(&at, 1, MAX_SIDE, &width);
  if (is_size && *at == 'x') {
    at++;
    is_size = take_number(&at, 1, MAX_SIDE, &height);
  }
  REQUIRE(is_size && !*at, "--%s needs a size such as 224 or 320x240, up to %d a side, not \"%s\"",
          flags[id].name, MAX_SIDE, text);
  *size = (image_size){(int64_t)width, (int64_t)(id == CROP && !height ? width : height)};
  return true;
}

static bool parse_channels(flag_id id, const char *text, channel_values *out) {
  out->count = 0;
  for (const char *at = text; out->count < COUNT_OF(out->values);) {
    char *end = NULL;
    float value = strtof(at, &end);
    if (end == at || !isfinite(value) || (id == STD && value <= 0)) break;
    out->values[out->count++] = value;
    if (!*end) return true;
    if (*end != ',') break;
    at = end + 1;
  }
  return FAIL("--%s needs a number%s, or one for each channel as in 0.5,0.4,0.3, not \"%s\"",
              flags[id].name, id == STD ? " above 0" : "", text);
}

static bool parse_amount(flag_id id, const char *text, double *amount) {
  char *end = NULL;
  *amount = strtod(text, &end);
  REQUIRE(!*end && isfinite(*amount) && *amount >= 0,
          "--%s needs a number that is 0 or more, not \"%s\"", flags[id].name, text);
  return true;
}

// The library would read 0 as the default.
static bool parse_factor(flag_id id, const char *text, double most, double *factor) {
  char *end = NULL;
  *factor = strtod(text, &end);
  REQUIRE(!*end && *factor > 0 && *factor <= most,
          "--%s needs a number above 0 and at most %.0f, not \"%s\"", flags[id].name, most, text);
  return true;
}

static bool set_text_flag(arguments *self, flag_id id, const char *text) {
  wick_answer_options *answer = &self->answer;
  uint64_t count = 0;
  self->has_temperature |= id == TEMPERATURE;
  self->has_top_k |= id == TOP_K;
  self->has_min_p |= id == MIN_P;
  self->has_seed |= id == TEXT_SEED;
  switch (id) {
    case TOKENIZER: self->tokenizer = text; return true;
    case TEXT_METHOD: self->llm_method = text; return true;
    case CONTEXT: return parse_number(id, text, 1, INT32_MAX, &self->context);
    case DRAFT: self->draft = text; return true;
    case NO_SPECULATION: self->never_guesses = true; return true;
    case PROMPT: self->prompt = text; return true;
    case CONTROL_TOKENS: answer->flags |= WICK_ANSWER_CONTROL_TOKENS; return true;
    case LOGPROBS:
      self->wants_logprobs = true;
      return parse_number(id, text, 0, INT32_MAX, &self->top_logprobs);
    case LOGIT_BIAS: self->logit_biases[self->logit_bias_count++] = text; return true;
    case SCHEMA: self->schema = text; return true;
    case IMAGE: self->images[self->image_count++] = text; return true;
    case AUDIO: self->recordings[self->recording_count++] = text; return true;
    case SYSTEM: self->system = text; return true;
    case CHAT_FORMAT: answer->chat_format = text; return true;
    case VARIABLE:
      self->variables[self->variable_count++] = text;
      return (*text != '=' && strchr(text, '=')) ||
             FAIL("--variable needs NAME=VALUE, not \"%s\"", text);
    case TEMPERATURE: return parse_amount(id, text, &answer->temperature);
    case TOP_K: return parse_number(id, text, 0, INT32_MAX, &answer->top_k);
    case TOP_P: return parse_factor(id, text, 1, &answer->top_p);
    case MIN_P:
      return parse_amount(id, text, &answer->min_p) &&
             (answer->min_p <= 1 || FAIL("--min-p needs a number from 0 to 1, not \"%s\"", text));
    case PENALTY: return parse_factor(id, text, MAX_PENALTY, &answer->repetition_penalty);
    case TEXT_SEED: return parse_number(id, text, 0, UINT64_MAX, &answer->seed);
    case STOP: self->stops[answer->stop_count++] = text; return true;
    default:
      if (!parse_number(id, text, 1, INT32_MAX, &count)) return false;
      answer->max_tokens = (size_t)count;
      return true;
  }
}

// What follows "vulkan:", which may be nothing; or NULL.
static const char *gpu_name_in(const char *device) {
  size_t length = strlen("vulkan");
  if (strncmp(device, "vulkan", length) != 0 || !strchr(":", device[length])) return NULL;
  return device + length + (device[length] == ':');
}

// Where --against names a GPU, that has the run whose steps are judged.
static bool set_device(arguments *self, flag_id id, const char *text) {
  const char *gpu = gpu_name_in(text);
  if (gpu) self->gpu_name = gpu;
  if (id == AGAINST) self->against = gpu ? "cpu" : text;
  return gpu || id == AGAINST || strcmp(text, "cpu") == 0 ||
         FAIL("--device needs cpu, vulkan or vulkan:NAME, not \"%s\"", text);
}

static bool set_image_flag(arguments *self, flag_id id, const char *text) {
  switch (id) {
    case RESIZE:
      self->image.resize = (image_size){0};
      self->image.keeps_size = strcmp(text, "none") == 0;
      return self->image.keeps_size || parse_size(id, text, &self->image.resize);
    case CROP: return parse_size(id, text, &self->image.crop);
    case MEAN: return parse_channels(id, text, &self->image.mean);
    case STD: return parse_channels(id, text, &self->image.deviation);
    default:
      self->image.is_imagenet = strcmp(text, "imagenet") == 0;
      return self->image.is_imagenet || FAIL("--preset knows only imagenet, not \"%s\"", text);
  }
}

static bool set_flag(arguments *self, flag_id id, const char *text) {
  REQUIRE(!flags[id].value || *text, "--%s needs a value", flags[id].name);
  if (id >= TOKENIZER && id <= STOP) return set_text_flag(self, id, text);
  switch (id) {
    case STREAM: self->streams = true; return true;
    case LANGUAGE: self->language = text; return true;
    case TRANSLATE: self->translates = true; return true;
    case FORMAT: self->format = text; return true;
    case TIMESTAMPS: self->has_timestamps = true; return true;
    case MEL: self->mel = text; return true;
    case HOST: self->host = text; return true;
    case PORT: return parse_number(id, text, 0, UINT16_MAX, &self->port);
    case API_KEY_FILE: self->api_key_file = text; return true;
    case ALLOW_ORIGIN: self->origins[self->origin_count++] = text; return true;
    case PARALLEL: return parse_number(id, text, 1, MAX_PARALLEL, &self->parallel);
    case QUEUE: return parse_number(id, text, 0, MAX_QUEUE, &self->queue);
    case LETTERBOX: self->image.is_letterbox = true; return true;
    case TRANSCRIPT:
    case FOLDER:
    case OUTPUT: self->output = text; return true;
    case TARGET: return parse_target(text, self);
    case SERVED_NAME:
    case NAME: self->name = text; return true;
    case MAX_RAM: return parse_number(id, text, 1, INT64_MAX, &self->max_ram);
    case QUANTIZED_IO: self->quantizes_ports = true; return true;
    case LOADER: self->is_for_loader = true; return true;
    case LABELS: self->labels = text; return true;
    case TOP: return parse_number(id, text, 1, INT32_MAX, &self->top);
    case DUMP: self->dump = text; return true;
    case STOP_AT_NAN: self->stops_at_nan = true; return true;
    case AGAINST:
    case DEVICE: return set_device(self, id, text);
    case PIPELINE_CACHE: self->pipeline_cache = text; return true;
    case TOLERANCE: return parse_amount(id, text, &self->tolerance);
    case HTML: self->page = text; return true;
    case ETDUMP: self->etdump = text; return true;
    case SAMPLE_RATE: return parse_number(id, text, 1, MAX_SAMPLE_RATE, &self->sample_rate);
    case RUNS: return parse_number(id, text, 1, MAX_RUNS, &self->runs);
    case RTOL: return parse_amount(id, text, &self->rtol);
    case ATOL: return parse_amount(id, text, &self->atol);
    case TEXT:
      REQUIRE(self->text_count < COUNT_OF(self->texts),
              "--text may be given once, or twice for a pair");
      self->texts[self->text_count++] = text;
      return true;
    case TRUNCATE: self->truncates = true; return true;
    case TEXT_INPUTS: return text_roles_parse(text, &self->text_roles);
    case JSON: self->wants_json = true; return true;
    case TRACE: self->trace = text; return true;
    case EMBEDDED_METHOD:
    case SHOWN_METHOD:
    case METHOD: self->method = text, self->has_method = true; return true;
    case THREADS: return parse_number(id, text, 0, MAX_THREADS, &self->threads);
    case EMBEDDED_DATA:
    case DATA: self->data[self->data_count++].path = text; return true;
    case OPS: self->libraries[self->library_count++] = text; return true;
    case MEMORY_LIMIT: return parse_number(id, text, 1, SIZE_MAX >> 20, &self->memory_limit_mib);
    case MMAP: self->maps_files = true; return true;
    case PRECISION:
      self->is_half_precision = strcmp(text, "half") == 0;
      return self->is_half_precision || strcmp(text, "exact") == 0 ||
             FAIL("--precision needs exact or half, not \"%s\"", text);
    case NO_OPTIMIZE: self->skips_passes = true; return true;
    case SKIP_PASS: self->skipped_passes[self->skipped_pass_count++] = text; return true;
    case STOP_AFTER: self->last_pass = text; return true;
    case AFTER: self->shown_pass = text; return true;
    case LIST_PASSES: self->lists_passes = true; return true;
    case SEED: return parse_number(id, text, 0, UINT64_MAX, &self->seed);
    default: return set_image_flag(self, id, text);
  }
}

static void add_operand(arguments *self, const char *text) {
  if (self->model) {
    self->inputs[self->input_count++] = text;
  } else {
    self->model = text;
  }
}

static void list_options(unsigned groups, struct option *options) {
  *options++ = (struct option){"help", no_argument, NULL, 'h'};
  for (int id = 0; id < FLAG_COUNT; id++) {
    int has_value = flags[id].value ? required_argument : no_argument;
    if (flags[id].group & groups)
      *options++ = (struct option){flags[id].name, has_value, NULL, FIRST_ID + id};
  }
}

static bool is_negative_number(const char *text) {
  return text[0] == '-' && (isdigit((unsigned char)text[1]) || text[1] == '.');
}

// getopt_long takes abbreviations, which a flag added later would break.
static bool is_spelled_out(const char *word, flag_id id) {
  return strcspn(word + 2, "=") == strlen(flags[id].name);
}

static bool parse_words(int argc, char **argv, const struct option *options, arguments *out) {
  while (optind < argc && !out->wants_help) {
    const char *word = argv[optind];
    if (is_negative_number(word)) {
      add_operand(out, argv[optind++]);
      continue;
    }
    int code = getopt_long(argc, argv, "-:h", options, NULL);
    if (code == -1) break;
    REQUIRE(code != ':', "%s needs a value", word);
    REQUIRE(code != '?' && (code < FIRST_ID || is_spelled_out(word, (flag_id)(code - FIRST_ID))),
            "%s has no flag %s; see wick %s --help", argv[0], word, argv[0]);
    if (code == OPERAND) add_operand(out, word);
    if (code == 'h') out->wants_help = true;
    if (code >= FIRST_ID && !set_flag(out, (flag_id)(code - FIRST_ID), optarg)) return false;
  }
  while (optind < argc) add_operand(out, argv[optind++]);
  return true;
}

static const char **new_list(int room) {
  return (const char **)allocate_zeroed((size_t)room, sizeof(const char *));
}

bool arguments_parse(int argc, char **argv, unsigned groups, arguments *out) {
  *out = (arguments){.method = "forward",
                     .sample_rate = DEFAULT_SAMPLE_RATE,
                     .against = "exported",
                     .tolerance = -1,
                     .host = "127.0.0.1",
                     .port = 8000,
                     .parallel = 4,
                     .queue = 64,
                     .rtol = 0.01,
                     .atol = 0.01,
                     .inputs = new_list(argc),
                     .libraries = new_list(argc),
                     .variables = new_list(argc),
                     .skipped_passes = new_list(argc),
                     .logit_biases = new_list(argc),
                     .images = new_list(argc),
                     .recordings = new_list(argc),
                     .origins = new_list(argc),
                     .stops = new_list(argc),
                     .data = allocate_zeroed((size_t)argc, sizeof(wick_source))};
  struct option options[FLAG_COUNT + 2] = {{0}};
  list_options(groups, options);
  if (!parse_words(argc, argv, options, out)) return false;
  if (out->wants_help) return true;
  REQUIRE(!out->is_half_precision || !out->has_target,
          "--precision half is for this CPU, and does not go with --target");
  REQUIRE(!out->gpu_name || !out->has_target, "--device does not go with --target");
  REQUIRE(out->gpu_name || !out->pipeline_cache, "--pipeline-cache needs --device vulkan");
  REQUIRE(!out->model || !(groups & DEVICES_FLAGS), "devices takes no file");
  REQUIRE(out->model || out->lists_passes || groups & DEVICES_FLAGS,
          "%s needs a .pte file; see wick %s --help", argv[0], argv[0]);
  REQUIRE(!(groups & EMBED_FLAGS) || (out->output && (out->has_target || out->is_for_loader)),
          "embed needs --target and --output; see wick embed --help");
  REQUIRE(out->input_count == 0 || groups & (CALL_FLAGS | SPEECH_FLAGS),
          "%s takes one file, but also got %s", argv[0], out->inputs[0]);
  REQUIRE(!out->text_count || !out->input_count,
          "--text gives all the inputs, but %s was given too", out->inputs[0]);
  REQUIRE(out->text_count || !(groups & CALL_FLAGS) ||
              !(out->tokenizer || out->truncates || out->text_roles.count || out->answer.flags),
          "--tokenizer, --truncate, --text-inputs and --control-tokens need --text");
  REQUIRE(out->input_count == 1 || !(groups & SPEECH_FLAGS),
          "%s needs a .pte file and one recording; see wick %s --help", argv[0], argv[0]);
  REQUIRE(!out->wants_logprobs || out->wants_json, "--logprobs needs --json");
  REQUIRE(out->prompt || !(groups & PROMPT_FLAGS), "%s needs --prompt TEXT", argv[0]);
  return true;
}

bool arguments_open_libraries(arguments *self) {
  self->op_lists = allocate_zeroed(self->library_count + 1, sizeof *self->op_lists);
  wick_error error;
  for (size_t i = 0; i < self->library_count; i++) {
    if (!succeeded(wick_host_open_library(self->libraries[i], &self->op_lists[i], &error), &error))
      return false;
  }
  return true;
}

void arguments_free(arguments *self) {
  free((void *)self->libraries);
  free((void *)self->op_lists);
  free((void *)self->inputs);
  free((void *)self->skipped_passes);
  free((void *)self->stops);
  free((void *)self->logit_biases);
  free((void *)self->images);
  free((void *)self->recordings);
  free((void *)self->origins);
  free((void *)self->variables);
  free(self->data);
  free(self->pipeline);
}

void arguments_print_flags(unsigned groups) {
  for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
    int room = 16 - (int)strlen(flag->name);
    if (flag->group & groups)
      printf("  --%s %-*s %s\n", flag->name, room, flag->value ? flag->value : "", flag->help);
  }
  printf("  %-19s %s\n", "-h, --help", "print this text");
}
