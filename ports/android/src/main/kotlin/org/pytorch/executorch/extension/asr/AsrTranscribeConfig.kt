package org.pytorch.executorch.extension.asr

/**
 * Only [temperature] has an effect: Wick transcribes the whole recording, and takes the first token
 * from the model's files.
 */
data class AsrTranscribeConfig(
    val maxNewTokens: Long = 128,
    val temperature: Float = 0f,
    val decoderStartTokenId: Long = 0,
) {
  init {
    require(maxNewTokens >= 1) { "maxNewTokens is $maxNewTokens, but must be at least 1" }
    require(temperature >= 0) { "the temperature is $temperature, but must be at least 0" }
  }

  /** For Java, which has no named arguments. */
  class Builder {
    private var config = AsrTranscribeConfig()

    fun setMaxNewTokens(maxNewTokens: Long): Builder = with(config.copy(maxNewTokens))

    fun setTemperature(temperature: Float): Builder = with(config.copy(temperature = temperature))

    fun setDecoderStartTokenId(decoderStartTokenId: Long): Builder =
        with(config.copy(decoderStartTokenId = decoderStartTokenId))

    fun build(): AsrTranscribeConfig = config

    private fun with(changed: AsrTranscribeConfig): Builder = apply { config = changed }
  }
}
