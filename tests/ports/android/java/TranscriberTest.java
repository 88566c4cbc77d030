import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.pytorch.executorch.ExecutorchRuntimeException.INVALID_PROGRAM;
import static org.pytorch.executorch.ExecutorchRuntimeException.NOT_SUPPORTED;

import java.io.IOException;
import org.junit.Test;
import org.pytorch.executorch.internal.Transcriber;

/** AsrModule without its Kotlin, which tests/targets/test_android.py compiles. */
public class TranscriberTest {
  private static Transcriber open(String model) {
    return new Transcriber(Fixtures.path(model), Fixtures.path("whisper"), null, null);
  }

  @Test
  public void theTextIsTransformersBetweenControlTokens() throws IOException {
    Transcriber whisper = open("whisper/model.pte");
    assertFalse(whisper.isLoaded());
    String noAudio = Fixtures.path("methods.pte");
    Fixtures.failsWith(INVALID_PROGRAM, "methods.pte", () -> whisper.transcribe(noAudio, 0, null));
    StringBuilder heard = new StringBuilder();
    String text = whisper.transcribe(Fixtures.path("speech.wav"), 0, heard::append);
    String words = Fixtures.text("speech.txt");
    assertEquals("<|en|><|transcribe|><|notimestamps|> " + words + "<|endoftext|>", text);
    assertEquals(text, heard.toString());
    assertTrue(whisper.isLoaded());
    whisper.close();
    assertThrows(IllegalStateException.class, () -> whisper.transcribe(noAudio, 0, null));
  }

  @Test
  public void anotherKindOfModelIsRefused() {
    Transcriber other = open("methods.pte");
    Fixtures.failsWith(NOT_SUPPORTED, "encoder", other::load);
    other.close();
  }
}
