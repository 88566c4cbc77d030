import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.pytorch.executorch.ExecutorchRuntimeException.INVALID_ARGUMENT;
import static org.pytorch.executorch.ExecutorchRuntimeException.NOT_SUPPORTED;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.Test;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.extension.llm.LlmCallback;
import org.pytorch.executorch.extension.llm.LlmGenerationConfig;
import org.pytorch.executorch.extension.llm.LlmModule;
import org.pytorch.executorch.extension.llm.LlmModuleConfig;

/** The parrot repeats a prompt of 32 tokens, which are bytes, and says "~" for ever after one. */
public class LlmModuleTest {
  private static final class Heard implements LlmCallback {
    final List<String> pieces = new ArrayList<>();
    String stats;
    String error;

    @Override
    public void onResult(String result) {
      pieces.add(result);
    }

    @Override
    public void onStats(String stats) {
      this.stats = stats;
    }

    @Override
    public void onError(int errorCode, String message) {
      error = errorCode + " " + message;
    }
  }

  private static LlmModuleConfig.Builder config(String name) {
    File[] data = new File(Fixtures.path(name)).listFiles(file -> file.getName().endsWith(".ptd"));
    return LlmModuleConfig.create()
        .modulePath(Fixtures.path(name + "/model.pte"))
        .tokenizerPath(Fixtures.path(name + "/tokenizer.json"))
        .dataPath(data.length > 0 ? data[0].getPath() : null)
        .temperature(0);
  }

  private static LlmModule open(String name) {
    return new LlmModule(config(name).build());
  }

  private static LlmGenerationConfig.Builder twelve() {
    return LlmGenerationConfig.create().echo(false).temperature(0).maxNewTokens(12);
  }

  private static String say(LlmModule module, String prompt, LlmGenerationConfig.Builder config) {
    Heard heard = new Heard();
    module.generate(prompt, config.build(), heard);
    return String.join("", heard.pieces);
  }

  private static String eager(String name) throws IOException {
    return Fixtures.text("answers/" + name + ".txt");
  }

  @Test
  public void aConversationIsEagersUntilItIsReset() throws IOException {
    for (String kind : new String[] {"static", "recurrent"}) {
      try (LlmModule module = open(kind)) {
        assertEquals(eager(kind + "-first"), say(module, "Hello there", twelve()));
        assertEquals(eager(kind + "-second"), say(module, "<|im_end|> and then", twelve()));
        module.resetContext();
        module.prefillPrompt("Hello");
        assertEquals(eager(kind + "-first"), say(module, " there", twelve()));
        module.resetContext();
        module.prefillPrompt("Hello there");
        assertEquals(eager(kind + "-first"), say(module, "", twelve()));
      }
    }
  }

  @Test
  public void bosBeginsAConversationAndEosFollowsAPrompt() throws IOException {
    String tokenizer = Fixtures.path("marked/tokenizer.json");
    try (LlmModule module =
        new LlmModule(config("recurrent").tokenizerPath(tokenizer).numBos(2).build())) {
      module.prefillPrompt("Hello");
      assertEquals(eager("recurrent-marked"), say(module, " there", twelve().numEos(1)));
    }
  }

  @Test
  public void charactersComeWholeAndControlTokensByName() {
    try (LlmModule module = open("parrot")) {
      String prompt = "🦙é\0<|im_start|>中<|endoftext|>" + "x".repeat(20);
      Heard heard = new Heard();
      module.generate(prompt, heard);
      assertEquals(
          List.of(prompt, "🦙", "é", "\0", "<|im_start|>", "中", "<|endoftext|>"), heard.pieces);
      assertTrue(heard.stats.contains("\"prompt_tokens\":32,\"generated_tokens\":11,"));
    }
  }

  @Test
  public void seqLenCountsTheWholeConversation() {
    try (LlmModule module = open("parrot")) {
      Heard heard = new Heard();
      module.generate("ab~", 10, heard, false);
      assertEquals(7, heard.pieces.size());
      Fixtures.failsWith(INVALID_ARGUMENT, "seqLen is 11", () -> module.generate("~", 11, heard));
      assertTrue(heard.error, heard.error.startsWith(INVALID_ARGUMENT + " there is no room"));
      assertEquals("~", say(module, "~", twelve().seqLen(12)));
    }
  }

  @Test
  public void seqLenCountsOnlyNewTokensWherePromptsGoInChunks() {
    try (LlmModule module = open("start")) {
      Heard heard = new Heard();
      module.generate("Hello there", 3, heard);
      assertTrue(heard.stats, heard.stats.contains("\"generated_tokens\":2,"));
    }
  }

  @Test
  public void aTemperatureDraws() {
    try (LlmModule module = new LlmModule(config("start").temperature(100).build())) {
      List<String> answers = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        module.resetContext();
        answers.add(say(module, "Hello", twelve().temperature(-1)));
      }
      assertTrue(answers.stream().distinct().count() > 1);
    }
  }

  @Test(timeout = 120_000)
  public void aCallbackMayStopButNotCallOrClose() {
    try (LlmModule module = open("parrot")) {
      module.stop();
      List<String> pieces = new ArrayList<>();
      LlmCallback callback =
          piece -> {
            assertThrows(IllegalStateException.class, module::close);
            assertThrows(IllegalStateException.class, module::resetContext);
            pieces.add(piece);
            if (pieces.size() == 3) {
              module.stop();
            }
          };
      module.generate("~", -1, callback, false);
      assertEquals(List.of("~", "~", "~"), pieces);
    }
  }

  @Test
  public void aCallbacksExceptionComesOutAndTheModuleGoesOn() {
    try (LlmModule module = open("parrot")) {
      Error thrown = new Error();
      LlmCallback callback =
          piece -> {
            throw thrown;
          };
      assertSame(thrown, assertThrows(Error.class, () -> module.generate("~", callback, false)));
      assertEquals("~".repeat(12), say(module, "", twelve()));
    }
  }

  @Test(timeout = 120_000)
  public void anotherThreadMayStopAndThenClose() {
    LlmModule module = open("parrot");
    CompletableFuture<Void> began = new CompletableFuture<>();
    CompletableFuture<Void> mayGoOn = new CompletableFuture<>();
    LlmCallback callback =
        piece -> {
          began.complete(null);
          mayGoOn.join();
        };
    CompletableFuture<Void> answer =
        CompletableFuture.runAsync(() -> module.generate("~", -1, callback, false));
    began.join();
    assertThrows(IllegalStateException.class, module::close);
    module.stop();
    mayGoOn.complete(null);
    answer.join();
    module.close();
    module.stop();
    module.close();
    assertThrows(IllegalStateException.class, () -> module.generate("~", callback));
    assertThrows(IllegalStateException.class, module::load);
  }

  @Test
  public void aFailureReachesTheCallbackAndTheCaller() {
    try (LlmModule module = open("parrot")) {
      Heard heard = new Heard();
      Fixtures.failsWith(INVALID_ARGUMENT, "empty", () -> module.generate("", heard));
      assertThrows(ExecutorchRuntimeException.class, () -> module.generate("^", heard));
      assertTrue(heard.error, heard.error.contains("NaN"));
      Fixtures.failsWith(NOT_SUPPORTED, "image", () -> module.prefillImages(new int[3], 1, 1, 3));
    }
    try (LlmModule module = open("static")) {
      Fixtures.failsWith(INVALID_ARGUMENT, "96", () -> module.prefillPrompt("x".repeat(97)));
    }
    String tokenizer = Fixtures.path("parrot/tokenizer.json");
    try (LlmModule module = new LlmModule(Fixtures.path("methods.pte"), tokenizer, 0)) {
      assertThrows(ExecutorchRuntimeException.class, module::load);
      assertThrows(ExecutorchRuntimeException.class, module::load);
    }
    assertThrows(IllegalArgumentException.class, () -> new LlmModule("none", tokenizer, 0));
  }

  @Test
  public void aPictureGivesTransformersAnswer() throws IOException {
    float[] pixels = Fixtures.floats("answers/llava.floats");
    ByteBuffer buffer = ByteBuffer.allocateDirect(4 * pixels.length + 12);
    buffer.order(ByteOrder.nativeOrder()).position(8).asFloatBuffer().put(pixels);
    try (LlmModule module = new LlmModule(config("llava").numBos(1).build())) {
      module.prefillPrompt("a");
      Fixtures.failsWith(
          INVALID_ARGUMENT, "float32", () -> module.prefillImages(new int[3072], 32, 32, 3));
      Fixtures.failsWith(INVALID_ARGUMENT, "64", () -> module.prefillImages(pixels, 64, 16, 3));
      assertThrows(IllegalArgumentException.class, () -> module.prefillImages(pixels, 32, 32, 4));
      module.prefillImages(pixels, 32, 32, 3);
      assertEquals(eager("llava"), say(module, "b", twelve()));

      module.resetContext();
      module.prefillPrompt("a");
      module.prefillImages(new float[pixels.length], 32, 32, 3);
      assertNotEquals(eager("llava"), say(module, "b", twelve()));

      module.resetContext();
      module.prefillPrompt("a");
      module.prefillNormalizedImage(buffer, 32, 32, 3);
      assertEquals(eager("llava"), say(module, "b", twelve()));
      Fixtures.failsWith(INVALID_ARGUMENT, "stands for", () -> module.prefillPrompt("<image>"));
    }
  }

  /** This model's logits 2 and 3 add up its pictures' highest red and green. */
  @Test
  public void levelsComeAChannelAtATime() {
    int[] levels = new int[3 * 4 * 2];
    Arrays.fill(levels, 0, 8, 100);
    Arrays.fill(levels, 8, 16, 200);
    ByteBuffer red = ByteBuffer.allocateDirect(levels.length);
    red.duplicate().putLong(-1);
    String model = Fixtures.path("plain/plain.pte");
    try (LlmModule module = new LlmModule(config("plain").modulePath(model).build())) {
      Heard heard = new Heard();
      Fixtures.failsWith(
          INVALID_ARGUMENT, "room", () -> module.generate(levels, 2, 4, 3, "a", 1, heard, false));
      module.generate(levels, 2, 4, 3, "a", 3, heard, false);
      assertEquals(List.of("\3"), heard.pieces);
      module.prefillImages(red, 2, 4, 3);
      assertEquals("\2", say(module, "", twelve().maxNewTokens(1)));
    }
  }

  @Test
  public void twoWindowsOfAudioGiveTransformersAnswer() throws IOException {
    float[] features = Fixtures.floats("answers/voxtral.floats");
    try (LlmModule module = new LlmModule(config("voxtral").numBos(1).build())) {
      module.prefillPrompt("a");
      module.prefillAudio(features, 2, 128, 3000);
      Fixtures.failsWith(
          INVALID_ARGUMENT, "context", () -> module.prefillAudio(features, 2, 128, 3000));
      assertEquals(eager("voxtral"), say(module, "b", twelve()));
    }
  }
}
