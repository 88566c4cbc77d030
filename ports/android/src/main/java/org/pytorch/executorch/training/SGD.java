package org.pytorch.executorch.training;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.NativeValues;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.internal.Guard;
import org.pytorch.executorch.internal.Native;

/** torch.optim.SGD, which changes the tensors that it is given. */
public class SGD {
  private static final class Named {
    final byte[] names;
    final NativeValues values;

    Named(Map<String, Tensor> tensors) {
      List<String> keys = new ArrayList<>();
      List<EValue> list = new ArrayList<>();
      for (Map.Entry<String, Tensor> entry : tensors.entrySet()) {
        keys.add(entry.getKey());
        list.add(EValue.from(entry.getValue()));
      }
      names = Native.terminated(keys);
      values = new NativeValues(list.toArray(new EValue[0]));
    }
  }

  private final NativeValues parameters; // whose buffers the native side points to
  private final double[] settings;
  private long sgd;
  private final Guard guard =
      new Guard("SGD") {
        @Override
        protected void release() {
          closeSgd(sgd);
        }
      };

  private SGD(Named named, double[] settings) {
    this.settings = settings;
    parameters = named.values;
    sgd = openSgd(named.names, parameters.words, parameters.buffers);
  }

  public static SGD create(Map<String, Tensor> namedParameters, double learningRate) {
    return create(namedParameters, learningRate, 0, 0, 0, false);
  }

  public static SGD create(
      Map<String, Tensor> namedParameters,
      double learningRate,
      double momentum,
      double dampening,
      double weightDecay,
      boolean nesterov) {
    Named named = new Named(namedParameters);
    for (Tensor tensor : namedParameters.values()) {
      if (tensor.getRawDataBuffer().isReadOnly()) {
        throw new IllegalArgumentException("the parameter " + tensor + " has a read-only buffer");
      }
    }
    return new SGD(
        named, new double[] {learningRate, momentum, dampening, weightDecay, nesterov ? 1 : 0});
  }

  /** Moves each parameter by the gradient of its name. A step that throws has changed nothing. */
  public void step(Map<String, Tensor> namedGradients) {
    Named gradients = new Named(namedGradients);
    guard.enter();
    try {
      stepSgd(sgd, settings, gradients.names, gradients.values.words, gradients.values.buffers);
    } finally {
      guard.leave();
    }
  }

  private static native long openSgd(byte[] names, long[] words, Object[] buffers);

  private static native void closeSgd(long sgd);

  private static native void stepSgd(
      long sgd, double[] settings, byte[] names, long[] words, Object[] buffers);
}
