package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** What java.nio has for each kind of buffer, but not for all alike. */
final class Buffers {
  private Buffers() {}

  /** Direct, zeroed, and in the machine's byte order. */
  static ByteBuffer allocate(long count, DType dtype) {
    if (count < 0 || count > Integer.MAX_VALUE / dtype.bytes) {
      throw new IllegalArgumentException(
          "a Java buffer has up to 2 GiB, and cannot hold " + count + " elements of " + dtype);
    }
    return ByteBuffer.allocateDirect((int) count * dtype.bytes).order(ByteOrder.nativeOrder());
  }

  /** The remaining bytes as elements of that type, or as bytes where Java has none like it. */
  static Buffer typed(ByteBuffer bytes, DType dtype) {
    switch (dtype) {
      case INT16:
      case HALF:
      case BFLOAT16:
        return bytes.asShortBuffer();
      case INT32:
        return bytes.asIntBuffer();
      case INT64:
        return bytes.asLongBuffer();
      case FLOAT:
        return bytes.asFloatBuffer();
      case DOUBLE:
        return bytes.asDoubleBuffer();
      default:
        return bytes.slice().order(bytes.order());
    }
  }

  /** Puts all of {@code from} into a buffer of its kind. Its position and limit do not count. */
  static void put(Buffer from, Buffer to) {
    if (from instanceof FloatBuffer) {
      ((FloatBuffer) to).put(whole(((FloatBuffer) from).duplicate()));
    } else if (from instanceof ShortBuffer) {
      ((ShortBuffer) to).put(whole(((ShortBuffer) from).duplicate()));
    } else if (from instanceof IntBuffer) {
      ((IntBuffer) to).put(whole(((IntBuffer) from).duplicate()));
    } else if (from instanceof LongBuffer) {
      ((LongBuffer) to).put(whole(((LongBuffer) from).duplicate()));
    } else if (from instanceof DoubleBuffer) {
      ((DoubleBuffer) to).put(whole(((DoubleBuffer) from).duplicate()));
    } else {
      ((ByteBuffer) to).put(whole(((ByteBuffer) from).duplicate()));
    }
  }

  // This calls Buffer's own method: older Androids lack the subclasses' overrides.
  static <T extends Buffer> T whole(T buffer) {
    buffer.clear();
    return buffer;
  }
}
