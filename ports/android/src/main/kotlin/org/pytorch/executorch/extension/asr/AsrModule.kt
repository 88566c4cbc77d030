package org.pytorch.executorch.extension.asr

import java.io.Closeable
import org.pytorch.executorch.ExecutorchRuntimeException
import org.pytorch.executorch.internal.Transcriber

/**
 * Speech to text with a Whisper export. [tokenizerPath] names the tokenizer or its folder. Without
 * [preprocessorPath], Wick computes the features itself.
 */
class AsrModule
@JvmOverloads
constructor(
    modelPath: String,
    tokenizerPath: String,
    dataPath: String? = null,
    preprocessorPath: String? = null,
) : Closeable {
  private val transcriber = Transcriber(modelPath, tokenizerPath, dataPath, preprocessorPath)

  val isValid: Boolean
    get() = transcriber.isOpen

  val isLoaded: Boolean
    get() = transcriber.isLoaded

  /** Gives 0 or an error code. [transcribe] loads too, and throws with the cause. */
  fun load(): Int =
      try {
        transcriber.load()
        ExecutorchRuntimeException.OK
      } catch (problem: ExecutorchRuntimeException) {
        problem.errorCode
      }

  /** Gives all that [callback] gets, which begins and ends with control tokens. */
  @JvmOverloads
  fun transcribe(
      wavPath: String,
      config: AsrTranscribeConfig? = null,
      callback: AsrCallback? = null,
  ): String = transcriber.transcribe(wavPath, config?.temperature ?: 0f, callback)

  override fun close() = transcriber.close()
}
