package org.pytorch.executorch.extension.llm;

/** The files and settings of an {@link LlmModule}. */
public final class LlmModuleConfig {
  public static final int LOAD_MODE_FILE = 0;
  public static final int LOAD_MODE_MMAP = 1;
  public static final int LOAD_MODE_MMAP_USE_MLOCK = 2;
  public static final int LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS = 3;
  public static final int MODEL_TYPE_TEXT = 1;
  public static final int MODEL_TYPE_TEXT_VISION = 2;
  public static final int MODEL_TYPE_MULTIMODAL = 2;

  private final String modulePath;
  private final String tokenizerPath;
  private final float temperature;
  private final String dataPath;
  private final int modelType;
  private final int numBos;
  private final int numEos;
  private final int loadMode;

  private LlmModuleConfig(Builder builder) {
    modulePath = builder.modulePath;
    tokenizerPath = builder.tokenizerPath;
    temperature = builder.temperature;
    dataPath = builder.dataPath;
    modelType = builder.modelType;
    numBos = builder.numBos;
    numEos = builder.numEos;
    loadMode = builder.loadMode;
  }

  public static Builder create() {
    return new Builder();
  }

  public String getModulePath() {
    return modulePath;
  }

  public String getTokenizerPath() {
    return tokenizerPath;
  }

  public float getTemperature() {
    return temperature;
  }

  public String getDataPath() {
    return dataPath;
  }

  public int getModelType() {
    return modelType;
  }

  public int getNumBos() {
    return numBos;
  }

  public int getNumEos() {
    return numEos;
  }

  public int getLoadMode() {
    return loadMode;
  }

  /** Collects the settings. */
  public static final class Builder {
    private String modulePath;
    private String tokenizerPath;
    private float temperature = 0.8f;
    private String dataPath;
    private int modelType = MODEL_TYPE_TEXT;
    private int numBos;
    private int numEos;
    private int loadMode = LOAD_MODE_MMAP;

    private Builder() {}

    public Builder modulePath(String modulePath) {
      this.modulePath = modulePath;
      return this;
    }

    public Builder tokenizerPath(String tokenizerPath) {
      this.tokenizerPath = tokenizerPath;
      return this;
    }

    /** For calls that give none. */
    public Builder temperature(float temperature) {
      this.temperature = temperature;
      return this;
    }

    /** A .ptd file of weights, or null. */
    public Builder dataPath(String dataPath) {
      this.dataPath = dataPath;
      return this;
    }

    public Builder modelType(int modelType) {
      this.modelType = modelType;
      return this;
    }

    /** How many BOS tokens begin a new conversation. */
    public Builder numBos(int numBos) {
      this.numBos = numBos;
      return this;
    }

    /** Has no effect, as in ExecuTorch: only a call's own number counts. */
    public Builder numEos(int numEos) {
      this.numEos = numEos;
      return this;
    }

    /** The three modes that map the file are alike, and lock no pages. */
    public Builder loadMode(int loadMode) {
      if (loadMode < LOAD_MODE_FILE || loadMode > LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS) {
        throw new IllegalArgumentException("there is no load mode " + loadMode);
      }
      this.loadMode = loadMode;
      return this;
    }

    public LlmModuleConfig build() {
      if (modulePath == null || tokenizerPath == null) {
        throw new IllegalArgumentException("both modulePath and tokenizerPath must be set");
      }
      return new LlmModuleConfig(this);
    }
  }
}
