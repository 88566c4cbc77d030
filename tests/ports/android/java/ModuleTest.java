import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.pytorch.executorch.ExecutorchRuntimeException.INVALID_ARGUMENT;
import static org.pytorch.executorch.ExecutorchRuntimeException.INVALID_PROGRAM;

import java.io.File;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.junit.After;
import org.junit.Test;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

public class ModuleTest {
  private static final long[] MATRIX = {2, 3};
  private static final String LINEAR = Fixtures.path("xnnpack 🦙.pte");

  private final Module module = Module.load(Fixtures.path("methods.pte"));

  private static float[] six(float value) {
    return new float[] {value, value, value, value, value, value};
  }

  private static EValue matrix(float value) {
    return EValue.from(Tensor.fromBlob(six(value), MATRIX));
  }

  private static void assertAll(float value, EValue output) {
    assertArrayEquals(six(value), output.toTensor().getDataAsFloatArray(), 0);
  }

  @After
  public void close() {
    module.close();
  }

  @Test
  public void outputsOutlastLaterRunsAndTheModule() {
    EValue[] first = module.forward(matrix(2), matrix(3));
    EValue[] second = module.forward(first);
    FloatBuffer raw = (FloatBuffer) module.forward(second)[0].toTensor().getRawDataBuffer();
    module.close();
    System.gc();
    assertAll(5, first[0]);
    assertAll(6, first[1]);
    assertAll(30, second[1]);
    assertEquals(41, raw.get(5), 0);
  }

  @Test
  public void aRunReadsADirectBufferAsItIsThen() {
    FloatBuffer buffer = Tensor.allocateFloatBuffer(6);
    EValue input = EValue.from(Tensor.fromBlob(buffer, MATRIX));
    assertAll(0, module.forward(input, input)[0]);
    buffer.put(six(4));
    assertAll(8, module.forward(input, input)[0]);
  }

  @Test
  public void everyTypeGoesThrough() {
    String[] methods = {
      "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", null,
      "complex64", "complex128", "bool", null, null, null, "bfloat16"
    };
    for (int code = 0; code < methods.length; code++) {
      if (methods[code] != null) {
        byte[] bytes = Tensor.ones(new long[] {2, 3, 4}, DType.fromJniCode(code)).toByteArray();
        bytes[bytes.length - 1] = (byte) (code == DType.BOOL.jniCode ? 0 : 7);
        EValue output = module.execute(methods[code], EValue.from(Tensor.fromByteArray(bytes)))[0];
        assertArrayEquals(methods[code], bytes, output.toTensor().toByteArray());
      }
    }
  }

  @Test
  public void channelsLastLiesAsItWasExported() {
    float[] pixels = {0, 10, 1, 11, 2, 12, 3, 13, 4, 14, 5, 15};
    try (Module planes = Module.load(Fixtures.path("planes.pte"))) {
      EValue[] outputs =
          planes.forward(EValue.from(Tensor.fromBlob(pixels, new long[] {1, 2, 2, 3})));
      float[] negated = {-0f, -10, -1, -11, -2, -12, -3, -13, -4, -14, -5, -15};
      assertArrayEquals(negated, outputs[0].toTensor().getDataAsFloatArray(), 0);
      float[] rowMajor = {0, 1, 2, 3, 4, 5, 10, 11, 12, 13, 14, 15};
      assertArrayEquals(rowMajor, outputs[1].toTensor().getDataAsFloatArray(), 0);
    }
  }

  @Test
  public void anUnplannedInputIsChangedUnlessItIsReadOnly() {
    try (Module adder = Module.load(Fixtures.path("unplanned.pte"))) {
      EValue total = matrix(1);
      adder.forward(total, matrix(2));
      assertAll(10, adder.forward(total, matrix(2))[1]);
      assertAll(5, total);
      FloatBuffer zeros = Tensor.allocateFloatBuffer(6).asReadOnlyBuffer();
      EValue frozen = EValue.from(Tensor.fromBlob(zeros, MATRIX));
      assertAll(2, adder.forward(frozen, matrix(2))[0]);
      assertAll(0, frozen);
    }
  }

  @Test
  public void shapesMayChangeAndBeEmpty() {
    for (int rows : new int[] {9, 0, 2}) {
      Tensor input = Tensor.ones(new long[] {rows, 4}, DType.FLOAT);
      Tensor output = module.execute("rows", EValue.from(input))[0].toTensor();
      assertArrayEquals(input.toByteArray(), output.toByteArray());
    }
    EValue scalar = EValue.from(Tensor.fromBlob(new float[] {7}, new long[0]));
    assertEquals(7, module.execute("rank0", scalar)[0].toTensor().getDataAsFloatArray()[0], 0);
  }

  @Test
  public void scalarsGoInAndOut() {
    EValue[] inputs = {matrix(2), EValue.from(-3), EValue.from(0.5), EValue.from(true)};
    assertAll(-5.5f, module.execute("scalars", inputs)[0]);
    assertEquals(7, module.execute("count")[0].toInt());
    assertEquals(0.25, module.execute("ratio")[0].toDouble(), 0);
    assertTrue(module.execute("flag")[0].toBool());
    assertEquals("a\u001b[2Jb", module.execute("name")[0].toStr());
  }

  @Test
  public void withoutInputsItRunsOnOnes() {
    assertAll(2, module.forward()[0]);
    assertAll(-2.5f, module.execute("scalars")[0]);
  }

  @Test
  public void aLoweredFileRunsInEachMode() {
    for (int mode = 0; mode <= Module.LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS; mode++) {
      try (Module linear = Module.load(LINEAR, mode, mode)) {
        linear.loadMethod("forward");
        assertArrayEquals(new String[] {"forward"}, linear.getMethods());
        String[] backends = linear.getMethodMetadata("forward").getBackends();
        assertArrayEquals(ExecuTorchRuntime.getRegisteredBackends(), backends);
        assertEquals(7, linear.forward()[0].toTensor().getDataAsFloatArray()[0], 0);
      }
    }
    assertEquals(0, module.getMethodMetadata("rows").getBackends().length);
  }

  @Test
  public void aFailureNamesItsCauseAndTheModuleGoesOn() {
    Fixtures.failsWith(INVALID_ARGUMENT, "needs 2 inputs", () -> module.forward(matrix(1)));
    Fixtures.failsWith(INVALID_ARGUMENT, "input 0", () -> module.execute("rgb", matrix(1)));
    Fixtures.failsWith(INVALID_ARGUMENT, "string", () -> module.execute("rgb", EValue.from("a")));
    EValue none = EValue.optionalNone();
    Fixtures.failsWith(INVALID_ARGUMENT, "None", () -> module.execute("rgb", none));
    Fixtures.failsWith(INVALID_ARGUMENT, "🦙", () -> module.execute("🦙", matrix(1)));
    Fixtures.failsWith(INVALID_ARGUMENT, "🦙", () -> module.loadMethod("🦙"));
    Fixtures.failsWith(INVALID_ARGUMENT, "zero", () -> module.execute("remainder"));
    long[] deep = new long[40];
    Arrays.fill(deep, 1);
    EValue tooDeep = EValue.from(Tensor.ones(deep, DType.FLOAT));
    Fixtures.failsWith(INVALID_ARGUMENT, "input 0", () -> module.execute("rgb", tooDeep));
    EValue[] many = new EValue[1000];
    Arrays.fill(many, matrix(1));
    Fixtures.failsWith(INVALID_ARGUMENT, "got 1000", () -> module.forward(many));
    assertThrows(NullPointerException.class, () -> module.forward(matrix(1), null));
    assertThrows(IllegalArgumentException.class, () -> module.execute("forward\0"));
    assertThrows(IllegalArgumentException.class, () -> module.getMethodMetadata("none"));
    assertAll(3, module.forward(matrix(1), matrix(2))[0]);
  }

  @Test
  public void aBadFileIsRefused() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    Fixtures.throwsWith(bad, "does not exist", () -> Module.load(Fixtures.path("none.pte")));
    Fixtures.throwsWith(bad, "not a file", () -> Module.load(Fixtures.path("")));
    Fixtures.failsWith(INVALID_PROGRAM, ".pte", () -> Module.load(Fixtures.path("speech.wav")));
  }

  @Test
  public void useAfterCloseThrows() {
    module.destroy();
    assertThrows(IllegalStateException.class, () -> module.forward(matrix(1), matrix(1)));
    assertThrows(IllegalStateException.class, () -> module.loadMethod("forward"));
    assertThrows(IllegalStateException.class, module::getMethods);
  }

  @Test
  public void threadsTakeTurns() {
    IntStream.range(0, 2000)
        .parallel()
        .forEach(i -> assertAll(i + 1, module.forward(matrix(i), matrix(1))[0]));
  }

  @Test(timeout = 120_000)
  public void closingDuringAnotherThreadsRunThrows() throws Exception {
    Module slow = Module.load(Fixtures.path("slow.pte"));
    CompletableFuture<Tensor> output = new CompletableFuture<>();
    Thread runner = new Thread(() -> output.complete(slow.forward()[0].toTensor()));
    runner.start();
    boolean isRunning = false;
    while (!isRunning && runner.isAlive()) {
      isRunning = Arrays.toString(runner.getStackTrace()).contains("runMethod");
    }
    try {
      slow.close();
    } catch (IllegalStateException expected) {
      assertEquals(1, slow.getMethods().length);
    }
    assertEquals(1, output.get().getDataAsFloatArray()[511], 0);
    slow.close();
  }

  @Test(timeout = 120_000)
  public void aRaceWithCloseEndsInAnException() {
    for (int round = 0; round < 50; round++) {
      Module linear = Module.load(LINEAR, Module.LOAD_MODE_MMAP, 1);
      CompletableFuture<Void> started = new CompletableFuture<>();
      CompletableFuture<Void> runs =
          CompletableFuture.runAsync(
              () -> {
                for (; ; started.complete(null), Thread.yield()) {
                  assertEquals(7, linear.forward()[0].toTensor().getDataAsFloatArray()[0], 0);
                }
              });
      CompletableFuture.anyOf(started, runs).join();
      while (!runs.isDone()) {
        try {
          linear.close();
        } catch (IllegalStateException isRunning) {
          Thread.yield();
        }
      }
      Throwable cause = assertThrows(ExecutionException.class, runs::get).getCause();
      assertEquals("Module has been destroyed", cause.getMessage());
    }
  }

  @Test(timeout = 120_000)
  public void theCollectorFreesAModuleThatIsNotClosed() throws Exception {
    File copy = File.createTempFile("forgotten", ".pte", new File(Fixtures.path("")));
    Files.write(copy.toPath(), Files.readAllBytes(Path.of(LINEAR)));
    Module[] held = {Module.load(copy.getPath(), Module.LOAD_MODE_MMAP)};
    assertTrue(isMapped(copy));
    held[0] = null;
    for (int i = 0; i < 1000 && isMapped(copy); i++) {
      System.gc();
      Thread.sleep(10);
    }
    assertFalse(isMapped(copy));
  }

  private static boolean isMapped(File file) throws Exception {
    return Files.readString(Path.of("/proc/self/maps")).contains(file.getName());
  }
}
