package org.pytorch.executorch.internal;

import java.io.File;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.extension.asr.AsrCallback;

/** The work of AsrModule, which is in Kotlin only for its named and default arguments. */
public final class Transcriber extends Guard {
  private final String modelPath;
  private final String tokenizerPath;
  private final List<String> dataPaths;
  private final String melPath;
  private long tokenizer;
  private long model;
  private long mel;
  private volatile long speech;

  /** The last two paths may be null. */
  public Transcriber(String modelPath, String tokenizerPath, String dataPath, String melPath) {
    super("AsrModule");
    ExecuTorchRuntime.validateFilePath(modelPath, "model path");
    if (!new File(tokenizerPath).isDirectory()) {
      ExecuTorchRuntime.validateFilePath(tokenizerPath, "tokenizer path");
    }
    if (melPath != null) {
      ExecuTorchRuntime.validateFilePath(melPath, "preprocessor path");
    }
    this.modelPath = modelPath;
    this.tokenizerPath = tokenizerPath;
    this.melPath = melPath;
    boolean hasData = dataPath != null && !dataPath.isEmpty();
    dataPaths = hasData ? Collections.singletonList(dataPath) : Collections.<String>emptyList();
  }

  @Override
  protected void release() {
    if (speech != 0) {
      closeSpeech(speech);
    }
    Native.closeModel(mel);
    Native.closeModel(model);
    Native.closeTokenizer(tokenizer);
  }

  public boolean isLoaded() {
    return isOpen() && speech != 0;
  }

  public void load() {
    enter();
    try {
      open();
    } finally {
      leave();
    }
  }

  /**
   * Gives the text between the control tokens that ExecuTorch gives, since apps cut those off by
   * their length. {@code callback} may be null.
   */
  public String transcribe(String audioPath, float temperature, AsrCallback callback) {
    enter();
    try {
      ExecuTorchRuntime.validateFilePath(audioPath, "audio path");
      open();
      begin(speech, Native.terminated(audioPath), temperature, new Random().nextLong());
      return stream(callback);
    } catch (ExecutorchRuntimeException problem) {
      if (callback != null) {
        callback.onError(problem.getErrorCode(), problem.getDetailedError());
      }
      throw problem;
    } finally {
      leave();
    }
  }

  private void open() {
    if (tokenizer == 0) {
      tokenizer = Native.loadTokenizer(Native.terminated(tokenizerPath));
    }
    if (model == 0) {
      model = Native.loadModel(modelPath, dataPaths, false, 0);
    }
    if (mel == 0 && melPath != null) {
      mel = Native.loadModel(melPath, Collections.<String>emptyList(), false, 0);
    }
    if (speech == 0) {
      speech = openSpeech(model, tokenizer, mel);
    }
  }

  private String stream(AsrCallback callback) {
    StringBuilder text = new StringBuilder();
    int given = 0;
    for (long transcript = 0; transcript == 0 || !isDone(transcript); ) {
      transcript = next(speech);
      for (byte[] phrase; (phrase = segment(speech, given)) != null; given++) {
        if (given == 0) {
          give("<|" + Native.text(language(transcript)) + "|>", text, callback);
          give("<|transcribe|>", text, callback);
          give("<|notimestamps|>", text, callback);
        }
        give(Native.text(phrase), text, callback);
      }
    }
    give("<|endoftext|>", text, callback);
    return text.toString();
  }

  private static void give(String piece, StringBuilder text, AsrCallback callback) {
    text.append(piece);
    if (callback != null) {
      callback.onToken(piece);
    }
  }

  private static native long openSpeech(long model, long tokenizer, long mel);

  private static native void closeSpeech(long speech);

  private static native void begin(long speech, byte[] path, float temperature, long seed);

  // Gives a wick_transcript.
  private static native long next(long speech);

  private static native boolean isDone(long transcript);

  private static native byte[] language(long transcript);

  // Null after the last.
  private static native byte[] segment(long speech, int index);
}
