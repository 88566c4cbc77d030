package org.pytorch.executorch;

import java.io.File;
import org.pytorch.executorch.internal.Native;

/** What belongs to no one model. */
public final class ExecuTorchRuntime {
  private static final ExecuTorchRuntime RUNTIME = new ExecuTorchRuntime();

  private ExecuTorchRuntime() {}

  /** Loads the native library, as the first model otherwise does. */
  public static ExecuTorchRuntime getRuntime() {
    Native.loadLibrary();
    return RUNTIME;
  }

  /** Apps choose their file by this, and Java runs every model on the CPU. */
  public static String[] getRegisteredBackends() {
    return new String[] {"XnnpackBackend"};
  }

  /** Throws IllegalArgumentException unless the path names a file that can be read. */
  public static void validateFilePath(String path, String description) {
    if (path == null) {
      throw new IllegalArgumentException("the " + description + " is null");
    }
    File file = new File(path);
    if (!file.isFile() || !file.canRead()) {
      String problem =
          !file.exists() ? "does not exist" : file.isFile() ? "is not readable" : "is not a file";
      throw new IllegalArgumentException("the " + description + " " + path + " " + problem);
    }
  }
}
