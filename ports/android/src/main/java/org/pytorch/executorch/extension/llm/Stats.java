package org.pytorch.executorch.extension.llm;

/** The figures of one answer, under ExecuTorch's names. Times are those of System.nanoTime. */
final class Stats {
  long loadStart;
  long loadEnd;
  long start;
  long firstToken;
  long end;
  long inModel;
  int promptTokens;
  int newTokens;

  String toJson() {
    // The first token comes of the prompt's run, so ExecuTorch counts only those after it.
    int decoded = Math.max(newTokens - 1, 0);
    long promptEnd = newTokens > 0 ? firstToken : end;
    return "{\"prefill_token_per_sec\":" + perSecond(promptTokens, promptEnd - start)
        + ",\"decode_token_per_sec\":" + perSecond(decoded, end - promptEnd)
        + ",\"prompt_tokens\":" + promptTokens
        + ",\"generated_tokens\":" + decoded
        + time("model_load_start", loadStart)
        + time("model_load_end", loadEnd)
        + time("inference_start", start)
        + time("inference_end", end)
        + time("model_execution_start", start)
        + time("model_execution_end", end)
        + time("prompt_eval_end", promptEnd)
        + time("first_token", promptEnd)
        + time("aggregate_sampling_time", 0) // it is part of the model's
        + time("aggregate_model_execution_time", inModel)
        + ",\"SCALING_FACTOR_UNITS_PER_SECOND\":1000}";
  }

  private static double perSecond(int tokens, long nanoseconds) {
    return tokens * 1e9 / Math.max(nanoseconds, 1);
  }

  private static String time(String name, long nanoseconds) {
    return ",\"" + name + "_ms\":" + nanoseconds / 1000000;
  }
}
