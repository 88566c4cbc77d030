#include <executorch/extension/llm/runner/stats.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdio>

namespace executorch::extension::llm {

void safe_printf(const char *piece) {
  for (; piece && *piece; piece++) {
    const auto byte = static_cast<unsigned char>(*piece);
    if ((byte >= ' ' && byte != 0x7F) || byte == '\n' || byte == '\t') std::putchar(byte);
  }
}

long time_in_ms() {
  using namespace std::chrono;
  return static_cast<long>(
      duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count());
}

size_t get_rss_bytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return static_cast<size_t>(usage.ru_maxrss);
#else
  return static_cast<size_t>(usage.ru_maxrss) * 1024;
#endif
}

static double per_second(int64_t tokens, long ms) { return ms > 0 ? 1000.0 * tokens / ms : 0; }

static double prefill_rate(const Stats &stats) {
  return per_second(stats.num_prompt_tokens, stats.prompt_eval_end_ms - stats.inference_start_ms);
}

static double decode_rate(const Stats &stats) {
  return per_second(stats.num_generated_tokens, stats.inference_end_ms - stats.prompt_eval_end_ms);
}

std::string stats_to_json_string(const Stats &stats) {
  std::ostringstream json;
  json.imbue(std::locale::classic());
  json << "{\"prefill_token_per_sec\":" << prefill_rate(stats)
       << ",\"decode_token_per_sec\":" << decode_rate(stats)
       << ",\"prompt_tokens\":" << stats.num_prompt_tokens
       << ",\"generated_tokens\":" << stats.num_generated_tokens;
#define FIELD(name) json << ",\"" #name "\":" << stats.name
  FIELD(model_load_start_ms);
  FIELD(model_load_end_ms);
  FIELD(inference_start_ms);
  FIELD(inference_end_ms);
  FIELD(model_execution_start_ms);
  FIELD(model_execution_end_ms);
  FIELD(prompt_eval_end_ms);
  FIELD(first_token_ms);
  FIELD(aggregate_sampling_time_ms);
  FIELD(aggregate_model_execution_time_ms);
  FIELD(SCALING_FACTOR_UNITS_PER_SECOND);
#undef FIELD
  return json.str() + "}";
}

void print_report(const Stats &stats) {
  std::printf("PyTorchObserver %s\n", stats_to_json_string(stats).c_str());
  std::fflush(stdout);
  ET_LOG(Info, "%" PRId64 " prompt tokens at %.1f a second, and %" PRId64 " more at %.1f",
         stats.num_prompt_tokens, prefill_rate(stats), stats.num_generated_tokens,
         decode_rate(stats));
}

}  // namespace executorch::extension::llm
