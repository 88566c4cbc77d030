import CWickLLM
import ExecuTorch

/// Owns a `wick_tokenizer`.
final class Tokenizer {
  let handle: OpaquePointer

  init(path: String) throws {
    var tokenizer: OpaquePointer?
    try path.withCString { path in
      var source = wick_source(path: path, bytes: nil, byte_count: 0)
      try check { wick_tokenizer_load(&source, &tokenizer, $0) }
    }
    handle = tokenizer!
  }

  deinit { wick_tokenizer_close(handle) }

  /// Names of control tokens become those tokens, and nothing is put around the text.
  func encode(_ text: String) throws -> [Int32] {
    var options = wick_encode_options()
    options.size = MemoryLayout<wick_encode_options>.size
    options.flags = WICK_ENCODE_CONTROL_TOKENS | WICK_ENCODE_NO_SPECIAL_TOKENS
    options.truncation = wick_truncation(WICK_TRUNCATE_NEVER)
    options.padding = wick_padding(WICK_PAD_NEVER)
    var encoding: UnsafeMutablePointer<wick_encoding>?
    defer { wick_encoding_free(encoding) }
    try text.withText { text in
      try check { wick_tokenizer_encode(handle, [text], nil, 1, &options, &encoding, $0) }
    }
    return Array(UnsafeBufferPointer(start: encoding!.pointee.ids, count: encoding!.pointee.length))
  }

  func has(_ name: String) -> Bool { name.withText { wick_tokenizer_find(handle, $0) >= 0 } }

  /// Nil for any other token.
  func name(ofControlToken token: Int32) throws -> String? {
    guard wick_tokenizer_bytes(handle, token).size > 0 else { return nil }
    let name = try decode(token, flags: WICK_DECODE_SPECIAL_TOKENS)
    return try name == decode(token, flags: 0) ? nil : name
  }

  private func decode(_ token: Int32, flags: Int) throws -> String {
    var text = wick_text()
    defer { wick_text_free(text) }
    try check { wick_tokenizer_decode(handle, [token], 1, flags, &text, $0) }
    return String(text)
  }
}

extension String {
  init(_ text: wick_text) {
    self.init(decoding: UnsafeRawBufferPointer(start: text.data, count: text.size), as: UTF8.self)
  }

  fileprivate func withText<R>(_ body: (wick_text) throws -> R) rethrows -> R {
    try withCString { try body(wick_text(data: $0, size: utf8.count)) }
  }
}
