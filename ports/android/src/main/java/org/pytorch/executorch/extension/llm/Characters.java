package org.pytorch.executorch.extension.llm;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;

/** Turns tokens' bytes into text, and holds back a character until its last byte has come. */
final class Characters {
  private final CharsetDecoder decoder =
      StandardCharsets.UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
  private ByteBuffer held = ByteBuffer.allocate(0);

  String add(byte[] bytes) {
    held = ByteBuffer.allocate(held.remaining() + bytes.length).put(held).put(bytes);
    ((Buffer) held).flip(); // older Androids lack ByteBuffer's override
    // Android's decoder keeps the start of a character itself, and needs room for that too.
    CharBuffer text = CharBuffer.allocate(held.remaining() + 4);
    decoder.decode(held, text, false);
    return new String(text.array(), 0, text.position());
  }
}
