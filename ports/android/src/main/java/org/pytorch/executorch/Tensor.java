package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.Locale;

/**
 * A shape, and elements in a direct buffer. They lie as the model's input or output was exported.
 *
 * <p>{@code fromBlob} copies an array. It does not copy a buffer, so an app may refill that between
 * runs. The buffer must be direct and in the machine's byte order, as those of the {@code allocate}
 * methods are, and its whole capacity counts.
 */
public class Tensor {
  final DType dtype;
  final long[] shape;
  final Buffer data;

  Tensor(Buffer data, DType dtype, long[] shape) {
    this.data = data;
    this.dtype = dtype;
    this.shape = shape;
  }

  public static ByteBuffer allocateByteBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.INT8);
  }

  public static ShortBuffer allocateHalfBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.HALF).asShortBuffer();
  }

  public static IntBuffer allocateIntBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.INT32).asIntBuffer();
  }

  public static LongBuffer allocateLongBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.INT64).asLongBuffer();
  }

  public static FloatBuffer allocateFloatBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.FLOAT).asFloatBuffer();
  }

  public static DoubleBuffer allocateDoubleBuffer(int numElements) {
    return Buffers.allocate(numElements, DType.DOUBLE).asDoubleBuffer();
  }

  public static Tensor fromBlobUnsigned(byte[] data, long[] shape) {
    return copyOf(ByteBuffer.wrap(data), DType.UINT8, shape);
  }

  public static Tensor fromBlobUnsigned(ByteBuffer data, long[] shape) {
    return over(data, data.order(), DType.UINT8, shape);
  }

  public static Tensor fromBlob(byte[] data, long[] shape) {
    return copyOf(ByteBuffer.wrap(data), DType.INT8, shape);
  }

  public static Tensor fromBlob(ByteBuffer data, long[] shape) {
    return over(data, data.order(), DType.INT8, shape);
  }

  /** The shorts are the bits of float16 numbers. */
  public static Tensor fromBlob(short[] data, long[] shape) {
    return copyOf(ShortBuffer.wrap(data), DType.HALF, shape);
  }

  public static Tensor fromBlob(ShortBuffer data, long[] shape) {
    return over(data, data.order(), DType.HALF, shape);
  }

  public static Tensor fromBlob(int[] data, long[] shape) {
    return copyOf(IntBuffer.wrap(data), DType.INT32, shape);
  }

  public static Tensor fromBlob(IntBuffer data, long[] shape) {
    return over(data, data.order(), DType.INT32, shape);
  }

  public static Tensor fromBlob(long[] data, long[] shape) {
    return copyOf(LongBuffer.wrap(data), DType.INT64, shape);
  }

  public static Tensor fromBlob(LongBuffer data, long[] shape) {
    return over(data, data.order(), DType.INT64, shape);
  }

  public static Tensor fromBlob(float[] data, long[] shape) {
    return copyOf(FloatBuffer.wrap(data), DType.FLOAT, shape);
  }

  public static Tensor fromBlob(FloatBuffer data, long[] shape) {
    return over(data, data.order(), DType.FLOAT, shape);
  }

  public static Tensor fromBlob(double[] data, long[] shape) {
    return copyOf(DoubleBuffer.wrap(data), DType.DOUBLE, shape);
  }

  public static Tensor fromBlob(DoubleBuffer data, long[] shape) {
    return over(data, data.order(), DType.DOUBLE, shape);
  }

  public static Tensor zeros(long[] shape, DType dtype) {
    return empty(dtype, shape.clone());
  }

  public static Tensor ones(long[] shape, DType dtype) {
    long[] sizes = shape.clone();
    ByteBuffer bytes = Buffers.allocate(numel(sizes), dtype);
    byte[] one = one(dtype).array();
    byte[] ones = new byte[Math.min(bytes.capacity(), 4096)];
    for (int i = 0; i < ones.length; i++) {
      ones[i] = one[i % one.length];
    }
    while (bytes.hasRemaining()) {
      bytes.put(ones, 0, Math.min(ones.length, bytes.remaining()));
    }
    return new Tensor(Buffers.typed(Buffers.whole(bytes), dtype), dtype, sizes);
  }

  public static long numel(long[] shape) {
    long count = 1;
    for (long size : shape) {
      if (size < 0) {
        throw new IllegalArgumentException("Shape elements must be non negative");
      }
      count = size != 0 && count > Long.MAX_VALUE / size ? Long.MAX_VALUE : count * size;
    }
    return count;
  }

  /** Reads what {@link #toByteArray} wrote. */
  public static Tensor fromByteArray(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (bytes.length < 2 || bytes.length < 2 + 4 * (bytes[1] & 0xff)) {
      throw new IllegalArgumentException("the bytes end before the tensor's shape does");
    }
    DType dtype = DType.fromJniCode(in.get());
    long[] shape = new long[in.get() & 0xff];
    for (int d = 0; d < shape.length; d++) {
      shape[d] = in.getInt();
    }
    if (in.remaining() % dtype.bytes != 0) {
      throw new IllegalArgumentException("the bytes end within one of the tensor's elements");
    }
    checkCapacity(in.remaining() / dtype.bytes, shape);
    Tensor tensor = empty(dtype, shape);
    tensor.fill(Buffers.typed(in, dtype));
    return tensor;
  }

  public long numel() {
    return numel(shape);
  }

  public long[] shape() {
    return shape.clone();
  }

  public DType dtype() {
    return dtype;
  }

  public int dtypeJniCode() {
    return dtype.jniCode;
  }

  /** The tensor's own buffer. It is of bytes for a type that Java has no buffer for. */
  public Buffer getRawDataBuffer() {
    return data;
  }

  public byte[] getDataAsUnsignedByteArray() {
    require(dtype == DType.UINT8, "return data as unsigned byte array");
    byte[] array = new byte[data.capacity()];
    copyDataIntoUnsigned(ByteBuffer.wrap(array));
    return array;
  }

  public byte[] getDataAsByteArray() {
    require(hasSignedBytes(), "return data as byte array");
    byte[] array = new byte[data.capacity()];
    copyDataInto(ByteBuffer.wrap(array));
    return array;
  }

  public short[] getDataAsShortArray() {
    require(data instanceof ShortBuffer, "return data as short array");
    short[] array = new short[data.capacity()];
    copyDataInto(ShortBuffer.wrap(array));
    return array;
  }

  public int[] getDataAsIntArray() {
    require(dtype == DType.INT32, "return data as int array");
    int[] array = new int[data.capacity()];
    copyDataInto(IntBuffer.wrap(array));
    return array;
  }

  public long[] getDataAsLongArray() {
    require(dtype == DType.INT64, "return data as long array");
    long[] array = new long[data.capacity()];
    copyDataInto(LongBuffer.wrap(array));
    return array;
  }

  public float[] getDataAsFloatArray() {
    require(hasFloats(), "return data as float array");
    float[] array = new float[data.capacity()];
    copyDataInto(FloatBuffer.wrap(array));
    return array;
  }

  public double[] getDataAsDoubleArray() {
    require(dtype == DType.DOUBLE, "return data as double array");
    double[] array = new double[data.capacity()];
    copyDataInto(DoubleBuffer.wrap(array));
    return array;
  }

  public void copyDataIntoUnsigned(ByteBuffer dst) {
    require(dtype == DType.UINT8, "copy data into ByteBuffer (unsigned)");
    Buffers.put(data, dst);
  }

  public void copyDataInto(ByteBuffer dst) {
    require(hasSignedBytes(), "copy data into ByteBuffer");
    Buffers.put(data, dst);
  }

  public void copyDataInto(ShortBuffer dst) {
    require(data instanceof ShortBuffer, "copy data into ShortBuffer");
    Buffers.put(data, dst);
  }

  public void copyDataInto(IntBuffer dst) {
    require(dtype == DType.INT32, "copy data into IntBuffer");
    Buffers.put(data, dst);
  }

  public void copyDataInto(LongBuffer dst) {
    require(dtype == DType.INT64, "copy data into LongBuffer");
    Buffers.put(data, dst);
  }

  public void copyDataInto(DoubleBuffer dst) {
    require(dtype == DType.DOUBLE, "copy data into DoubleBuffer");
    Buffers.put(data, dst);
  }

  /** Widens float16 and bfloat16. */
  public void copyDataInto(FloatBuffer dst) {
    require(hasFloats(), "copy data into FloatBuffer");
    if (dtype == DType.FLOAT) {
      Buffers.put(data, dst);
      return;
    }
    if (dst.remaining() < data.capacity()) {
      throw new BufferOverflowException();
    }
    ShortBuffer narrow = Buffers.whole(((ShortBuffer) data).duplicate());
    while (narrow.hasRemaining()) {
      int bits = narrow.get();
      dst.put(dtype == DType.HALF ? widenHalf(bits) : Float.intBitsToFloat(bits << 16));
    }
  }

  /** A byte each for the type and the rank, then 32-bit sizes and the elements, all big-endian. */
  public byte[] toByteArray() {
    long length = 2 + 4L * shape.length + numel() * dtype.bytes;
    boolean fits = length <= Integer.MAX_VALUE && shape.length <= 0xff;
    for (long size : shape) {
      fits &= size <= Integer.MAX_VALUE;
    }
    if (!fits) {
      throw new IllegalArgumentException(this + " is too large for a byte array");
    }
    ByteBuffer out = ByteBuffer.allocate((int) length);
    out.put((byte) dtype.jniCode).put((byte) shape.length);
    for (long size : shape) {
      out.putInt((int) size);
    }
    Buffers.put(data, Buffers.typed(out, dtype));
    return out.array();
  }

  @Override
  public String toString() {
    return "Tensor(" + Arrays.toString(shape) + ", dtype=torch." + typeName() + ")";
  }

  static Tensor empty(DType dtype, long[] shape) {
    return new Tensor(Buffers.typed(Buffers.allocate(numel(shape), dtype), dtype), dtype, shape);
  }

  private void fill(Buffer elements) {
    Buffers.put(elements, data);
    data.clear();
  }

  private static Tensor copyOf(Buffer elements, DType dtype, long[] shape) {
    Tensor tensor = empty(dtype, checkCapacity(elements.capacity(), shape.clone()));
    tensor.fill(elements);
    return tensor;
  }

  private static Tensor over(Buffer data, ByteOrder order, DType dtype, long[] shape) {
    long[] sizes = checkCapacity(data.capacity(), shape.clone());
    if (!data.isDirect()) {
      throw new IllegalArgumentException("the buffer must be direct; give an array to copy it");
    }
    if (order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException("the buffer must have the native byte order");
    }
    return new Tensor(data, dtype, sizes);
  }

  private static long[] checkCapacity(int capacity, long[] shape) {
    if (numel(shape) != capacity) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "Inconsistent data capacity:%d and shape number elements:%d shape:%s",
              capacity,
              numel(shape),
              Arrays.toString(shape)));
    }
    return shape;
  }

  private static ByteBuffer one(DType dtype) {
    ByteBuffer one = ByteBuffer.allocate(dtype.bytes).order(ByteOrder.nativeOrder());
    switch (dtype) {
      case INT16:
        return one.putShort((short) 1);
      case INT32:
      case QINT32:
        return one.putInt(1);
      case INT64:
        return one.putLong(1);
      case HALF:
      case COMPLEX_HALF:
        return one.putShort((short) 0x3c00);
      case BFLOAT16:
        return one.putShort((short) 0x3f80);
      case FLOAT:
      case COMPLEX_FLOAT:
        return one.putFloat(1);
      case DOUBLE:
      case COMPLEX_DOUBLE:
        return one.putDouble(1);
      default:
        return one.put((byte) 1);
    }
  }

  // android.util.Half came with API 26.
  private static float widenHalf(int bits) {
    int moved = (bits & 0x7fff) << 13;
    float magnitude =
        (bits & 0x7c00) == 0x7c00
            ? Float.intBitsToFloat(moved | 0x7f800000)
            : Float.intBitsToFloat(moved) * 0x1p112f;
    return bits < 0 ? -magnitude : magnitude;
  }

  private boolean hasSignedBytes() {
    return dtype == DType.INT8 || dtype == DType.BOOL;
  }

  private boolean hasFloats() {
    return dtype == DType.FLOAT || dtype == DType.HALF || dtype == DType.BFLOAT16;
  }

  private String typeName() {
    boolean isFloat = dtype == DType.HALF || dtype == DType.FLOAT || dtype == DType.DOUBLE;
    return isFloat ? "float" + 8 * dtype.bytes : dtype.name().toLowerCase(Locale.ROOT);
  }

  private void require(boolean isPossible, String action) {
    if (!isPossible) {
      throw new IllegalStateException(
          "Tensor of type Tensor_" + typeName() + " cannot " + action + ".");
    }
  }
}
