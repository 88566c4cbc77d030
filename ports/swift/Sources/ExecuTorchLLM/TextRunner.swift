import Foundation

/// One conversation with a language model. Each prompt and each answer joins it, until `reset`.
/// `stop`, `reset` and `isLoaded` never wait for the model, and any thread may call them.
open class TextRunner: NSObject {
  private let runner: Runner

  /// The special tokens' ids are those that the tokenizer's file gives, or Llama 3's for tiktoken.
  public init(modelPath: String, tokenizerPath: String, specialTokens: [String]) {
    runner = Runner(modelPath, tokenizerPath, specialTokens: specialTokens)
  }

  public convenience init(modelPath: String, tokenizerPath: String) {
    self.init(modelPath: modelPath, tokenizerPath: tokenizerPath, specialTokens: [])
  }

  open func isLoaded() -> Bool { runner.isLoaded }

  open func load() throws { try runner.load() }

  /// Calls `tokenCallback` on this thread with each piece of text, which is whole characters.
  open func generate(_ prompt: String, _ config: Config, tokenCallback: ((String) -> Void)? = nil)
    throws
  {
    try runner.generate([MultimodalInput(prompt)], config, tokenCallback)
  }

  /// Ends the answer under way, if there is one.
  open func stop() { runner.stop() }

  /// Makes the next prompt begin a new conversation.
  open func reset() { runner.reset() }
}
