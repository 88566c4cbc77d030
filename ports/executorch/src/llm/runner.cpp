#include <wick/llm.h>
#include <wick_executorch/runner.h>

#include <random>

#include "failure.h"
#include "options.h"
#include "values.h"

namespace wick::et {

using namespace executorch::extension::llm;

Runner::~Runner() { wick_llm_close(llm_); }

Error Runner::load() {
  if (llm_) return Error::Ok;
  const wick_options options = default_options();
  wick_llm_options choices = {};
  choices.size = sizeof choices;
  choices.method = parts_.method.empty() ? nullptr : parts_.method.c_str();
  wick_error error;
  if (wick_llm_open_with(parts_.program->model(), parts_.tokenizer->handle(), &options, &choices,
                         &llm_, &error) != WICK_OK)
    return report(error);
  stats_.model_load_start_ms = parts_.load_start_ms;
  stats_.model_load_end_ms = time_in_ms();
  return Error::Ok;
}

size_t Runner::length() const {
  size_t count = 0;
  wick_llm_tokens(llm_, &count);
  return count;
}

void Runner::reset() {
  if (llm_) wick_llm_rewind(llm_, 0, nullptr);
  stats_.reset();
  is_prefilled_ = false;
}

// Begins an answer, which runs nothing yet.
static Error add_tokens(wick_llm *llm, const std::vector<uint64_t> &tokens) {
  std::vector<int32_t> ids;
  for (const uint64_t token : tokens) {
    ET_CHECK_OR_RETURN_ERROR(token <= INT32_MAX, InvalidArgument, "%" PRIu64 " is no token", token);
    ids.push_back(static_cast<int32_t>(token));
  }
  wick_error error;
  return ids.empty() || wick_llm_continue(llm, ids.data(), ids.size(), nullptr, &error) == WICK_OK
             ? Error::Ok
             : report(error);
}

static Error add_medium(wick_llm *llm, wick_part_kind kind, const EncoderInput &input) {
  ET_ASSIGN_OR_RETURN(tensor, input.toTensor());
  WickValue holder;
  wick_value value;
  ET_CHECK_OK_OR_RETURN_ERROR(holder.view(tensor, &value));
  value.strides = nullptr;
  wick_error error;
  return wick_llm_add_media(llm, kind, &value, &error) == WICK_OK ? Error::Ok : report(error);
}

Error Runner::add_part(const MultimodalInput &part, int32_t num_bos, int32_t num_eos) {
  if (part.is_tokens()) return add_tokens(llm_, part.get_tokens());
  if (part.is_text()) {
    ET_ASSIGN_OR_RETURN_TOKENIZER(
        tokens, parts_.tokenizer->encode(part.get_text(), static_cast<int8_t>(num_bos),
                                         static_cast<int8_t>(num_eos)));
    return add_tokens(llm_, tokens);
  }
  ET_CHECK_OK_OR_RETURN_ERROR(
      add_tokens(llm_, std::vector<uint64_t>(num_bos, parts_.tokenizer->bos_tok())));
  return part.is_image() ? add_medium(llm_, WICK_PART_IMAGE, part.get_image())
                         : add_medium(llm_, WICK_PART_AUDIO, part.get_audio());
}

// All of the inputs, or none.
Error Runner::add(const Inputs &inputs, int32_t num_bos, int32_t num_eos) {
  ET_CHECK_OR_RETURN_ERROR(
      std::min(num_bos, num_eos) >= 0 && std::max(num_bos, num_eos) <= INT8_MAX, InvalidArgument,
      "num_bos and num_eos must be from 0 to 127");
  const size_t before = length();
  if (before > 0 && !marks_each_prompt()) num_bos = num_eos = 0;
  for (const MultimodalInput &part : inputs) {
    const Error error = add_part(part, std::exchange(num_bos, 0), std::exchange(num_eos, 0));
    if (error == Error::Ok) continue;
    wick_llm_rewind(llm_, before, nullptr);
    return error;
  }
  return Error::Ok;
}

// ExecuTorch's sampler has a top-p of 0.9, whatever the model's files ask for. Its runners never
// give the last new token back to the model, so that leaves the conversation.
Error Runner::draw(size_t most, float temperature,
                   const std::function<Result<bool>(uint64_t)> &goes_on) {
  wick_answer_options options = {};
  options.size = sizeof options;
  options.max_tokens = most;
  options.flags = WICK_ANSWER_IGNORE_END;
  options.repetition_penalty = 1;
  options.sampling = WICK_SAMPLING_GREEDY;
  if (temperature != 0) {
    options.sampling = WICK_SAMPLING_NO_TOP_K | WICK_SAMPLING_NO_MIN_P;
    options.temperature = temperature;
    options.top_p = 0.9;
    options.seed = std::random_device()();
  }
  const size_t prompt = length();
  wick_error error;
  if (wick_llm_continue(llm_, nullptr, 0, &options, &error) != WICK_OK) return report(error);
  stops_ = false;
  size_t count = 0;
  for (bool wants_more = true; wants_more && !stops_;) {
    const wick_answer *so_far = nullptr;
    stats_.on_model_execution_begin();
    if (wick_llm_next(llm_, &so_far, &error) != WICK_OK) return report(error);
    stats_.on_model_execution_end();
    wants_more = !so_far->end;
    if (so_far->token_count == count) continue;
    ET_ASSIGN_OR_RETURN(is_wanted, goes_on(so_far->tokens[count++]));
    wants_more &= is_wanted;
  }
  wick_llm_rewind(llm_, prompt + (count ? count - 1 : 0), nullptr);
  return Error::Ok;
}

Result<uint64_t> Runner::prefill(const Inputs &inputs, int32_t num_bos, int32_t num_eos) {
  ET_CHECK_OK_OR_RETURN_ERROR(load());
  ET_CHECK_OK_OR_RETURN_ERROR(add(inputs, num_bos, num_eos));
  std::optional<uint64_t> next;
  ET_CHECK_OK_OR_RETURN_ERROR(draw(1, 0, [&](uint64_t token) { return next = token, false; }));
  ET_CHECK_OR_RETURN_ERROR(next, InvalidState,
                           "the prefill was stopped, or has filled the context");
  is_prefilled_ = true;
  return *next;
}

Result<uint64_t> Runner::prefill(const std::string &prompt, int32_t num_bos, int32_t num_eos) {
  return prefill(Inputs{MultimodalInput(prompt)}, num_bos, num_eos);
}

Error Runner::generate(const std::string &prompt, const Config &config, TokenCallback on_token,
                       StatsCallback on_stats) {
  return answer(prompt.empty() ? Inputs() : Inputs{MultimodalInput(prompt)}, config, on_token,
                on_stats);
}

Error Runner::answer(const Inputs &inputs, const Config &config, const TokenCallback &on_token,
                     const StatsCallback &on_stats) {
  ET_CHECK_OK_OR_RETURN_ERROR(load());
  ET_CHECK_OR_RETURN_ERROR(!inputs.empty() || is_prefilled_, InvalidState,
                           "an empty prompt must follow a prefill");
  stats_.reset();
  stats_.inference_start_ms = time_in_ms();
  const size_t before = length();
  ET_CHECK_OK_OR_RETURN_ERROR(add(inputs, config.num_bos, config.num_eos));
  stats_.token_encode_end_ms = time_in_ms();
  const size_t prompt = length(), context = wick_llm_context(llm_);
  stats_.num_prompt_tokens = static_cast<int64_t>(inputs.empty() ? prompt : prompt - before);
  const int32_t most =
      config.resolve_max_new_tokens(static_cast<int64_t>(context), static_cast<int64_t>(prompt));
  if (most == 0) wick_llm_rewind(llm_, before, nullptr);
  ET_CHECK_OR_RETURN_ERROR(most > 0, InvalidArgument,
                           "%zu tokens leave no room for an answer, with a context of %zu, seq_len "
                           "%d and max_new_tokens %d",
                           prompt, context, config.seq_len, config.max_new_tokens);
  is_prefilled_ = false;

  const auto emit = [&](const std::string &piece) {
    if (!config.warming) safe_printf(piece.c_str()), std::fflush(stdout);
    if (on_token) on_token(piece);
  };
  if (config.echo && !inputs.empty() && inputs.back().is_text()) emit(inputs.back().get_text());
  std::optional<uint64_t> previous;
  const auto take = [&](uint64_t token) -> Result<bool> {
    if (!previous) stats_.first_token_ms = stats_.prompt_eval_end_ms = time_in_ms();
    stats_.num_generated_tokens += previous.has_value();
    ET_ASSIGN_OR_RETURN_TOKENIZER(piece, parts_.tokenizer->decode(previous.value_or(token), token));
    previous = token;
    emit(piece);
    return config.ignore_eos || parts_.end_tokens.count(token) == 0;
  };
  ET_CHECK_OK_OR_RETURN_ERROR(
      draw(most, parts_.temperature == -1 ? config.temperature : parts_.temperature, take));
  stats_.inference_end_ms = time_in_ms();
  if (!config.warming) std::putchar('\n'), print_report(stats_);
  if (on_stats) on_stats(stats_);
  return Error::Ok;
}

}  // namespace wick::et
