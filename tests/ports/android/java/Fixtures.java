import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.function.ThrowingRunnable;
import org.pytorch.executorch.ExecutorchRuntimeException;

/** The files that tests/support/jvm.py prepares, and checks of failures. */
final class Fixtures {
  private Fixtures() {}

  static String path(String name) {
    return System.getProperty("files") + "/" + name;
  }

  static String text(String name) throws IOException {
    return Files.readString(Path.of(path(name)));
  }

  static float[] floats(String name) throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of(path(name)));
    float[] floats = new float[bytes.length / 4];
    ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asFloatBuffer().get(floats);
    return floats;
  }

  static <T extends Throwable> T throwsWith(Class<T> type, String words, ThrowingRunnable call) {
    T thrown = assertThrows(type, call);
    assertTrue(thrown.getMessage(), thrown.getMessage().contains(words));
    return thrown;
  }

  static void failsWith(int code, String words, ThrowingRunnable call) {
    assertEquals(code, throwsWith(ExecutorchRuntimeException.class, words, call).getErrorCode());
  }
}
