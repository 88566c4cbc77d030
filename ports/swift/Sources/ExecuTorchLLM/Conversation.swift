import CWickLLM
import ExecuTorch

/// Owns a `wick_llm`, and keeps its model and its tokenizer open.
final class Conversation {
  let tokenizer: Tokenizer
  private let model: Model
  private let handle: OpaquePointer

  init(modelPath: String, tokenizerPath: String) throws {
    let tokenizer = try Tokenizer(path: tokenizerPath)
    let model = try Model(path: modelPath, isMapped: false)
    var llm: OpaquePointer?
    try check { wick_llm_open(model.handle, tokenizer.handle, nil, &llm, $0) }
    (self.tokenizer, self.model, handle) = (tokenizer, model, llm!)
  }

  deinit { wick_llm_close(handle) }

  func cancel() { wick_llm_cancel(handle) }

  func rewind(to position: Int) throws { try check { wick_llm_rewind(handle, position, $0) } }

  private var length: Int {
    var count = 0
    wick_llm_tokens(handle, &count)
    return count
  }

  /// Adds the inputs to the conversation and begins an answer, or else leaves it as it was.
  func begin(_ inputs: [MultimodalInput], _ config: Config) throws {
    guard inputs.contains(where: { $0.text != "" }) else {
      throw failure(.invalidArgument, "the prompt is empty")
    }
    let before = length
    do {
      var tokens = try marks(config.bosCount, wick_tokenizer_bos(tokenizer.handle))
      for (index, input) in inputs.enumerated() {
        if let medium = input.medium {
          if !tokens.isEmpty {
            try check { wick_llm_continue(handle, tokens, tokens.count, nil, $0) }
          }
          tokens = []
          try medium.withValue { value in
            try check { wick_llm_add_media(handle, medium.kind, [value], $0) }
          }
        } else if let text = input.text {
          tokens += try tokenizer.encode(text)
          if index == 0 {
            tokens += try marks(config.eosCount, wick_tokenizer_eos(tokenizer.handle))
          }
        }
      }
      var options = try Self.options(config, after: length + tokens.count)
      try check { wick_llm_continue(handle, tokens, tokens.count, &options, $0) }
    } catch {
      try rewind(to: before)
      throw error
    }
  }

  private func marks(_ count: Int, _ token: Int32) throws -> [Int32] {
    guard count <= wick_llm_context(handle) else {
      throw failure(.invalidArgument, "\(count) begin or end tokens exceed the model's context")
    }
    return Array(repeating: token, count: token < 0 ? 0 : max(count, 0))
  }

  private static func options(_ config: Config, after used: Int) throws -> wick_answer_options {
    let room = config.sequenceLength == -1 ? .max : max(config.sequenceLength, 0) - used
    let most = config.maximumNewTokens == -1 ? room : min(room, config.maximumNewTokens)
    guard most > 0 else {
      throw failure(
        .invalidArgument,
        "no token can follow \(used) others, with a sequenceLength of \(config.sequenceLength) and "
          + "maximumNewTokens of \(config.maximumNewTokens)")
    }
    var options = wick_answer_options()
    (options.size, options.max_tokens) = (MemoryLayout<wick_answer_options>.size, most)
    // ExecuTorch's sampling, whatever generation_config.json says.
    (options.temperature, options.top_p, options.repetition_penalty) = (config.temperature, 0.9, 1)
    options.sampling = WICK_SAMPLING_NO_TOP_K | WICK_SAMPLING_NO_MIN_P
    if config.temperature == 0 { options.sampling |= WICK_SAMPLING_GREEDY }
    options.seed = .random(in: 0 ... .max)
    return options
  }

  /// Apps look for a control token, such as the end of a turn, as a piece of its own.
  func finish(_ onPiece: (String) -> Void) throws {
    var (seen, hasEnded) = (0, false)
    while !hasEnded {
      var next: UnsafePointer<wick_answer>?
      try check { wick_llm_next(handle, &next, $0) }
      let answer = next!.pointee
      if answer.text_size > 0 {
        onPiece(String(wick_text(data: answer.text, size: answer.text_size)))
      }
      for token in UnsafeBufferPointer(start: answer.tokens, count: answer.token_count)[seen...] {
        try tokenizer.name(ofControlToken: token).map(onPiece)
      }
      (seen, hasEnded) = (answer.token_count, answer.end != WICK_END_NOT_YET)
    }
  }
}
