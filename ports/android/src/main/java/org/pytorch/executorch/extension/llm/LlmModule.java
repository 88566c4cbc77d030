package org.pytorch.executorch.extension.llm;

import java.io.Closeable;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.Tensor;

/**
 * A language model and one conversation. Each prompt and each answer is added to that, until {@link
 * #resetContext}. A prompt is taken as it is: the app writes the chat's control tokens into it.
 *
 * <p>Any thread may call it, and calls take turns. After {@link #close} they throw
 * IllegalStateException.
 */
public class LlmModule implements Closeable {
  public static final int MODEL_TYPE_TEXT = LlmModuleConfig.MODEL_TYPE_TEXT;
  public static final int MODEL_TYPE_TEXT_VISION = LlmModuleConfig.MODEL_TYPE_TEXT_VISION;
  public static final int MODEL_TYPE_MULTIMODAL = LlmModuleConfig.MODEL_TYPE_MULTIMODAL;

  private static final int SEQ_LEN = 128;
  private static final float OWN_TEMPERATURE = -1;

  private final Conversation conversation;

  public LlmModule(String modulePath, String tokenizerPath, float temperature) {
    this(MODEL_TYPE_TEXT, modulePath, tokenizerPath, temperature);
  }

  public LlmModule(String modulePath, String tokenizerPath, float temperature, String dataPath) {
    this(MODEL_TYPE_TEXT, modulePath, tokenizerPath, temperature, dataPath);
  }

  public LlmModule(int modelType, String modulePath, String tokenizerPath, float temperature) {
    this(modelType, modulePath, tokenizerPath, temperature, listOf(null));
  }

  public LlmModule(
      int modelType, String modulePath, String tokenizerPath, float temperature, String dataPath) {
    this(modelType, modulePath, tokenizerPath, temperature, listOf(dataPath));
  }

  public LlmModule(
      int modelType,
      String modulePath,
      String tokenizerPath,
      float temperature,
      List<String> dataFiles) {
    this(modelType, modulePath, tokenizerPath, temperature, dataFiles, 0, 0);
  }

  public LlmModule(
      int modelType,
      String modulePath,
      String tokenizerPath,
      float temperature,
      String dataPath,
      int numBos,
      int numEos) {
    this(modelType, modulePath, tokenizerPath, temperature, listOf(dataPath), numBos, numEos);
  }

  public LlmModule(
      int modelType,
      String modulePath,
      String tokenizerPath,
      float temperature,
      List<String> dataFiles,
      int numBos,
      int numEos) {
    this(
        LlmModuleConfig.create()
            .modelType(modelType)
            .modulePath(modulePath)
            .tokenizerPath(tokenizerPath)
            .temperature(temperature)
            .numBos(numBos)
            .numEos(numEos)
            .build(),
        dataFiles);
  }

  public LlmModule(LlmModuleConfig config) {
    this(config, listOf(config.getDataPath()));
  }

  private LlmModule(LlmModuleConfig config, List<String> dataFiles) {
    ExecuTorchRuntime.validateFilePath(config.getModulePath(), "model path");
    ExecuTorchRuntime.validateFilePath(config.getTokenizerPath(), "tokenizer path");
    String[] dataPaths = dataFiles.toArray(new String[0]);
    for (String path : dataPaths) {
      ExecuTorchRuntime.validateFilePath(path, "data path");
    }
    conversation = new Conversation(config, dataPaths);
  }

  /** Loads the files now, which the first prompt otherwise does. */
  public void load() {
    conversation.enter();
    try {
      conversation.load();
    } finally {
      conversation.leave();
    }
  }

  public void generate(String prompt, LlmCallback llmCallback) {
    generate(prompt, SEQ_LEN, llmCallback);
  }

  public void generate(String prompt, int seqLen, LlmCallback llmCallback) {
    generate(prompt, seqLen, llmCallback, true);
  }

  public void generate(String prompt, LlmCallback llmCallback, boolean echo) {
    generate(prompt, SEQ_LEN, llmCallback, echo);
  }

  public void generate(String prompt, int seqLen, LlmCallback llmCallback, boolean echo) {
    generate(prompt, seqLen, llmCallback, echo, OWN_TEMPERATURE, 0, 0);
  }

  public void generate(
      String prompt,
      int seqLen,
      LlmCallback llmCallback,
      boolean echo,
      float temperature,
      int numBos,
      int numEos) {
    generate(null, 0, 0, 0, prompt, seqLen, llmCallback, echo, temperature, numBos, numEos);
  }

  /** Returns when the answer has ended. An empty prompt goes on from what was prefilled. */
  public void generate(String prompt, LlmGenerationConfig config, LlmCallback llmCallback) {
    answer(null, prompt, config, llmCallback);
  }

  public void generate(
      int[] image,
      int width,
      int height,
      int channels,
      String prompt,
      int seqLen,
      LlmCallback llmCallback,
      boolean echo) {
    generate(image, width, height, channels, prompt, seqLen, llmCallback, echo, OWN_TEMPERATURE);
  }

  public void generate(
      int[] image,
      int width,
      int height,
      int channels,
      String prompt,
      int seqLen,
      LlmCallback llmCallback,
      boolean echo,
      float temperature) {
    generate(image, width, height, channels, prompt, seqLen, llmCallback, echo, temperature, 0, 0);
  }

  public void generate(
      int[] image,
      int width,
      int height,
      int channels,
      String prompt,
      int seqLen,
      LlmCallback llmCallback,
      boolean echo,
      float temperature,
      int numBos,
      int numEos) {
    LlmGenerationConfig config =
        LlmGenerationConfig.create()
            .seqLen(seqLen)
            .echo(echo)
            .temperature(temperature)
            .numBos(numBos)
            .numEos(numEos)
            .build();
    boolean hasImage = image != null && image.length > 0;
    Tensor levels = hasImage ? levels(image, shape(channels, height, width)) : null;
    answer(levels, prompt, config, llmCallback);
  }

  /** Adds text to the conversation, and runs the model on it. */
  public void prefillPrompt(String prompt) {
    conversation.enter();
    try {
      conversation.prefill(prompt);
    } finally {
      conversation.leave();
    }
  }

  /** Levels from 0 to 255, a channel at a time, for an encoder that takes uint8. */
  public void prefillImages(int[] image, int width, int height, int channels) {
    prefill(Conversation.IMAGE, levels(image, shape(channels, height, width)));
  }

  /** The same from a direct buffer's position, which stays where it is. */
  public void prefillImages(ByteBuffer image, int width, int height, int channels) {
    long[] shape = shape(channels, height, width);
    prefill(Conversation.IMAGE, Tensor.fromBlobUnsigned(part(image, shape, 1), shape));
  }

  /** Normalized values, a channel at a time, for an encoder that takes floats. */
  public void prefillImages(float[] image, int width, int height, int channels) {
    prefill(Conversation.IMAGE, Tensor.fromBlob(image, shape(channels, height, width)));
  }

  /** The same from a direct buffer in the native byte order. */
  public void prefillNormalizedImage(ByteBuffer image, int width, int height, int channels) {
    if (image.order() != ByteOrder.nativeOrder() || image.position() % 4 != 0) {
      throw new IllegalArgumentException(
          "the buffer must have the native byte order, and a position that is a multiple of 4");
    }
    long[] shape = shape(channels, height, width);
    prefill(Conversation.IMAGE, Tensor.fromBlob(part(image, shape, 4).asFloatBuffer(), shape));
  }

  /** Features, such as a mel spectrogram, for an encoder that takes floats. */
  public void prefillAudio(float[] audio, int batchSize, int nBins, int nFrames) {
    prefill(Conversation.AUDIO, Tensor.fromBlob(audio, shape(batchSize, nBins, nFrames)));
  }

  /** The same for an encoder that takes uint8. */
  public void prefillAudio(byte[] audio, int batchSize, int nBins, int nFrames) {
    prefill(Conversation.AUDIO, Tensor.fromBlobUnsigned(audio, shape(batchSize, nBins, nFrames)));
  }

  /** Samples, for an encoder that takes them as uint8. */
  public void prefillRawAudio(byte[] audio, int batchSize, int nChannels, int nSamples) {
    prefillAudio(audio, batchSize, nChannels, nSamples);
  }

  /** Begins a new conversation. */
  public void resetContext() {
    conversation.enter();
    try {
      conversation.rewindTo(0);
    } finally {
      conversation.leave();
    }
  }

  /** Ends the answer under way after the model's current run. It never waits, and never throws. */
  public void stop() {
    conversation.stop();
  }

  /**
   * Frees the model, as the garbage collector otherwise does later. During a call it throws
   * IllegalStateException, and the module stays open: stop it and wait for that call first.
   */
  @Override
  public void close() {
    conversation.close();
  }

  /**
   * @deprecated This is the older name of {@link #close}.
   */
  @Deprecated
  public void resetNative() {
    close();
  }

  private void answer(
      Tensor image, String prompt, LlmGenerationConfig config, LlmCallback callback) {
    Objects.requireNonNull(prompt, "the prompt is null");
    Objects.requireNonNull(callback, "the callback is null");
    conversation.enter();
    try {
      conversation.generate(image, prompt, config, callback);
    } finally {
      conversation.leave();
    }
  }

  private void prefill(int medium, Tensor input) {
    conversation.enter();
    try {
      conversation.prefill(medium, input);
    } finally {
      conversation.leave();
    }
  }

  private static List<String> listOf(String path) {
    boolean isNone = path == null || path.isEmpty();
    return isNone ? Collections.<String>emptyList() : Collections.singletonList(path);
  }

  private static long[] shape(long... sizes) {
    if (Tensor.numel(sizes) == 0) {
      throw new IllegalArgumentException("the sizes " + Arrays.toString(sizes) + " hold nothing");
    }
    return sizes;
  }

  private static Tensor levels(int[] image, long[] shape) {
    byte[] bytes = new byte[image.length];
    for (int i = 0; i < image.length; i++) {
      bytes[i] = (byte) image[i];
    }
    return Tensor.fromBlobUnsigned(bytes, shape);
  }

  private static ByteBuffer part(ByteBuffer buffer, long[] shape, int elementBytes) {
    long count = Tensor.numel(shape);
    if (count > buffer.remaining() / elementBytes) {
      throw new IllegalArgumentException(
          "the buffer has " + buffer.remaining() + " bytes left, too few for " + count + " values");
    }
    ByteBuffer rest = buffer.slice();
    ((Buffer) rest).limit((int) count * elementBytes); // older Androids lack ByteBuffer's override
    return rest.slice().order(ByteOrder.nativeOrder());
  }
}
