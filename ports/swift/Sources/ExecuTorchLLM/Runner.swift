import ExecuTorch
// Apps that import only this module count on Foundation, as an Objective-C module brings it along.
@_exported import Foundation

public let ErrorDomain = "org.pytorch.executorch.llm.error"

private struct RunnerError: CustomNSError, LocalizedError, CustomStringConvertible {
  let cause: ErrorCode

  static var errorDomain: String { ErrorDomain }
  var errorCode: Int { cause.errorCode }
  var errorUserInfo: [String: Any] { cause.errorUserInfo }
  var errorDescription: String? { cause.description }
  var description: String { cause.description }
}

/// What both public runners are: a conversation that is loaded late, and that any thread may stop.
final class Runner {
  private struct State {
    var conversation: Conversation?
    var isGenerating = false
    var isStopped = false
    var isReset = false
  }

  private let modelPath: String
  private let tokenizerPath: String
  private let specialTokens: [String]
  private let loadLock = NSLock()
  private let stateLock = NSLock()
  private var state = State()

  init(_ modelPath: String, _ tokenizerPath: String, specialTokens: [String] = []) {
    (self.modelPath, self.tokenizerPath) = (modelPath, tokenizerPath)
    self.specialTokens = specialTokens
  }

  var isLoaded: Bool { withState { $0.conversation != nil } }

  func load() throws { _ = try inOwnDomain(loadedConversation) }

  func generate(_ inputs: [MultimodalInput], _ config: Config, _ callback: ((String) -> Void)?)
    throws
  {
    try inOwnDomain {
      try withState {
        if $0.isGenerating { throw failure(.invalidState, "an answer is already under way") }
        ($0.isGenerating, $0.isStopped) = (true, false)
      }
      defer { withState { $0.isGenerating = false } }
      let conversation = try loadedConversation()
      for text in inputs.compactMap(\.text) {
        try checkSpecialTokens(in: text, with: conversation.tokenizer)
      }
      try withState {
        if $0.isReset { try conversation.rewind(to: 0) }
        $0.isReset = false
      }
      try conversation.begin(inputs, config)
      if withState({ $0.isStopped }) { conversation.cancel() }  // before the answer began
      if config.isEchoEnabled, let text = inputs.last?.text { callback?(text) }
      try conversation.finish { callback?($0) }
    }
  }

  func stop() {
    withState {
      $0.isStopped = true
      $0.conversation?.cancel()
    }
  }

  func reset() { withState { $0.isReset = true } }

  private func withState<R>(_ body: (inout State) throws -> R) rethrows -> R {
    stateLock.lock()
    defer { stateLock.unlock() }
    return try body(&state)
  }

  private func loadedConversation() throws -> Conversation {
    loadLock.lock()
    defer { loadLock.unlock() }
    let conversation =
      try withState { $0.conversation }
      ?? Conversation(modelPath: modelPath, tokenizerPath: tokenizerPath)
    withState { $0.conversation = conversation }
    return conversation
  }

  /// ExecuTorch would make such a name a token, unless the file is JSON, which lists its own.
  private func checkSpecialTokens(in prompt: String, with tokenizer: Tokenizer) throws {
    if tokenizerPath.hasSuffix(".json") { return }
    if let name = specialTokens.first(where: { !tokenizer.has($0) && prompt.contains($0) }) {
      throw failure(
        .notSupported, "the tokenizer has no token \(name); use the model's tokenizer.json")
    }
  }

  private func inOwnDomain<R>(_ body: () throws -> R) throws -> R {
    do {
      return try body()
    } catch let error as ErrorCode {
      throw RunnerError(cause: error)
    }
  }
}
