package org.pytorch.executorch;

import java.io.Closeable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.pytorch.executorch.internal.Session;

/**
 * A loaded .pte file and its state. Any thread may call it, and runs take turns. After {@link
 * #close}, its methods throw IllegalStateException.
 */
public class Module implements Closeable {
  public static final int LOAD_MODE_FILE = 0;

  // These three are alike: the file is mapped, and no page is locked.
  public static final int LOAD_MODE_MMAP = 1;
  public static final int LOAD_MODE_MMAP_USE_MLOCK = 2;
  public static final int LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS = 3;

  private final Map<String, MethodMetadata> methods = new LinkedHashMap<>();
  private final Session session;

  private Module(String path, boolean maps, int threads) {
    session = new Session("Module", path, Collections.<String>emptyList(), maps, threads);
    List<String> names = session.methods();
    for (int i = 0; i < names.size(); i++) {
      String[] backends = session.backends(i).toArray(new String[0]);
      methods.put(names.get(i), new MethodMetadata(names.get(i), backends));
    }
  }

  public static Module load(String modelPath) {
    return load(modelPath, LOAD_MODE_FILE);
  }

  public static Module load(String modelPath, int loadMode) {
    return load(modelPath, loadMode, 0);
  }

  /** Compiles all the file's methods. 0 threads means one for each core but the little ones. */
  public static Module load(String modelPath, int loadMode, int numThreads) {
    ExecuTorchRuntime.validateFilePath(modelPath, "model path");
    return new Module(modelPath, loadMode != LOAD_MODE_FILE, Math.max(numThreads, 0));
  }

  public static Module load(String modelPath, BackendOptionsMap options) {
    return load(modelPath);
  }

  public static Module load(String modelPath, BackendOptionsMap options, int loadMode) {
    return load(modelPath, loadMode);
  }

  public static Module load(
      String modelPath, BackendOptionsMap options, int loadMode, int numThreads) {
    return load(modelPath, loadMode, numThreads);
  }

  /** Empty: Wick keeps no log, and each exception has its whole cause. */
  public static String[] readLogBufferStatic() {
    return new String[0];
  }

  public EValue[] forward(EValue... inputs) {
    return execute("forward", inputs);
  }

  /**
   * Runs a method. With no inputs, it runs on tensors of ones at their largest shapes. The outputs
   * are the caller's own, and outlast later runs and the module.
   */
  public EValue[] execute(String methodName, EValue... inputs) {
    session.enter();
    try {
      return session.run(methodName, inputs, Integer.MAX_VALUE);
    } finally {
      session.leave();
    }
  }

  /** Throws if the method is not there, or if Wick cannot run it. */
  public void loadMethod(String methodName) {
    session.enter();
    try {
      session.check(methodName);
    } finally {
      session.leave();
    }
  }

  public String[] getMethods() {
    session.checkOpen();
    return methods.keySet().toArray(new String[0]);
  }

  public MethodMetadata getMethodMetadata(String name) {
    session.checkOpen();
    MethodMetadata method = methods.get(name);
    if (method == null) {
      throw new IllegalArgumentException(
          "the model has no method " + name + ", only " + methods.keySet());
    }
    return method;
  }

  public String[] readLogBuffer() {
    session.checkOpen();
    return readLogBufferStatic();
  }

  /** Writes nothing and gives false, as ExecuTorch does unless it is built for profiling. */
  public boolean etdump() {
    session.checkOpen();
    return false;
  }

  public boolean etdump(String outputPath) {
    return etdump();
  }

  /**
   * Frees the model, as the garbage collector otherwise does later. During another thread's run it
   * throws IllegalStateException, and the module stays open.
   */
  public void destroy() {
    session.close();
  }

  @Override
  public void close() {
    destroy();
  }
}
