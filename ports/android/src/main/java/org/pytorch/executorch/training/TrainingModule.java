package org.pytorch.executorch.training;

import java.io.Closeable;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.ExecutorchRuntimeException.ExecutorchInvalidArgumentException;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.internal.Session;

/** A .pte file that was exported with its backward graph. Threads and closing are as for Module. */
public class TrainingModule implements Closeable {
  private final Session session;
  private final Map<String, Parameters> methods = new HashMap<>();

  private TrainingModule(String modelPath, List<String> dataPaths) {
    ExecuTorchRuntime.validateFilePath(modelPath, "model path");
    for (String path : dataPaths) {
      ExecuTorchRuntime.validateFilePath(path, "data path");
    }
    session = new Session("TrainingModule", modelPath, dataPaths, false, 0);
  }

  public static TrainingModule load(String modelPath) {
    return new TrainingModule(modelPath, Collections.<String>emptyList());
  }

  /** For a file whose weights are in a .ptd file. */
  public static TrainingModule load(String modelPath, String dataPath) {
    return new TrainingModule(modelPath, Collections.singletonList(dataPath));
  }

  /** Gives the model's own results, such as the loss, and keeps the gradients. */
  public EValue[] executeForwardBackward(String methodName, EValue... inputs) {
    session.enter();
    try {
      Parameters parameters = parametersOf(methodName);
      parameters.writeToSession();
      EValue[] outputs = session.run(methodName, inputs, parameters.resultCount);
      parameters.keepGradients(outputs);
      return Arrays.copyOf(outputs, parameters.resultCount);
    } finally {
      session.leave();
    }
  }

  /** The weights themselves: the next run reads whatever they hold then. */
  public Map<String, Tensor> namedParameters(String methodName) {
    session.enter();
    try {
      return new LinkedHashMap<>(parametersOf(methodName).weights);
    } finally {
      session.leave();
    }
  }

  /** Those of the last run that succeeded. Later runs do not change the tensors. */
  public Map<String, Tensor> namedGradients(String methodName) {
    session.enter();
    try {
      Map<String, Tensor> gradients = parametersOf(methodName).gradients;
      if (gradients == null) {
        throw new ExecutorchInvalidArgumentException(
            methodName + " has no gradients before executeForwardBackward");
      }
      return new LinkedHashMap<>(gradients);
    } finally {
      session.leave();
    }
  }

  @Override
  public void close() {
    session.close();
  }

  private Parameters parametersOf(String methodName) {
    if (!methods.containsKey(methodName)) {
      session.check(methodName);
      Parameters parameters = new Parameters(session, methodName);
      if (parameters.weights.isEmpty()) {
        throw new ExecutorchInvalidArgumentException(
            methodName + " was exported without a backward graph");
      }
      methods.put(methodName, parameters);
    }
    return methods.get(methodName);
  }
}
