// Drives a runner: MODEL TOKENIZER and then commands, each a letter and its text. The replies go
// to a file, since the runner has stdout.
#include <executorch/extension/llm/runner/multimodal_runner.h>
#include <executorch/extension/llm/runner/text_llm_runner.h>

#include <fstream>

using namespace executorch::extension::llm;

static Image read_image(const std::string &path) {
  std::vector<float> values(3 * 32 * 32);
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char *>(values.data()), 4 * 3 * 32 * 32);
  return {std::move(values), 32, 32, 3};
}

int main(int argc, char **argv) {
  auto tokenizer = load_tokenizer(argv[2]);
  const bool sees =
      std::any_of(argv + 3, argv + argc, [](char *command) { return *command == 'i'; });
  std::unique_ptr<IRunner> runner;
  if (sees) {
    runner = create_multimodal_runner(argv[1], std::move(tokenizer));
  } else {
    runner = create_text_llm_runner(argv[1], std::move(tokenizer));
  }
  if (!runner) return 2;
  GenerationConfig config;
  config.temperature = 0;
  config.max_new_tokens = 8;
  config.echo = false;
  size_t stop_after = 0;
  for (int i = 3; i < argc; i++) {
    const std::string text = argv[i] + 1;
    std::string reply;
    size_t pieces = 0;
    const auto on_token = [&](const std::string &piece) {
      reply += piece + "|";
      if (++pieces == stop_after) runner->stop();
    };
    const auto on_stats = [&](const Stats &stats) {
      reply += " " + std::to_string(stats.num_prompt_tokens) + "+" +
               std::to_string(stats.num_generated_tokens);
    };
    const auto prefill = [&](const MultimodalInput &input) {
      const auto token = runner->prefill({input});
      reply = token.ok() ? std::to_string(*token) : to_string(token.error());
    };
    switch (argv[i][0]) {
      case 'g': {
        const auto error = runner->generate(text, config, on_token, on_stats);
        if (error != executorch::runtime::Error::Ok) reply = to_string(error);
        break;
      }
      case 'p': prefill(make_text_input(text)); break;
      case 'i': prefill(make_image_input(read_image(text))); break;
      case 'r': runner->reset(); continue;
      case 'e': config.echo = config.ignore_eos = true; continue;
      case 'b': config.num_bos = std::stoi(text); continue;
      case 'l': config.seq_len = std::stoi(text); continue;
      case 't': config.temperature = std::stof(text); continue;
      case 's': stop_after = std::stoul(text); continue;
      default: return 1;
    }
    std::ofstream("replies", std::ios::app) << reply << '\0';
  }
}
