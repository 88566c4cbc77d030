package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.pytorch.executorch.internal.Native;

/**
 * Values as they cross JNI, in two arrays, since each object that C touches costs a call. It is
 * public for the other packages of this library, and not for apps.
 */
public final class NativeValues {
  // A value's words, as in jni/values.c. Its sizes follow them.
  private static final int KIND = 0;
  private static final int DTYPE = 1;
  private static final int SCALAR = 2; // for a tensor, 1 if its buffer is read-only
  private static final int ADDRESS = 3; // of the wick_value, in those that come from C
  private static final int RANK = 4;
  private static final int HEAD = 5;

  // wick_kind
  private static final int TENSOR = 0;
  private static final int INT = 1;
  private static final int DOUBLE = 2;
  private static final int BOOL = 3;
  private static final int STRING = 4;
  private static final int NONE = 5;

  public final long[] words;

  /** For each value: a tensor's elements, a C string, or null. */
  public final Buffer[] buffers;

  public NativeValues(EValue... given) {
    EValue[] values = given.clone(); // which no other thread can change between the two loops
    int length = 0;
    for (EValue value : values) {
      length += HEAD + (value.isTensor() ? value.toTensor().shape.length : 0);
    }
    words = new long[length];
    buffers = new Buffer[values.length];
    for (int i = 0, at = 0; i < values.length; i++, at = next(words, at)) {
      buffers[i] = write(values[i], at);
    }
  }

  /**
   * Copies of the values that C has described, which must still be there. Those before {@code
   * firstRowMajor} keep their layout, as in ExecuTorch. Weights and gradients need the same one.
   */
  public static EValue[] copies(long[] words, int firstRowMajor) {
    return read(words, false, firstRowMajor);
  }

  /** The same for a method's exported inputs, whose tensors have no data and are given ones. */
  public static EValue[] samples(long[] words) {
    return read(words, true, 0);
  }

  private static int next(long[] words, int at) {
    return at + HEAD + (int) words[at + RANK];
  }

  private Buffer write(EValue value, int at) {
    if (value.isTensor()) {
      Tensor tensor = value.toTensor();
      words[at + KIND] = TENSOR;
      words[at + DTYPE] = tensor.dtype.jniCode;
      words[at + SCALAR] = tensor.data.isReadOnly() ? 1 : 0;
      words[at + RANK] = tensor.shape.length;
      System.arraycopy(tensor.shape, 0, words, at + HEAD, tensor.shape.length);
      return tensor.data;
    }
    if (value.isString()) {
      words[at + KIND] = STRING;
      byte[] text = Native.terminated(value.toStr());
      return ByteBuffer.allocateDirect(text.length).put(text);
    }
    if (value.isInt()) {
      words[at + KIND] = INT;
      words[at + SCALAR] = value.toInt();
    } else if (value.isDouble()) {
      words[at + KIND] = DOUBLE;
      words[at + SCALAR] = Double.doubleToRawLongBits(value.toDouble());
    } else if (value.isBool()) {
      words[at + KIND] = BOOL;
      words[at + SCALAR] = value.toBool() ? 1 : 0;
    } else {
      words[at + KIND] = NONE;
    }
    return null;
  }

  private static EValue[] read(long[] words, boolean givesOnes, int firstRowMajor) {
    int count = 0;
    for (int at = 0; at < words.length; at = next(words, at)) {
      count++;
    }
    EValue[] values = new EValue[count];
    for (int i = 0, at = 0; i < count; i++, at = next(words, at)) {
      boolean isTensor = words[at + KIND] == TENSOR;
      boolean rowMajor = i >= firstRowMajor;
      values[i] =
          isTensor ? EValue.from(tensor(words, at, givesOnes, rowMajor)) : scalar(words, at);
    }
    return values;
  }

  private static Tensor tensor(long[] words, int at, boolean givesOnes, boolean rowMajor) {
    DType dtype = DType.fromJniCode((int) words[at + DTYPE]);
    long[] shape = new long[(int) words[at + RANK]];
    System.arraycopy(words, at + HEAD, shape, 0, shape.length);
    if (givesOnes) {
      return Tensor.ones(shape, dtype);
    }
    Tensor tensor = Tensor.empty(dtype, shape);
    copyElements(words[at + ADDRESS], tensor.data, rowMajor);
    return tensor;
  }

  private static EValue scalar(long[] words, int at) {
    switch ((int) words[at + KIND]) {
      case INT:
        return EValue.from(words[at + SCALAR]);
      case DOUBLE:
        return EValue.from(Double.longBitsToDouble(words[at + SCALAR]));
      case BOOL:
        return EValue.from(words[at + SCALAR] != 0);
      case STRING:
        return EValue.from(Native.text(stringOf(words[at + ADDRESS])));
      default:
        return EValue.optionalNone();
    }
  }

  private static native void copyElements(long value, Buffer buffer, boolean rowMajor);

  private static native byte[] stringOf(long value);
}
