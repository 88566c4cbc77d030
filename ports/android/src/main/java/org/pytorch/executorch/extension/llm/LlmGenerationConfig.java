package org.pytorch.executorch.extension.llm;

/** The settings of one call of {@code generate}. */
public final class LlmGenerationConfig {
  private final boolean echo;
  private final int maxNewTokens;
  private final boolean warming;
  private final int seqLen;
  private final float temperature;
  private final int numBos;
  private final int numEos;

  private LlmGenerationConfig(Builder builder) {
    echo = builder.echo;
    maxNewTokens = builder.maxNewTokens;
    warming = builder.warming;
    seqLen = builder.seqLen;
    temperature = builder.temperature;
    numBos = builder.numBos;
    numEos = builder.numEos;
  }

  public static Builder create() {
    return new Builder();
  }

  public boolean isEcho() {
    return echo;
  }

  /** For Kotlin's property {@code echo}. */
  public boolean getEcho() {
    return echo;
  }

  public int getMaxNewTokens() {
    return maxNewTokens;
  }

  public boolean isWarming() {
    return warming;
  }

  /** For Kotlin's property {@code warming}. */
  public boolean getWarming() {
    return warming;
  }

  public int getSeqLen() {
    return seqLen;
  }

  public float getTemperature() {
    return temperature;
  }

  public int getNumBos() {
    return numBos;
  }

  public int getNumEos() {
    return numEos;
  }

  /** Collects the settings. */
  public static final class Builder {
    private boolean echo = true;
    private int maxNewTokens = -1;
    private boolean warming;
    private int seqLen = -1;
    private float temperature = 0.8f;
    private int numBos;
    private int numEos;

    private Builder() {}

    /** Whether the callback gets the prompt first. */
    public Builder echo(boolean echo) {
      this.echo = echo;
      return this;
    }

    /** -1 sets no limit. */
    public Builder maxNewTokens(int maxNewTokens) {
      this.maxNewTokens = maxNewTokens;
      return this;
    }

    /** Has no effect: in ExecuTorch it only silences a log. */
    public Builder warming(boolean warming) {
      this.warming = warming;
      return this;
    }

    /** The most tokens of the conversation. -1 takes the model's context. */
    public Builder seqLen(int seqLen) {
      this.seqLen = seqLen;
      return this;
    }

    /** 0 takes the likeliest token, and a negative one the module's temperature. */
    public Builder temperature(float temperature) {
      this.temperature = temperature;
      return this;
    }

    /** How many BOS tokens begin a new conversation, if more than the module has. */
    public Builder numBos(int numBos) {
      this.numBos = numBos;
      return this;
    }

    /** How many EOS tokens follow the prompt. */
    public Builder numEos(int numEos) {
      this.numEos = numEos;
      return this;
    }

    public LlmGenerationConfig build() {
      return new LlmGenerationConfig(this);
    }
  }
}
