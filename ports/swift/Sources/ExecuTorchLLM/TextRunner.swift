import ExecuTorch
// Apps that import only this module count on Foundation, as an Objective-C module brings it along.
@_exported import Foundation

public let ErrorDomain = "org.pytorch.executorch.llm.error"

/// One conversation with a language model. Each prompt and each answer joins it, until `reset`.
/// `stop`, `reset` and `isLoaded` never wait for the model, and any thread may call them.
open class TextRunner: NSObject {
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

  /// The special tokens' ids are those that the tokenizer's file gives, or Llama 3's for tiktoken.
  public init(modelPath: String, tokenizerPath: String, specialTokens: [String]) {
    (self.modelPath, self.tokenizerPath) = (modelPath, tokenizerPath)
    self.specialTokens = specialTokens
  }

  public convenience init(modelPath: String, tokenizerPath: String) {
    self.init(modelPath: modelPath, tokenizerPath: tokenizerPath, specialTokens: [])
  }

  open func isLoaded() -> Bool { withState { $0.conversation != nil } }

  open func load() throws { _ = try inOwnDomain(loadedConversation) }

  /// Calls `tokenCallback` on this thread with each piece of text, which is whole characters.
  open func generate(_ prompt: String, _ config: Config, tokenCallback: ((String) -> Void)? = nil)
    throws
  {
    try inOwnDomain {
      try withState {
        if $0.isGenerating { throw failure(.invalidState, "an answer is already under way") }
        ($0.isGenerating, $0.isStopped) = (true, false)
      }
      defer { withState { $0.isGenerating = false } }
      let conversation = try loadedConversation()
      try checkSpecialTokens(in: prompt, with: conversation.tokenizer)
      try withState {
        if $0.isReset { try conversation.clear() }
        $0.isReset = false
      }
      try conversation.begin(prompt, config)
      if withState({ $0.isStopped }) { conversation.cancel() }  // while the model was loading
      if config.isEchoEnabled { tokenCallback?(prompt) }
      try conversation.finish { tokenCallback?($0) }
    }
  }

  /// Ends the answer under way, if there is one.
  open func stop() {
    withState {
      $0.isStopped = true
      $0.conversation?.cancel()
    }
  }

  /// Makes the next prompt begin a new conversation.
  open func reset() { withState { $0.isReset = true } }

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
      throw NSError(domain: ErrorDomain, code: error.errorCode, userInfo: error.errorUserInfo)
    }
  }
}
