package org.pytorch.executorch;

/** Tuning for ExecuTorch's back ends. None of them runs in Wick, so no option has an effect. */
public final class BackendOptionsMap {
  private boolean isEmpty = true;

  public BackendOptionsMap setInt(String backendName, String key, int value) {
    isEmpty = false;
    return this;
  }

  public boolean isEmpty() {
    return isEmpty;
  }
}
