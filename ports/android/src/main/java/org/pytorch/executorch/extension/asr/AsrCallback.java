package org.pytorch.executorch.extension.asr;

/** Called on the thread that transcribes. An exception that it throws ends the transcript. */
public interface AsrCallback {
  /** The next piece of the transcript: a control token's name, or a phrase. */
  void onToken(String token);

  /** Comes before {@code transcribe} throws an ExecutorchRuntimeException with this code. */
  default void onError(int errorCode, String message) {}
}
