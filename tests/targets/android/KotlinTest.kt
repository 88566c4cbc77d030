import java.io.File
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import org.pytorch.executorch.DType
import org.pytorch.executorch.EValue
import org.pytorch.executorch.ExecutorchRuntimeException
import org.pytorch.executorch.Module
import org.pytorch.executorch.Tensor
import org.pytorch.executorch.extension.asr.AsrCallback
import org.pytorch.executorch.extension.asr.AsrModule
import org.pytorch.executorch.extension.asr.AsrTranscribeConfig
import org.pytorch.executorch.extension.llm.LlmCallback
import org.pytorch.executorch.extension.llm.LlmGenerationConfig
import org.pytorch.executorch.extension.llm.LlmModule
import org.pytorch.executorch.extension.llm.LlmModuleConfig

/** What Kotlin apps write: properties, `use`, spread and named arguments, and partial callbacks. */
class KotlinTest {
  private val files = System.getProperty("files")

  @Test
  fun module() {
    val inputs = Array(2) { EValue.from(Tensor.ones(longArrayOf(2, 3), DType.FLOAT)) }
    val outputs: Array<EValue> =
        Module.load("$files/methods.pte", Module.LOAD_MODE_MMAP).use { module ->
          assertEquals("forward", module.getMethodMetadata("forward").name)
          val problem = assertThrows(ExecutorchRuntimeException::class.java) { module.execute("x") }
          assertEquals(ExecutorchRuntimeException.INVALID_ARGUMENT, problem.errorCode)
          module.forward(*inputs)
        }
    assertTrue(outputs[0].isTensor)
    assertArrayEquals(FloatArray(6) { 2f }, outputs[0].toTensor().dataAsFloatArray, 0f)
  }

  @Test
  fun text() {
    val files =
        LlmModuleConfig.create()
            .modulePath("$files/parrot/model.pte")
            .tokenizerPath("$files/parrot/tokenizer.json")
            .dataPath(null)
            .build()
    val config = LlmGenerationConfig.create().temperature(0f).maxNewTokens(2).build()
    assertTrue(config.echo && config.isEcho && files.dataPath == null)
    var heard = ""
    val callback =
        object : LlmCallback {
          override fun onResult(result: String) {
            heard += result
          }
        }
    LlmModule(files).use { it.generate("🦙~", config, callback) }
    assertEquals("🦙~~~", heard)
  }

  @Test
  fun speech() {
    val whisper = AsrModule(modelPath = "$files/whisper/model.pte", tokenizerPath = "$files/whisper")
    var heard = ""
    val callback =
        object : AsrCallback {
          override fun onToken(token: String) {
            heard += token
          }
        }
    whisper.use {
      assertEquals(0, it.load())
      assertTrue(it.isLoaded)
      assertEquals(it.transcribe("$files/speech.wav", callback = callback), heard)
    }
    assertTrue(heard, File("$files/speech.txt").readText() in heard)
    assertFalse(whisper.isValid)
    val built = AsrTranscribeConfig.Builder().setTemperature(0.5f).build()
    assertEquals(AsrTranscribeConfig(temperature = 0.5f), built)
  }
}
