import Foundation

/// As `TextRunner`, for a model with an encoder of images or of audio.
public final class MultimodalRunner: NSObject {
  private let runner: Runner

  public init(modelPath: String, tokenizerPath: String) {
    runner = Runner(modelPath, tokenizerPath)
  }

  public func isLoaded() -> Bool { runner.isLoaded }

  public func load() throws { try runner.load() }

  /// The echo is of the last input, if that is text.
  public func generate(
    _ inputs: [MultimodalInput], _ config: Config, tokenCallback: ((String) -> Void)? = nil
  ) throws {
    try runner.generate(inputs, config, tokenCallback)
  }

  public func stop() { runner.stop() }

  public func reset() { runner.reset() }
}
