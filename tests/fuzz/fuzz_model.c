// A .pte or .bpte file with its blobs, then optionally a line of five dashes and a .ptd file. The
// last byte picks one of the ways in which Wick reads such files.
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "devtools/bundle.h"
#include "guard.h"
#include "harness.h"
#include "readers.h"
#include "support/refusal.h"
#include "wick/llm.h"
#include "wick/op.h"

enum { MOST_INPUTS = 64, LARGEST_INPUT = 1 << 18, MOST_METHODS = 8 };

typedef void way_to_read(const wick_source *source, fuzz_setup *setup);

// Small numbers, which serve as indices too.
static void *make_elements(const wick_value *tensor) {
  size_t count = fuzz_element_count(tensor), size = wick_dtype_size(tensor->dtype);
  if (count * size > LARGEST_INPUT) return NULL;
  uint8_t *data = memset(malloc(count * size + !count), 0x3F, count * size);
  if (wick_dtype_category(tensor->dtype) > WICK_CATEGORY_INTEGER) return data;
  memset(data, 0, count * size);
  for (size_t i = 0; i < count; i++) data[i * size] = (i + 1) % 2;
  return data;
}

static void run_method(wick_session *session, fuzz_setup *setup, const wick_method *method) {
  wick_value inputs[MOST_INPUTS];
  size_t count = method->input_count < MOST_INPUTS ? method->input_count : MOST_INPUTS;
  for (size_t i = 0; i < count; i++) {
    inputs[i] = method->inputs[i];
    if (inputs[i].kind == WICK_KIND_TENSOR) inputs[i].data = make_elements(&inputs[i]);
  }
  fuzz_setup_renew(setup);
  fuzz_succeeded(wick_session_run(session, method->name, inputs, count, NULL, 0, &fuzz_error));
  while (count) free(inputs[--count].data);
  for (size_t i = 0; wick_session_output(session, i); i++)
    fuzz_touch(wick_session_output(session, i));
}

static void run_cases(const wick_model *model, wick_session *session) {
  wick_bundle bundle;
  wick_case_result result;
  bool is_open = fuzz_succeeded(wick_bundle_open(model, &bundle, &fuzz_error));
  for (size_t i = 0; is_open && i < bundle.case_count && i < MOST_METHODS; i++) {
    const wick_test_case *test = &bundle.cases[i];
    if (fuzz_succeeded(wick_session_run(session, test->method, test->inputs, test->input_count,
                                        NULL, 0, &fuzz_error)))
      fuzz_succeeded(
          wick_case_verify(test, session, (wick_tolerance){1e-3, 1e-3}, &result, &fuzz_error));
  }
  wick_bundle_close(&bundle);
}

static void generate(const wick_model *model, fuzz_setup *setup) {
  wick_llm *llm = NULL;
  const wick_answer *answer = NULL;
  wick_answer_options options = {.size = sizeof options, .max_tokens = 2};
  fuzz_setup_renew(setup);
  if (!fuzz_succeeded(wick_llm_open(model, NULL, &setup->options, &llm, &fuzz_error))) return;
  for (int32_t last = 1; last <= 2; last++) {  // the second prompt reuses a part of the cache
    bool goes_on = fuzz_succeeded(
        wick_llm_generate_tokens(llm, (int32_t[]){0, 1, last}, 3, &options, &fuzz_error));
    while (goes_on)
      goes_on = fuzz_succeeded(wick_llm_next(llm, &answer, &fuzz_error)) && !answer->end;
  }
  wick_llm_close(llm);
}

static void load_and_run(const wick_source *source, fuzz_setup *setup) {
  wick_model *model = NULL;
  wick_session *session = NULL;
  fuzz_guard guard;
  if (fuzz_succeeded(wick_model_load(source, &setup->options, &model, &fuzz_error)) &&
      fuzz_succeeded(wick_session_open(model, &setup->options, &session, &fuzz_error))) {
    fuzz_guard_attach(&guard, session);
    for (size_t i = 0; i < MOST_METHODS && wick_model_method(model, i); i++)
      run_method(session, setup, wick_model_method(model, i));
    run_cases(model, session);
    generate(model, setup);
  }
  wick_session_close(session);
  wick_model_close(model);
}

static wick_status take_most_calls(const wick_operator_call *call) {
  return call->output(call, 0).rank == 3 ? WICK_DECLINED : WICK_OK;
}

// Reads all that it is given, writes its first argument, and tries to shrink its outputs.
static wick_status touch_call(const wick_operator_call *call) {
  for (size_t i = 0; i < call->arg_count; i++) {
    wick_value arg = call->arg(call, i);
    if (arg.kind != WICK_KIND_LIST) fuzz_touch(&arg);
    for (size_t j = 0; arg.kind == WICK_KIND_LIST && j < (size_t)arg.integer; j++)
      fuzz_touch((wick_value[]){call->item(call, i, j)});
    if (i == 0 && arg.kind == WICK_KIND_TENSOR && fuzz_element_count(&arg))
      memset(arg.data, 0, fuzz_element_count(&arg) * wick_dtype_size(arg.dtype));
  }
  for (size_t i = 0; i < call->output_count; i++) {
    wick_value out = call->output(call, i);
    int64_t sizes[WICK_MAX_RANK];
    if (fuzz_element_count(&out))
      memset(out.data, 0, fuzz_element_count(&out) * wick_dtype_size(out.dtype));
    for (size_t d = 0; d < out.rank; d++) sizes[d] = d ? out.sizes[d] : out.sizes[d] / 2;
    out.sizes = sizes;
    call->set_output(call, i, &out);
  }
  return WICK_OK;
}

// Then once more, with operators whose calls only the file describes.
static void load_plain_and_run(const wick_source *source, fuzz_setup *setup) {
  static const char *const names[] = {"aten::add.out",          "aten::cat.out",
                                      "aten::index.Tensor_out", "aten::index_put_",
                                      "aten::mul.out",          "aten::native_layer_norm.out",
                                      "aten::relu.out",         "aten::split_with_sizes_copy.out",
                                      "aten::view_copy.out",    "llama::update_cache.out"};
  setup->options.flags = WICK_NO_OPTIMIZE;
  load_and_run(source, setup);
  wick_operator ops[WICK_COUNT(names)];
  const wick_operator *list[WICK_COUNT(names) + 1] = {NULL};
  for (size_t i = 0; i < WICK_COUNT(names); i++) {
    ops[i] = (wick_operator){sizeof ops[i],
                             names[i],
                             WICK_NO_SCHEMA | (i % 2 ? WICK_MAY_WRITE_ARGS : 0),
                             .shape = take_most_calls,
                             .run = touch_call,
                             .written_args = 1};
    list[i] = &ops[i];
  }
  setup->options.flags = source->byte_count / 16 % 4 ? 0 : WICK_NO_OPTIMIZE;
  setup->options.op_lists = (const wick_operator *const *const[]){list, NULL};
  fuzz_setup_renew(setup);
  load_and_run(source, setup);
  setup->options.op_lists = NULL;
}

// Once to count the requests for memory, and once more with one of them refused.
static void run_short_of_memory(const wick_source *source, fuzz_setup *setup) {
  uint64_t luck = fuzz_hash((wick_bytes){source->bytes, source->byte_count});
  way_to_read *way = luck % 2 ? load_and_run : fuzz_inspect;
  arena_requests = 0;
  way(source, setup);
  refused_request = 1 + luck / 2 % arena_requests;
  arena_requests = 0;
  way(source, setup);
  refused_request = 0;
}

static void run_on_device(const wick_source *source, fuzz_setup *setup) {
  (void)setup;
  wick_device_model *model = fuzz_load_on_device(source);
  if (model) fuzz_run_on_device(model);
}

static void embed(const wick_source *source, fuzz_setup *setup) {
  fuzz_embed(source, setup, (wick_embed_target)(source->byte_count / 4 % WICK_EMBED_TARGET_COUNT));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static way_to_read *const ways[] = {load_and_run, load_plain_and_run, fuzz_inspect, run_on_device,
                                      embed,        run_short_of_memory};
  if (size == 0) return 0;
  wick_bytes ptd = {data, size - 1}, pte = fuzz_take_until(&ptd, "\n-----\n");
  wick_source sources[] = {{NULL, fuzz_copy(pte), pte.size}, {NULL, fuzz_copy(ptd), ptd.size}};
  fuzz_setup setup;
  fuzz_setup_init(&setup, 2, 0xFF);
  setup.options.data = &sources[1];
  setup.options.data_count = ptd.size > 0;
  ways[data[size - 1] % WICK_COUNT(ways)](sources, &setup);
  fuzz_require_released(&setup);
  free((void *)sources[0].bytes);
  free((void *)sources[1].bytes);
  return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) __attribute__((weak));

static uint32_t word_at(const uint8_t *data, size_t at) {
  uint32_t word = 0;
  memcpy(&word, data + at, sizeof word);
  return word;
}

// Moving bytes breaks every offset, so most changes are to one word, where it lies. A size stands
// in several places, and gets further if it changes in all of them.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  static const uint32_t extremes[] = {0,          1,       0x7FFFFFFF, 0x80000000,
                                      0xFFFFFFFF, 0x10000, 0x7F800000, 0x7FC00000};
  uint64_t bits = wick_mix(seed), more = wick_mix(bits);
  if (size < 16 || bits % 8 == 0) return LLVMFuzzerMutate(data, size, bits % 32 ? size : most);
  size_t at = (bits >> 32) % (size / 4) * 4;
  uint32_t old = word_at(data, at), word = word_at(data, (more >> 32) % (size / 4) * 4);
  switch (bits / 8 % 8) {
    case 0: word = extremes[more % WICK_COUNT(extremes)]; break;
    case 1: word = more % 20; break;
    case 2: word = old + more % 5 - 2; break;
    case 3: word = old + 4 * (more % 17) - 32; break;
    case 4: word = old ^ 1u << more % 32; break;
    case 5: word = (old & 0xFFFFFF) | (uint32_t)(more % 64) << 24; break;  // where a tag lies
    case 6: data[size - 1] = (uint8_t)more; return size;
    default: break;
  }
  memcpy(data + at, &word, sizeof word);
  for (size_t i = 0; bits % 8 == 1 && old > 1 && i + 4 < size; i += 4) {
    if (word_at(data, i) == old) memcpy(data + i, &word, sizeof word);
  }
  return size;
}
