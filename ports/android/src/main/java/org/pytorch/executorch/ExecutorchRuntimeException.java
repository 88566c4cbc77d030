package org.pytorch.executorch;

/** A failure of the runtime, with ExecuTorch's code for it and Wick's sentence. */
public class ExecutorchRuntimeException extends RuntimeException {
  public static final int OK = 0x00;
  public static final int INTERNAL = 0x01;
  public static final int INVALID_STATE = 0x02;
  public static final int END_OF_METHOD = 0x03;
  public static final int ALREADY_LOADED = 0x04;
  public static final int NOT_SUPPORTED = 0x10;
  public static final int NOT_IMPLEMENTED = 0x11;
  public static final int INVALID_ARGUMENT = 0x12;
  public static final int INVALID_TYPE = 0x13;
  public static final int OPERATOR_MISSING = 0x14;
  public static final int REGISTRATION_EXCEEDING_MAX_KERNELS = 0x15;
  public static final int REGISTRATION_ALREADY_REGISTERED = 0x16;
  public static final int NOT_FOUND = 0x20;
  public static final int MEMORY_ALLOCATION_FAILED = 0x21;
  public static final int ACCESS_FAILED = 0x22;
  public static final int INVALID_PROGRAM = 0x23;
  public static final int INVALID_EXTERNAL_DATA = 0x24;
  public static final int OUT_OF_RESOURCES = 0x25;
  public static final int DELEGATE_INVALID_COMPATIBILITY = 0x30;
  public static final int DELEGATE_MEMORY_ALLOCATION_FAILED = 0x31;
  public static final int DELEGATE_INVALID_HANDLE = 0x32;

  private static final long serialVersionUID = 1;

  private final int errorCode;
  private final String details;

  public ExecutorchRuntimeException(int errorCode, String details) {
    super("[ExecuTorch Error 0x" + Integer.toHexString(errorCode) + "] " + orEmpty(details));
    this.errorCode = errorCode;
    this.details = orEmpty(details);
  }

  public ExecutorchRuntimeException(int errorCode, String details, Throwable cause) {
    this(errorCode, details);
    super.initCause(cause);
  }

  public static RuntimeException makeExecutorchException(int errorCode, String details) {
    return errorCode == INVALID_ARGUMENT
        ? new ExecutorchInvalidArgumentException(details)
        : new ExecutorchRuntimeException(errorCode, details);
  }

  public int getErrorCode() {
    return errorCode;
  }

  /** The message without the code. */
  public String getDetailedError() {
    return details;
  }

  private static String orEmpty(String details) {
    return details == null ? "" : details;
  }

  /** The failure whose code is {@link #INVALID_ARGUMENT}. */
  public static class ExecutorchInvalidArgumentException extends ExecutorchRuntimeException {
    private static final long serialVersionUID = 1;

    public ExecutorchInvalidArgumentException(String details) {
      super(INVALID_ARGUMENT, details);
    }
  }
}
