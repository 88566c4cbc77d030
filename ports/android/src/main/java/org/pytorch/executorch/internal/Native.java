package org.pytorch.executorch.internal;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.pytorch.executorch.ExecutorchRuntimeException;

/**
 * What all classes need of the native library. Nothing in this package is for apps.
 *
 * <p>Text crosses as bytes, since JNI's own strings are not UTF-8 beyond U+FFFF.
 */
public final class Native {
  // Indexed by wick_status.
  private static final int[] ERROR_CODES = {
    ExecutorchRuntimeException.OK,
    ExecutorchRuntimeException.INVALID_ARGUMENT,
    ExecutorchRuntimeException.INVALID_PROGRAM,
    ExecutorchRuntimeException.NOT_SUPPORTED,
    ExecutorchRuntimeException.MEMORY_ALLOCATION_FAILED,
    ExecutorchRuntimeException.ACCESS_FAILED,
    ExecutorchRuntimeException.INVALID_STATE,
  };

  private Native() {}

  /** Call this before any native method. */
  public static void loadLibrary() {
    System.loadLibrary("executorch");
  }

  /** A C string. */
  public static byte[] terminated(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("a NUL follows " + text.substring(0, text.indexOf('\0')));
    }
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }

  /** C strings in a row. */
  public static byte[] terminated(List<String> texts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (String text : texts) {
      byte[] bytes = terminated(text);
      all.write(bytes, 0, bytes.length);
    }
    return all.toByteArray();
  }

  public static String text(byte[] utf8) {
    return new String(utf8, StandardCharsets.UTF_8);
  }

  public static long loadModel(String path, List<String> dataPaths, boolean maps, int threads) {
    List<String> paths = new ArrayList<>(dataPaths);
    paths.add(0, path);
    return loadFiles(terminated(paths), paths.size() - 1, maps, threads);
  }

  private static native long loadFiles(byte[] paths, int dataCount, boolean maps, int threads);

  public static native void closeModel(long model);

  /** Throws in a build without the text library. */
  public static native long loadTokenizer(byte[] path);

  public static native void closeTokenizer(long tokenizer);

  // Called from C.
  private static Throwable failure(int status, byte[] message) {
    boolean isKnown = status < ERROR_CODES.length;
    int code = isKnown ? ERROR_CODES[status] : ExecutorchRuntimeException.INTERNAL;
    return ExecutorchRuntimeException.makeExecutorchException(code, text(message));
  }
}
