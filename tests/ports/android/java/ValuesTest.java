import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.Test;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Tensor;

public class ValuesTest {
  private static final long[] PAIR = {2};

  @Test
  public void anArrayAndAShapeAreCopied() {
    int[] data = {1, 2};
    long[] shape = {2, 1};
    Tensor tensor = Tensor.fromBlob(data, shape);
    data[0] = 9;
    shape[0] = tensor.shape()[1] = 9;
    assertArrayEquals(new int[] {1, 2}, tensor.getDataAsIntArray());
    assertEquals("Tensor([2, 1], dtype=torch.int32)", tensor.toString());
  }

  @Test
  public void aBufferIsSharedAndKeepsItsPosition() {
    FloatBuffer buffer = Tensor.allocateFloatBuffer(2);
    Tensor tensor = Tensor.fromBlob(buffer, PAIR);
    buffer.put(3).limit(1);
    assertSame(buffer, tensor.getRawDataBuffer());
    assertArrayEquals(new float[] {3, 0}, tensor.getDataAsFloatArray(), 0);
    assertEquals(1, buffer.position());
  }

  @Test
  public void everyHalfWidensAsInNumPy() throws IOException {
    short[] bits = new short[1 << 16];
    for (int i = 0; i < bits.length; i++) {
      bits[i] = (short) i;
    }
    Tensor halves = Tensor.fromBlob(bits, new long[] {bits.length});
    float[] expected = Fixtures.floats("answers/halves.floats");
    assertTrue(Arrays.equals(expected, halves.getDataAsFloatArray()));
    FloatBuffer small = FloatBuffer.allocate(9);
    assertThrows(BufferOverflowException.class, () -> halves.copyDataInto(small));
    assertEquals(0, small.position());
  }

  @Test
  public void onesAreOnes() {
    for (DType dtype : new DType[] {DType.HALF, DType.BFLOAT16, DType.FLOAT}) {
      assertArrayEquals(new float[] {1, 1}, Tensor.ones(PAIR, dtype).getDataAsFloatArray(), 0);
    }
    assertEquals(1, Tensor.ones(PAIR, DType.DOUBLE).getDataAsDoubleArray()[1], 0);
    assertArrayEquals(new long[] {1, 1}, Tensor.ones(PAIR, DType.INT64).getDataAsLongArray());
    assertArrayEquals(new short[] {1, 1}, Tensor.ones(PAIR, DType.INT16).getDataAsShortArray());
    assertArrayEquals(new byte[] {1, 1}, Tensor.ones(PAIR, DType.BOOL).getDataAsByteArray());
    assertArrayEquals(new byte[2], Tensor.zeros(PAIR, DType.UINT8).getDataAsUnsignedByteArray());
  }

  @Test
  public void whatCannotBeATensorIsRefused() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    Fixtures.throwsWith(bad, "capacity:3", () -> Tensor.fromBlob(new float[3], PAIR));
    Fixtures.throwsWith(bad, "negative", () -> Tensor.fromBlob(new float[2], new long[] {-1, -2}));
    Fixtures.throwsWith(bad, "direct", () -> Tensor.fromBlob(FloatBuffer.allocate(2), PAIR));
    FloatBuffer bigEndian = ByteBuffer.allocateDirect(8).asFloatBuffer();
    Fixtures.throwsWith(bad, "byte order", () -> Tensor.fromBlob(bigEndian, PAIR));
    long[] wrapsToZero = {1L << 32, 1L << 32};
    Fixtures.throwsWith(bad, "capacity:0", () -> Tensor.fromBlob(new float[0], wrapsToZero));
    Fixtures.throwsWith(bad, "2 GiB", () -> Tensor.allocateFloatBuffer(1 << 30));
  }

  @Test
  public void anotherTypeIsRefused() {
    Class<IllegalStateException> bad = IllegalStateException.class;
    Fixtures.throwsWith(bad, "int64", () -> Tensor.zeros(PAIR, DType.INT64).getDataAsFloatArray());
    Fixtures.throwsWith(bad, "actual type Int", () -> EValue.from(1).toTensor());
  }

  @Test
  public void bytesAreBigEndian() {
    EValue value = EValue.from(Tensor.fromBlob(new int[] {1, 258}, PAIR));
    byte[] expected = {1, 3, 1, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 1, 2};
    assertArrayEquals(expected, value.toByteArray());
    assertEquals("é🦙", EValue.fromByteArray(EValue.from("é🦙").toByteArray()).toStr());
  }

  @Test
  public void damagedBytesAreReadOrRefused() {
    Random random = new Random(0);
    EValue[] values = {
      EValue.from(Tensor.ones(new long[] {2, 3}, DType.DOUBLE)),
      EValue.from(Tensor.ones(new long[0], DType.UINT8)),
      EValue.from("text"),
      EValue.from(-0.5),
      EValue.from(Long.MIN_VALUE),
      EValue.from(true),
      EValue.optionalNone()
    };
    int refused = 0;
    for (EValue value : values) {
      byte[] whole = value.toByteArray();
      assertArrayEquals(whole, EValue.fromByteArray(whole).toByteArray());
      for (int i = 0; i < 3000; i++) {
        byte[] bytes = Arrays.copyOf(whole, i % 2 == 0 ? whole.length : 1 + random.nextInt(70));
        bytes[random.nextInt(Math.min(bytes.length, 12))] = (byte) random.nextInt();
        try {
          EValue.fromByteArray(bytes).toByteArray();
        } catch (IllegalArgumentException expected) {
          refused++;
        }
      }
    }
    assertTrue(refused > 3000);
  }
}
