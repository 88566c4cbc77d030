import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.pytorch.executorch.ExecutorchRuntimeException.INVALID_ARGUMENT;

import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.junit.Test;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.training.SGD;
import org.pytorch.executorch.training.TrainingModule;

public class TrainingTest {
  private static final long[] ONE = {1};

  private static TrainingModule open(String file) {
    String folder = Fixtures.path("training/");
    return TrainingModule.load(folder + file, folder + "weights.ptd");
  }

  private static EValue[] batch(int step) throws IOException {
    float[] all = Fixtures.floats("answers/pictures.floats");
    float[] pictures = Arrays.copyOfRange(all, 256 * step, 256 * (step + 1));
    float[] labels = Fixtures.floats("answers/labels.floats");
    long[] classes = new long[4];
    Arrays.setAll(classes, i -> (long) labels[4 * step + i]);
    return new EValue[] {
      EValue.from(Tensor.fromBlob(pictures, new long[] {4, 1, 8, 8})),
      EValue.from(Tensor.fromBlob(classes, new long[] {4}))
    };
  }

  @Test
  public void lossesAndWeightsAreEagersAndOutlastTheModule() throws IOException {
    float[] losses = Fixtures.floats("answers/losses.floats");
    TrainingModule module = open("training.pte");
    Map<String, Tensor> weights = module.namedParameters("forward");
    SGD sgd = SGD.create(weights, 0.1, 0.9, 0, 0.01, true);
    for (int step = 0; step < losses.length; step++) {
      EValue[] results = module.executeForwardBackward("forward", batch(step));
      assertEquals(2, results.length);
      assertEquals(losses[step], results[0].toTensor().getDataAsFloatArray()[0], 1e-5);
      Map<String, Tensor> gradients = module.namedGradients("forward");
      if (step == losses.length - 1) {
        module.close();
      }
      sgd.step(gradients);
    }
    assertEquals(6, weights.size());
    for (String name : weights.keySet()) {
      float[] expected = Fixtures.floats("answers/" + name + ".floats");
      assertArrayEquals(name, expected, weights.get(name).getDataAsFloatArray(), 1e-5f);
    }
    assertThrows(IllegalStateException.class, () -> module.namedParameters("forward"));
  }

  @Test
  public void whatCannotBeTrainedIsRefused() {
    try (TrainingModule module = open("training.pte")) {
      Fixtures.failsWith(INVALID_ARGUMENT, "before", () -> module.namedGradients("forward"));
      Fixtures.failsWith(INVALID_ARGUMENT, "none", () -> module.namedParameters("none"));
    }
    try (TrainingModule module = open("inference.pte")) {
      Fixtures.failsWith(INVALID_ARGUMENT, "backward", () -> module.namedParameters("forward"));
    }
    Tensor frozen = Tensor.fromBlob(Tensor.allocateFloatBuffer(1).asReadOnlyBuffer(), ONE);
    assertThrows(IllegalArgumentException.class, () -> SGD.create(Map.of("w", frozen), 1));
  }

  @Test
  public void anyTensorsMayBeParameters() {
    Tensor weight = Tensor.ones(ONE, DType.DOUBLE);
    SGD sgd = SGD.create(Map.of("🦙", weight), 0.25);
    Tensor other = Tensor.ones(new long[] {2}, DType.DOUBLE);
    Fixtures.failsWith(INVALID_ARGUMENT, "🦙", () -> sgd.step(Map.of("🦙", other)));
    sgd.step(Map.of());
    sgd.step(Map.of("🦙", Tensor.ones(ONE, DType.DOUBLE)));
    assertEquals(0.75, weight.getDataAsDoubleArray()[0], 0);
  }
}
