package org.pytorch.executorch;

/** What a file says of one of its methods. */
public final class MethodMetadata {
  private final String name;
  private final String[] backends;

  MethodMetadata(String name, String[] backends) {
    this.name = name;
    this.backends = backends;
  }

  public String getName() {
    return name;
  }

  /** The back ends that it was exported for, such as "XnnpackBackend", each once. */
  public String[] getBackends() {
    return backends.clone();
  }
}
