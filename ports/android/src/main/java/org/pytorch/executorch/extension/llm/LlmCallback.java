package org.pytorch.executorch.extension.llm;

/**
 * Called on the thread that generates. Of the module it may call only {@code stop}. An exception
 * that it throws ends the answer, and comes out of {@code generate}.
 */
public interface LlmCallback {
  /** A token's text, or a control token's name. Tokens that share a character come together. */
  void onResult(String result);

  /** Counts and times as a JSON object, after the last token. */
  default void onStats(String stats) {}

  /** Comes before {@code generate} throws an ExecutorchRuntimeException with this code. */
  default void onError(int errorCode, String message) {}
}
