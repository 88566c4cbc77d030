package org.pytorch.executorch;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** An input or an output. Asking it for another kind than it has throws IllegalStateException. */
public final class EValue {
  // In the order of the first byte of toByteArray.
  private enum Kind {
    None,
    Tensor,
    String,
    Double,
    Int,
    Bool
  }

  private final Kind kind;
  private final Object content;

  private EValue(Kind kind, Object content) {
    this.kind = kind;
    this.content = content;
  }

  public static EValue optionalNone() {
    return new EValue(Kind.None, null);
  }

  public static EValue from(Tensor tensor) {
    return new EValue(Kind.Tensor, Objects.requireNonNull(tensor, "the tensor is null"));
  }

  public static EValue from(String value) {
    return new EValue(Kind.String, Objects.requireNonNull(value, "the string is null"));
  }

  public static EValue from(double value) {
    return new EValue(Kind.Double, value);
  }

  public static EValue from(long value) {
    return new EValue(Kind.Int, value);
  }

  public static EValue from(boolean value) {
    return new EValue(Kind.Bool, value);
  }

  /** Reads what {@link #toByteArray} wrote. */
  public static EValue fromByteArray(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    try {
      int code = in.get();
      if (code < 0 || code >= Kind.values().length) {
        throw new IllegalArgumentException("no kind of EValue has the code " + code);
      }
      return read(Kind.values()[code], in);
    } catch (BufferUnderflowException cause) {
      throw new IllegalArgumentException("the bytes end before the EValue does", cause);
    }
  }

  public boolean isNone() {
    return kind == Kind.None;
  }

  public boolean isTensor() {
    return kind == Kind.Tensor;
  }

  public boolean isString() {
    return kind == Kind.String;
  }

  public boolean isDouble() {
    return kind == Kind.Double;
  }

  public boolean isInt() {
    return kind == Kind.Int;
  }

  public boolean isBool() {
    return kind == Kind.Bool;
  }

  public Tensor toTensor() {
    return (Tensor) as(Kind.Tensor);
  }

  public String toStr() {
    return (String) as(Kind.String);
  }

  public double toDouble() {
    return (Double) as(Kind.Double);
  }

  public long toInt() {
    return (Long) as(Kind.Int);
  }

  public boolean toBool() {
    return (Boolean) as(Kind.Bool);
  }

  /** A byte for the kind, and then the content, big-endian. A string follows its length. */
  public byte[] toByteArray() {
    switch (kind) {
      case Tensor:
        byte[] tensor = toTensor().toByteArray();
        return begin(tensor.length).put(tensor).array();
      case String:
        byte[] text = toStr().getBytes(StandardCharsets.UTF_8);
        return begin(4 + text.length).putInt(text.length).put(text).array();
      case Double:
        return begin(8).putDouble(toDouble()).array();
      case Int:
        return begin(8).putLong(toInt()).array();
      case Bool:
        return begin(1).put((byte) (toBool() ? 1 : 0)).array();
      default:
        return begin(0).array();
    }
  }

  private ByteBuffer begin(int contentBytes) {
    return ByteBuffer.allocate(1 + contentBytes).put((byte) kind.ordinal());
  }

  private static EValue read(Kind kind, ByteBuffer in) {
    switch (kind) {
      case Tensor:
        return from(Tensor.fromByteArray(Arrays.copyOfRange(in.array(), 1, in.limit())));
      case String:
        int length = in.getInt();
        if (length < 0 || length > in.remaining()) {
          throw new BufferUnderflowException();
        }
        return from(new String(in.array(), in.position(), length, StandardCharsets.UTF_8));
      case Double:
        return from(in.getDouble());
      case Int:
        return from(in.getLong());
      case Bool:
        return from(in.get() != 0);
      default:
        return optionalNone();
    }
  }

  private Object as(Kind wanted) {
    if (kind != wanted) {
      throw new IllegalStateException("Expected EValue type " + wanted + ", actual type " + kind);
    }
    return content;
  }
}
