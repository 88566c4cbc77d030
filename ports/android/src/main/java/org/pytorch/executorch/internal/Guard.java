package org.pytorch.executorch.internal;

import java.util.concurrent.locks.ReentrantLock;

/** Lets one call at a time use an object's native memory, and frees that once, when none does. */
public abstract class Guard {
  private final String owner;
  private final ReentrantLock lock = new ReentrantLock();
  private volatile boolean isClosed;
  // Writing this after a call also keeps the collector from finalizing the guard during it.
  private volatile boolean isBusy;

  protected Guard(String owner) {
    this.owner = owner;
    Native.loadLibrary();
  }

  /** Frees whatever has been opened so far. */
  protected abstract void release();

  /** Waits for other threads' calls. Unless this throws, {@link #leave} must follow. */
  public final void enter() {
    lock.lock();
    if (isClosed || isBusy) {
      String problem = isClosed ? " has been destroyed" : " cannot be called from its own callback";
      lock.unlock();
      throw new IllegalStateException(owner + problem);
    }
    isBusy = true;
  }

  public final void leave() {
    isBusy = false;
    lock.unlock();
  }

  public final boolean isOpen() {
    return !isClosed;
  }

  /** Throws if the object is closed. It is for calls that use no native memory. */
  public final void checkOpen() {
    if (isClosed) {
      throw new IllegalStateException(owner + " has been destroyed");
    }
  }

  /** Throws during a call, and the object then stays open. */
  public final synchronized void close() {
    if (isClosed) {
      return;
    }
    if (lock.isHeldByCurrentThread() || !lock.tryLock()) {
      throw new IllegalStateException(owner + " cannot be closed while one of its calls runs");
    }
    try {
      isClosed = true;
      release();
    } finally {
      lock.unlock();
    }
  }

  // Android has no Cleaner before API 33.
  @Override
  @SuppressWarnings({"deprecation", "removal"})
  protected final void finalize() {
    close();
  }
}
