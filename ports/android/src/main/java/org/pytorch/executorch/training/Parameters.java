package org.pytorch.executorch.training;

import java.nio.Buffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.NativeValues;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.internal.Native;
import org.pytorch.executorch.internal.Session;

/**
 * One method's weights and last gradients. Java owns both, so that they outlast the session, and
 * the weights are written to that before each run.
 */
final class Parameters {
  final Map<String, Tensor> weights = new LinkedHashMap<>();
  final int resultCount;
  Map<String, Tensor> gradients;

  private final Session session;
  private final byte[] method;
  private final Buffer[] buffers;

  Parameters(Session session, String methodName) {
    this.session = session;
    method = Native.terminated(methodName);
    resultCount = resultCount(session.modelHandle(), method);
    long list = openList(session.modelHandle(), session.handle(), method);
    try {
      EValue[] values = NativeValues.copies(describe(list), 0);
      buffers = new NativeValues(values).buffers;
      for (int i = 0; i < values.length; i++) {
        weights.put(Native.text(nameAt(list, i)), values[i].toTensor());
      }
    } finally {
      closeList(list);
    }
  }

  void writeToSession() {
    long list = openList(session.modelHandle(), session.handle(), method);
    try {
      write(list, buffers);
    } finally {
      closeList(list);
    }
  }

  void keepGradients(EValue[] outputs) {
    gradients = new LinkedHashMap<>();
    int at = resultCount;
    for (String name : weights.keySet()) {
      gradients.put(name, outputs[at++].toTensor());
    }
  }

  private static native int resultCount(long model, byte[] method);

  // An array of wick_named_tensor, whose last has no name.
  private static native long openList(long model, long session, byte[] method);

  private static native void closeList(long list);

  private static native long[] describe(long list);

  private static native byte[] nameAt(long list, int index);

  private static native void write(long list, Object[] buffers);
}
