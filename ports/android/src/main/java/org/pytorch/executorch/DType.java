package org.pytorch.executorch;

/** The types of a tensor's elements. */
public enum DType {
  UINT8(1),
  INT8(1),
  INT16(2),
  INT32(4),
  INT64(8),
  HALF(2),
  FLOAT(4),
  DOUBLE(8),
  COMPLEX_HALF(4),
  COMPLEX_FLOAT(8),
  COMPLEX_DOUBLE(16),
  BOOL(1),
  QINT8(1),
  QUINT8(1),
  QINT32(4),
  BFLOAT16(2),
  QINT4X2(1),
  QINT2X4(1),
  BITS1X8(1),
  BITS2X4(1),
  BITS4X2(1),
  BITS8(1),
  BITS16(2);

  private static final DType[] ALL = values();

  /** PyTorch's number for the type, which is also Wick's. */
  public final int jniCode = ordinal();

  final int bytes;

  DType(int bytes) {
    this.bytes = bytes;
  }

  public static DType fromJniCode(int jniCode) {
    if (jniCode < 0 || jniCode >= ALL.length) {
      throw new IllegalArgumentException("DType has no member for PyTorch's dtype " + jniCode);
    }
    return ALL[jniCode];
  }
}
