package org.pytorch.executorch.internal;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.NativeValues;

/** A wick_model and its one wick_session. Callers enter the guard. */
public final class Session extends Guard {
  private long model;
  private long session;

  public Session(String owner, String path, List<String> dataPaths, boolean maps, int threads) {
    super(owner);
    try {
      model = Native.loadModel(path, dataPaths, maps, threads);
      session = openSession(model, threads);
    } finally {
      if (session == 0) {
        close();
      }
    }
  }

  @Override
  protected void release() {
    closeSession(session);
    Native.closeModel(model);
  }

  public long modelHandle() {
    return model;
  }

  public long handle() {
    return session;
  }

  public List<String> methods() {
    List<String> names = new ArrayList<>();
    for (byte[] name; (name = methodName(model, names.size())) != null; ) {
      names.add(Native.text(name));
    }
    return names;
  }

  public Set<String> backends(int method) {
    Set<String> names = new LinkedHashSet<>();
    byte[] name;
    for (int i = 0; (name = backendName(model, method, i)) != null; i++) {
      names.add(Native.text(name));
    }
    return names;
  }

  /** Throws if the method is not there, or if Wick cannot run it. */
  public void check(String method) {
    inputsOf(model, Native.terminated(method));
  }

  /** With no inputs, the method runs on ones. See NativeValues.copies for the outputs. */
  public EValue[] run(String method, EValue[] inputs, int firstRowMajor) {
    byte[] name = Native.terminated(method);
    NativeValues values =
        new NativeValues(inputs.length > 0 ? inputs : NativeValues.samples(inputsOf(model, name)));
    long[] outputs = runMethod(model, session, name, values.words, values.buffers);
    return NativeValues.copies(outputs, firstRowMajor);
  }

  private static native long openSession(long model, int threads);

  private static native void closeSession(long session);

  // These two give null after the last.
  private static native byte[] methodName(long model, int method);

  private static native byte[] backendName(long model, int method, int backend);

  private static native long[] inputsOf(long model, byte[] method);

  private static native long[] runMethod(
      long model, long session, byte[] name, long[] words, Object[] buffers);
}
