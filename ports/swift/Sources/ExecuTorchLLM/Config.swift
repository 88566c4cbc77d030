import Foundation

/// The settings of one answer.
public final class Config: NSObject, NSCopying {
  /// Whether the callback first gets the prompt.
  public var isEchoEnabled = true
  /// -1 sets no limit.
  public var maximumNewTokens = -1
  /// In ExecuTorch it silences what the runner prints, and Wick prints nothing.
  public var isWarming = false
  /// The most tokens of the whole conversation. -1 leaves that to the model's context.
  public var sequenceLength = -1
  /// 0 takes the likeliest token each time.
  public var temperature = 0.8
  /// How many begin and end tokens go around the prompt.
  public var bosCount = 0
  public var eosCount = 0

  public convenience init(_ block: (Config) -> Void) {
    self.init()
    block(self)
  }

  public func copy(with zone: NSZone? = nil) -> Any {
    Config {
      ($0.isEchoEnabled, $0.isWarming, $0.temperature) = (isEchoEnabled, isWarming, temperature)
      ($0.maximumNewTokens, $0.sequenceLength) = (maximumNewTokens, sequenceLength)
      ($0.bosCount, $0.eosCount) = (bosCount, eosCount)
    }
  }
}
