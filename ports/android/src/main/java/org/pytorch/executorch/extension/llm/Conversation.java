package org.pytorch.executorch.extension.llm;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.NativeValues;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.internal.Guard;
import org.pytorch.executorch.internal.Native;

/**
 * A wick_llm, driven as ExecuTorch's runner is. Callers enter the guard. The loop over tokens is
 * here and not in C, so no callback runs under a native frame, and a stop touches no native memory.
 */
final class Conversation extends Guard {
  // wick_part_kind
  static final int IMAGE = 1;
  static final int AUDIO = 2;

  // What next() gives in place of a token.
  private static final int NOT_YET = -1;
  private static final int ENDED = -2;

  private final LlmModuleConfig config;
  private final String[] dataPaths;
  private final Random seeds = new Random();
  private volatile boolean isStopped;
  private long loadStart;
  private long loadEnd;
  private long tokenizer;
  private long model;
  private long llm;

  Conversation(LlmModuleConfig config, String[] dataPaths) {
    super("LlmModule");
    this.config = config;
    this.dataPaths = dataPaths;
  }

  @Override
  protected void release() {
    if (llm != 0) {
      closeLlm(llm);
    }
    Native.closeModel(model);
    Native.closeTokenizer(tokenizer);
  }

  void load() {
    if (llm != 0) {
      return;
    }
    loadStart = System.nanoTime();
    if (tokenizer == 0) {
      tokenizer = Native.loadTokenizer(Native.terminated(config.getTokenizerPath()));
    }
    if (model == 0) {
      boolean maps = config.getLoadMode() != LlmModuleConfig.LOAD_MODE_FILE;
      model = Native.loadModel(config.getModulePath(), Arrays.asList(dataPaths), maps, 0);
    }
    llm = openLlm(model, tokenizer);
    loadEnd = System.nanoTime();
  }

  void stop() {
    isStopped = true;
  }

  void rewindTo(int length) {
    if (llm != 0) {
      rewind(llm, length);
    }
  }

  void prefill(String prompt) {
    isStopped = false;
    load();
    int[] tokens = encode(prompt, 0, 0);
    if (tokens.length > 0) {
      begin(llm, tokens, 1, 0, 0);
      runPrompt();
    }
  }

  void prefill(int medium, Tensor input) {
    isStopped = false;
    load();
    add(medium, input);
    begin(llm, new int[0], 1, 0, 0);
    runPrompt();
  }

  private void add(int medium, Tensor input) {
    int before = length(llm);
    int[] first = encode("", 0, 0);
    NativeValues values = new NativeValues(EValue.from(input));
    try {
      if (first.length > 0) {
        begin(llm, first, 1, 0, 0);
      }
      addMedia(llm, medium, values.words, values.buffers);
    } catch (ExecutorchRuntimeException problem) {
      rewind(llm, before);
      throw problem;
    }
  }

  void generate(Tensor image, String prompt, LlmGenerationConfig settings, LlmCallback callback) {
    isStopped = false;
    Stats stats = new Stats();
    int before = llm == 0 ? 0 : length(llm);
    try {
      load();
      stats.start = System.nanoTime();
      if (image != null) {
        add(IMAGE, image);
      }
      int[] tokens = encode(prompt, settings.getNumBos(), settings.getNumEos());
      stats.promptTokens = prompt.isEmpty() ? length(llm) : tokens.length;
      float asked = settings.getTemperature();
      float temperature = asked >= 0 ? asked : config.getTemperature();
      begin(llm, tokens, mostNewTokens(settings, tokens.length), temperature, seeds.nextLong());
    } catch (ExecutorchRuntimeException problem) {
      rewindTo(before);
      throw reported(problem, callback);
    }
    if (settings.isEcho() && !prompt.isEmpty()) {
      callback.onResult(prompt);
    }
    stream(stats, callback);
    stats.end = System.nanoTime();
    stats.loadStart = loadStart;
    stats.loadEnd = loadEnd;
    callback.onStats(stats.toJson());
  }

  private void stream(Stats stats, LlmCallback callback) {
    Characters characters = new Characters();
    for (int token = NOT_YET; token != ENDED && !isStopped; ) {
      long before = System.nanoTime();
      try {
        token = next(llm, stats.newTokens);
      } catch (ExecutorchRuntimeException problem) {
        throw reported(problem, callback);
      }
      long after = System.nanoTime();
      stats.inModel += after - before;
      if (token >= 0) {
        stats.firstToken = stats.newTokens++ == 0 ? after : stats.firstToken;
        String text = characters.add(bytesOf(tokenizer, token));
        if (!text.isEmpty()) {
          callback.onResult(text);
        }
      }
    }
  }

  private static RuntimeException reported(ExecutorchRuntimeException problem, LlmCallback to) {
    to.onError(problem.getErrorCode(), problem.getDetailedError());
    return problem;
  }

  // Runs an answer as far as its first token, which fills the cache, and takes that token back.
  private void runPrompt() {
    int length = length(llm);
    int token = NOT_YET;
    while (token == NOT_YET && !isStopped) {
      token = next(llm, 0);
    }
    rewind(llm, length);
  }

  private int[] encode(String prompt, int numBos, int numEos) {
    int[] text = tokensOf(tokenizer, prompt.getBytes(StandardCharsets.UTF_8));
    int bos = markToken(tokenizer, true);
    int eos = markToken(tokenizer, false);
    int before = length(llm) > 0 || bos < 0 ? 0 : marks(Math.max(numBos, config.getNumBos()));
    int after = text.length == 0 || eos < 0 ? 0 : marks(numEos);
    int[] tokens = new int[before + text.length + after];
    Arrays.fill(tokens, 0, before, bos);
    System.arraycopy(text, 0, tokens, before, text.length);
    Arrays.fill(tokens, before + text.length, tokens.length, eos);
    return tokens;
  }

  // One more than the context holds is refused as surely as any larger number.
  private int marks(int asked) {
    return Math.min(Math.max(asked, 0), context(llm) + 1);
  }

  private int mostNewTokens(LlmGenerationConfig settings, int promptTokens) {
    // ExecuTorch counts only new tokens if a text model takes its prompts in chunks.
    long chunk = constant(model, Native.terminated("get_max_seq_len"));
    boolean isText = config.getModelType() != LlmModuleConfig.MODEL_TYPE_MULTIMODAL;
    int held = length(llm) + promptTokens;
    int counted = isText && chunk > 0 && chunk < context(llm) ? 0 : held;
    int most = settings.getSeqLen() < 0 ? Integer.MAX_VALUE : settings.getSeqLen() - counted;
    if (settings.getMaxNewTokens() >= 0) {
      most = Math.min(most, settings.getMaxNewTokens());
    }
    if (most <= 0 || held == context(llm)) {
      throw new ExecutorchRuntimeException.ExecutorchInvalidArgumentException(
          "there is no room for a new token: the conversation would have " + held
              + " tokens, the context is " + context(llm)
              + ", seqLen is " + settings.getSeqLen()
              + " and maxNewTokens is " + settings.getMaxNewTokens());
    }
    return most;
  }

  private static native long openLlm(long model, long tokenizer);

  private static native void closeLlm(long llm);

  // What a method without inputs was exported to give, or 0.
  private static native long constant(long model, byte[] method);

  private static native int[] tokensOf(long tokenizer, byte[] text);

  // The BOS or the EOS token, or -1.
  private static native int markToken(long tokenizer, boolean isBos);

  private static native byte[] bytesOf(long tokenizer, int token);

  private static native int context(long llm);

  private static native int length(long llm);

  private static native void rewind(long llm, int length);

  private static native void addMedia(long llm, int medium, long[] words, Object[] buffers);

  private static native void begin(long llm, int[] tokens, int most, float temperature, long seed);

  private static native int next(long llm, int tokensSoFar);
}
